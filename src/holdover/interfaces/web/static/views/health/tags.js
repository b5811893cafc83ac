// The tags: approve, rename, merge and remove them.

import { api } from "../../core/api.js";
import { button, field, h, table } from "../../core/dom.js";
import { catchUp, outline } from "../../core/live.js";
import { number, t } from "../../core/words.js";
import { want } from "../../parts/filters.js";
import { ask, attempt, toast } from "../../parts/notices.js";
import { loaded } from "../../parts/states.js";

export default function tags(signal) {
  async function change(verb, tag, more) {
    if (!(await attempt(() => api("POST", `/tags/${verb}`, { body: { names: [tag.name], ...more } })))) return;
    toast(t("editor.saved"));
    await Promise.all([list.reload(), catchUp()]);
  }

  async function rename(tag) {
    const input = h("input", { required: true, list: "tag-names", autocomplete: "off" });
    const names = h(
      "datalist",
      { id: "tag-names" },
      outline.tags.map((name) => h("option", { value: name })),
    );
    const content = [h("p", t("tags.renameHow")), field(t("tags.newName"), input), names];
    if (await ask(t("tags.renameAsk", { tag: tag.name }), t("save"), ...content))
      await change("merge", tag, { into: input.value });
  }

  async function remove(tag) {
    const warning = h("p", t("tags.removeWarning", { n: tag.memories }));
    if (await ask(t("tags.removeAsk", { tag: tag.name }), t("tags.remove"), warning)) await change("reject", tag);
  }

  const row = (tag) => [
    [
      h("a", { href: "#/memories", onclick: () => want({ tag: tag.name }) }, tag.name),
      " ",
      !tag.approved && h("span.flag", t("tags.waiting")),
    ],
    number(tag.memories),
    h("span.hint", tag.aliases.join(", ")),
    h(
      "div.controls",
      !tag.approved && button(t("answer.approve"), { icon: "done", quiet: true }, () => change("approve", tag)),
      button(t("tags.rename"), { icon: "edit", quiet: true }, () => rename(tag)),
      button(t("tags.remove"), { icon: "erase", quiet: true }, () => remove(tag)),
    ),
  ];
  const draw = (found) => {
    const ordered = found.toSorted((one, other) => one.approved - other.approved || other.memories - one.memories);
    const headings = [t("field.tag"), t("nav.memories"), t("tags.aliases"), h("span.unseen", t("actions"))];
    return table(t("health.tags"), headings, ordered.map(row));
  };
  const list = loaded(signal, (ending) => api("GET", "/tags", { signal: ending }), draw);
  return [h("div.heading", h("p.lead", t("tags.lead"))), h("div.card.tags", list)];
}
