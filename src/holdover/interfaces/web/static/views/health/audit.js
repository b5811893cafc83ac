// The audit log: who read or changed what. It holds ids, never text.

import { api } from "../../core/api.js";
import { address, h, select, table } from "../../core/dom.js";
import { moment, named, number, t } from "../../core/words.js";
import { empty, paged } from "../../parts/states.js";

const ACTIONS = [
  "remember",
  "capture",
  "revise",
  "supersede",
  "merge",
  "forget",
  "restore",
  "erase",
  "brief",
  "context",
];
const LINKED = 4;

function row(entry) {
  const link = (id) => h("a", { href: address("memory", { id }) }, h("code", id.slice(0, 8)));
  const unlinked = entry.memory_ids.length - LINKED;
  const [, tidied] = entry.action.match(/^tidy (.*)/) ?? [];
  return [
    moment(entry.at),
    tidied ? named("tidied", tidied) : named("audit", entry.action),
    entry.interface,
    h("div.marks", entry.memory_ids.slice(0, LINKED).map(link), unlinked > 0 && `+${number(unlinked)}`),
  ];
}

export default function audit(signal, parameters) {
  const id = parameters.get("id");
  const actions = select([["", t("any.action")], ...ACTIONS.map((action) => [action, named("audit", action)])], {
    "aria-label": t("log.action"),
    onchange: () => list.reload(),
  });
  const headings = [t("when"), t("log.action"), t("log.through"), t("nav.memories")];
  const list = paged(
    signal,
    (cursor, ending) =>
      api("GET", "/audit", { query: { cursor, memory_id: id, action: actions.value }, signal: ending }),
    (entries) => (entries.length ? table(t("health.audit"), headings, entries.map(row)) : empty("log.none", "search")),
  );
  return [
    h("div.heading", h("p.lead", id ? t("log.about", { id: id.slice(0, 8) }) : t("log.lead")), actions),
    h("div.card", list),
  ];
}
