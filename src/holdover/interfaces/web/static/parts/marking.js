// Marking the right answers to a prompt, and the evaluation set that those marks make.

import { api } from "../core/api.js";
import { button, field, fill, h, whenTyped } from "../core/dom.js";
import { outline } from "../core/live.js";
import { t } from "../core/words.js";
import { marksOf, wording } from "./memory.js";
import { announce, attempt } from "./notices.js";
import { loaded, prose } from "./states.js";

const FILE = "questions.jsonl";
const TYPING_MILLISECONDS = 200;
const FOUND = 5;

const save = (project, prompt, ids) => api("PUT", "/marks", { query: { project }, body: { prompt, memory_ids: ids } });
const quoted = (name) => (/^[\p{L}\p{N}_./-]+$/u.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`);

/** The checkboxes of one prompt. Each change is saved at once, in the order that they were made. */
export class Marker {
  #boxes = [];
  #saving = Promise.resolve();

  /** `ids` is null while the prompt is not in the set, and empty when nothing should be shown. */
  constructor(project, prompt, ids, saved) {
    Object.assign(this, { project, prompt, ids, stored: ids, saved });
  }

  /** A teammate's memory has none: an evaluation reads only the person's own. */
  boxFor(memory) {
    if (memory.author && memory.author !== outline.user) return null;
    const own = memory.summarises.length ? memory.summarises : [memory.id];
    const toggle = (isOn) => {
      const others = (this.ids ?? []).filter((id) => !own.includes(id));
      return isOn ? [...others, ...own] : others.length ? others : null;
    };
    return this.#box(t("why.right"), () => own.every((id) => this.ids?.includes(id)), toggle);
  }

  boxForNothing() {
    return this.#box(
      t("why.nothingRight"),
      () => this.ids?.length === 0,
      (isOn) => (isOn ? [] : null),
    );
  }

  #box(label, isChecked, toggle) {
    const box = h("input", { type: "checkbox", checked: isChecked(), onchange: () => this.#set(toggle(box.checked)) });
    this.#boxes.push(() => (box.checked = isChecked()));
    return h("label.check", box, label);
  }

  #show(ids) {
    this.ids = ids;
    for (const update of this.#boxes) update();
  }

  #set(ids) {
    this.#show(ids);
    this.#saving = this.#saving.then(async () => {
      if (!(await attempt(() => save(this.project, this.prompt, ids)))) return this.#show(this.stored);
      this.stored = ids;
      announce(t("why.markSaved"));
      this.saved();
    });
  }
}

/** For a right answer that the prompt did not find at all, which is the miss that matters most. */
export function finder(marker, signal) {
  const input = h("input", { type: "search", autocomplete: "off" });
  const results = h("div");
  const search = (ending) =>
    api("POST", "/browse", {
      query: { project: marker.project },
      body: { query: input.value, limit: FOUND },
      signal: ending,
    });
  const row = ({ memory }) => h("li.candidate", h("div.body", wording(memory), marksOf(memory)), marker.boxFor(memory));
  const draw = ({ items }) => (items.length ? h("ul.briefs", items.map(row)) : h("p.hint", t("memories.noMatch")));
  whenTyped(input, TYPING_MILLISECONDS, signal, () =>
    fill(results, input.value.trim() && loaded(signal, search, draw)),
  );
  return [field(t("why.findMissing"), input), results];
}

function download(marks) {
  const lines = marks.map(
    (mark) => `${JSON.stringify({ question: mark.prompt, expect: mark.memory_ids, history: false })}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  h("a", { href, download: FILE }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `project` is a function, since the choice of it may change. */
export function evaluationSet(project, signal, { retry, removed }) {
  const remove = async (mark) =>
    (await attempt(() => save(project(), mark.prompt, null))) && (element.reload(), removed());
  const row = (mark) =>
    h(
      "li",
      button(mark.prompt, { kind: "link", dir: "auto" }, () => retry(mark.prompt)),
      h("span.hint", mark.memory_ids.length ? t("why.answers", { n: mark.memory_ids.length }) : t("why.noAnswer")),
      button(t("why.remove"), { icon: "close", quiet: true }, () => remove(mark)),
    );
  const draw = (marks) => {
    if (!marks.length) return h("p.hint", prose(t("why.noSet")));
    return [
      h("ul.prompts", marks.toReversed().map(row)),
      button(t("why.download", { n: marks.length }), { icon: "download" }, () => download(marks)),
      h("p.hint", t("why.run")),
      h("code.command", `holdover eval ${FILE}`, project() && [" ", h("span", `--project=${quoted(project())}`)]),
    ];
  };
  const element = loaded(
    signal,
    (ending) => api("GET", "/marks", { query: { project: project() }, signal: ending }),
    draw,
  );
  return element;
}
