// Memories: search, filter, add, and act on one or many.

import { api } from "../core/api.js";
import { button, fill, h, heading, shortcuts, whenTyped } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { whenChanged } from "../core/live.js";
import { t } from "../core/words.js";
import { act, actionsFor } from "../parts/actions.js";
import { editor } from "../parts/editor.js";
import { asRequest, chosenProject, filters, isFiltered, want, wanted } from "../parts/filters.js";
import { MemoryList } from "../parts/memory-list.js";
import { announce, undoLast } from "../parts/notices.js";
import { empty, failure, loading } from "../parts/states.js";

const PAGE = 50;
const LARGEST_PAGE = 500;
const TYPING_MILLISECONDS = 90;
let warming;

/** From the top each time, so that what is shown is all as it now stands. */
async function fetchFirst(count, signal) {
  const { query, body } = asRequest();
  const found = { items: [], next: null };
  do {
    const limit = Math.min(count - found.items.length, LARGEST_PAGE);
    const page = await api("POST", "/browse", { query, body: { ...body, limit, cursor: found.next }, signal });
    found.items.push(...page.items);
    found.next = page.next;
  } while (found.next && found.items.length < count);
  return found;
}

function selectionBar() {
  const all = h("input", { type: "checkbox", "aria-label": t("memories.selectAll") });
  const [summary, controls] = [h("span.summary"), h("div.buttons")];
  const element = h("div.selection", { hidden: true }, h("label.tick", all), summary, controls);
  const list = new MemoryList(() => {
    const { selected, size } = list;
    const control = (name) =>
      button(t(`action.${name}`), { icon: name, kind: name === "erase" && "risky" }, async () => {
        if (await act(name, list.selected, () => list.selectAll(false))) element.closest("main")?.focus();
      });
    element.hidden = !size;
    element.classList.toggle("active", selected.length > 0);
    all.checked = size > 0 && selected.length === size;
    all.indeterminate = selected.length > 0 && selected.length < size;
    summary.textContent = selected.length
      ? t("memories.selected", { n: selected.length })
      : t(wanted.query.trim() ? "memories.nearest" : "memories.newest", { n: size });
    const names = actionsFor(selected);
    if (controls.dataset.names !== names.join()) fill(controls, names.map(control)).dataset.names = names.join();
  });
  all.onchange = () => list.selectAll(!list.selected.length);
  return { element, list };
}

export default function memories({ signal, main }) {
  const { element: bar, list } = selectionBar();
  const [composer, footer] = [h("div.composer"), h("div", loading())];
  const search = h("input", {
    type: "search",
    value: wanted.query,
    placeholder: t("memories.search"),
    "aria-label": t("memories.search"),
    "aria-keyshortcuts": "/",
    autocomplete: "off",
  });
  const chosen = filters(signal, showAnew);
  const adding = button(t("memories.add"), { icon: "add", kind: "primary", "aria-keyshortcuts": "a" }, compose);
  let asking, shown;

  function compose() {
    const close = () => (fill(composer), adding.focus());
    if (composer.firstChild) composer.querySelector("textarea").focus();
    else fill(composer, editor({ project: chosenProject(), close }));
  }

  function clear() {
    want();
    search.value = "";
    chosen.redraw();
    search.focus();
    showAnew();
  }

  /** What was selected would otherwise stay so, somewhere out of sight. */
  function showAnew() {
    list.selectAll(false);
    show(PAGE);
  }

  function after({ items, next }) {
    if (next) return button(t("more"), { kind: "more" }, () => show(shown + PAGE));
    if (items.length) return null;
    return isFiltered()
      ? empty("memories.noMatch", "search", button(t("memories.clear"), {}, clear))
      : empty("memories.none", "memories");
  }

  async function show(count, isLive = false) {
    asking?.abort();
    asking = new AbortController();
    const ending = AbortSignal.any([signal, asking.signal]);
    [shown, list.element.ariaBusy] = [count, "true"];
    try {
      const found = await fetchFirst(count, ending);
      const [had, wasOnMore] = [list.size, footer.contains(document.activeElement)];
      list.show(found.items, isLive);
      fill(footer, after(found));
      if (wasOnMore) list.element.children[had]?.querySelector("a").focus();
      if (!isLive) announce(t("memories.found", { n: found.items.length }));
      warming ??= api("POST", "/warm-up").catch(() => {}); // while the person reads the first screen
    } catch (error) {
      if (ending.aborted) return;
      if (!isLive) list.show([]); // they answer another question than the one now asked
      fill(
        footer,
        failure(error, () => show(count)),
      );
    }
    list.element.ariaBusy = null;
  }

  whenTyped(search, TYPING_MILLISECONDS, signal, () => {
    wanted.query = search.value;
    showAnew();
  });
  search.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" || event.isComposing) return;
    event.preventDefault();
    list.step(1);
  });
  whenChanged(() => show(shown, true), signal);
  shortcuts(main, signal, {
    "/": () => (search.focus(), search.select()),
    a: compose,
    j: () => list.step(1),
    k: () => list.step(-1),
    x: () => list.press("select"),
    e: () => list.press("edit"),
    p: () => list.press("pin", "unpin"),
    d: () => list.press("done"),
    f: () => list.press("forget"),
    r: () => list.press("restore"),
    u: undoLast,
  });
  show(PAGE);

  return [
    heading(t("nav.memories"), null, adding),
    composer,
    h("search.toolbar", h("div.searching", icon("search"), search, h("kbd", { "aria-hidden": true }, "/")), chosen),
    h("div.card.list", bar, list.element, footer),
    h("p.hint.keys", t("memories.keys")),
  ];
}
