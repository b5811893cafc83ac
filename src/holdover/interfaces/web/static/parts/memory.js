// How a memory, a time and a turn look wherever they appear.

import { address, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { ago, moment, named, t } from "../core/words.js";

export const PINNED = 5;
export const TYPES = ["decision", "preference", "fact", "todo"];
export const TIERS = ["hot", "warm", "cold"];

export const when = (at) => h("time", { dateTime: at, title: moment(at) }, ago(at));
export const projectName = (name) => h("span.project", name ?? t("global"));
export const standing = (memory) => (memory.reason ? named("reason", memory.reason) : named("status", memory.status));
export const wording = (memory) =>
  h("a.words", { href: address("memory", { id: memory.id }), dir: "auto" }, memory.content);

export function marksOf(memory, ...more) {
  return h(
    "div.marks",
    h("span.type", { "data-hue": memory.type }, named("type", memory.type)),
    memory.importance === PINNED && memory.origin !== "summary" && h("span.pinned", icon("pin"), t("pinned")),
    memory.status !== "active" && h("span.flag", standing(memory)),
    memory.unconfirmed && h("span.flag", t("unconfirmed")),
    memory.origin === "summary" && h("span.flag", t("origin.summary")),
    memory.author && h("span", t("sharedBy", { name: memory.author })),
    projectName(memory.project),
    memory.tags.map((tag) => h("span.tag", tag)),
    when(memory.said_at),
    more,
  );
}

export const brief = (memory, ...more) => h("li", wording(memory), marksOf(memory, more));

export function turnOf(turn, { isSource = false } = {}) {
  return h(
    `li.turn.${turn.role}${isSource ? ".source" : ""}`,
    h(
      "div.marks",
      h("strong", turn.name ?? named("role", turn.role)),
      h("time", { dateTime: turn.at }, moment(turn.at)),
      isSource && h("span.flag", t("memory.saidHere")),
    ),
    h("p.words", { dir: "auto" }, turn.content),
  );
}
