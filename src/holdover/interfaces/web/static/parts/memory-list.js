// The rows of the Memories view. A refresh leaves the focus, the selection and a half-typed edit where they are.

import { button, fill, h } from "../core/dom.js";
import { named, t } from "../core/words.js";
import { act, actionsFor, isEditable } from "./actions.js";
import { editor } from "./editor.js";
import { marksOf, wording } from "./memory.js";

const LABEL_CHARACTERS = 80;

export class MemoryList {
  element = h("ul.rows");
  #rows = new Map();
  #selectionChanged;

  constructor(selectionChanged) {
    this.#selectionChanged = selectionChanged;
  }

  get size() {
    return this.#rows.size;
  }

  get selected() {
    return [...this.#rows.values()].filter((row) => row.box.checked).map((row) => row.entry.memory);
  }

  /** A search also lists what is merely nearest, which nobody means to forget along with the matches. */
  selectAll(isSelected) {
    const rows = [...this.#rows.values()];
    const hasMatches = rows.some((row) => !row.entry.is_weak);
    for (const row of rows) row.box.checked = isSelected && !(hasMatches && row.entry.is_weak);
    this.#selectionChanged();
  }

  /** With `isLive`, rows that were not there before light up. */
  show(entries, isLive) {
    const focused = document.activeElement;
    const place = [...this.element.children].findIndex((item) => item.contains(focused));
    const kept = new Map([...this.#rows].filter(([, row]) => row.isEditing));
    for (const entry of entries) kept.delete(entry.memory.id);
    const rows = new Map([...kept, ...entries.map((entry) => [entry.memory.id, this.#rowFor(entry, isLive)])]);
    for (const [id, row] of this.#rows) if (!rows.has(id)) row.item.remove();
    [...rows.values()].forEach(({ item }, index) => {
      if (this.element.children[index] !== item) this.element.insertBefore(item, this.element.children[index] ?? null);
    });
    this.#rows = rows;
    this.#selectionChanged();
    if (place >= 0 && document.activeElement !== focused) this.#refocus(focused, place);
  }

  step(by) {
    const items = [...this.element.children];
    const place = items.findIndex((item) => item.contains(document.activeElement));
    items[place < 0 ? 0 : place + by]?.querySelector("a, textarea").focus();
  }

  /** Presses a control of the row that has the focus. */
  press(...names) {
    const selector = names.map((name) => `[data-act=${name}]`).join();
    document.activeElement.closest(".rows > li")?.querySelector(selector)?.click();
  }

  #refocus(focused, place) {
    const item = this.element.children[place] ?? this.element.lastElementChild;
    const nearest = item?.querySelector("a") ?? this.element.closest("main");
    (focused.isConnected ? focused : nearest)?.focus({ preventScroll: true });
  }

  #rowFor(entry, isLive) {
    const row = this.#rows.get(entry.memory.id) ?? {
      item: h(isLive ? "li.fresh" : "li"),
      box: h("input", { type: "checkbox", "data-act": "select", onchange: this.#selectionChanged }),
    };
    const isStale = JSON.stringify(row.entry) !== JSON.stringify(entry);
    row.entry = entry;
    if (isStale && !row.isEditing) this.#draw(row);
    return row;
  }

  #draw(row) {
    const { memory, tier, is_weak } = row.entry;
    const control = (name, run) => button(t(`action.${name}`), { icon: name, quiet: true, "data-act": name }, run);
    row.box.ariaLabel = t("memories.select", { text: memory.content.slice(0, LABEL_CHARACTERS) });
    row.item.classList.toggle("weak", is_weak);
    fill(
      row.item,
      h("label.tick", row.box),
      h(
        "div.body",
        wording(memory),
        marksOf(
          memory,
          tier === "hot" && h("span.hot", named("tier", tier)),
          is_weak && h("span.flag", t("memories.weak")),
        ),
      ),
      h(
        "div.controls",
        isEditable(memory) && control("edit", () => this.#edit(row)),
        actionsFor([memory]).map((name) => control(name, () => act(name, [memory]))),
      ),
    );
  }

  #edit(row) {
    const close = () => {
      row.isEditing = false;
      this.#draw(row);
      row.item.querySelector("a").focus();
    };
    row.isEditing = true;
    fill(row.item, editor({ memory: row.entry.memory, close }));
  }
}
