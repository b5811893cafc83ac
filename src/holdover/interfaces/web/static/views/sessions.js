// Sessions: history, the latest first.

import { api } from "../core/api.js";
import { address, h, heading, select } from "../core/dom.js";
import { outline, whenChanged } from "../core/live.js";
import { t } from "../core/words.js";
import { projectName, when } from "../parts/memory.js";
import { empty, paged } from "../parts/states.js";

const PAGE = 30;
let project = "";

function row(session) {
  return h(
    "li",
    h(
      "div.body",
      h(
        "a.words",
        { href: address("session", { id: session.id, project: session.project }), dir: "auto" },
        session.opening || t("sessions.untitled"),
      ),
      h(
        "div.marks",
        projectName(session.project),
        when(session.at),
        h("span", t("sessions.turns", { n: session.turns })),
      ),
    ),
    h(
      "div.tallies",
      h(session.given ? "span.flag" : "span.flag.none", t("sessions.given", { n: session.given })),
      h(session.taught ? "span.flag.good" : "span.flag.none", t("sessions.taught", { n: session.taught })),
    ),
  );
}

export default function sessions({ signal }) {
  const load = (cursor, ending) =>
    api("GET", "/sessions", { query: { project, all_projects: !project, cursor, limit: PAGE }, signal: ending });
  const draw = (found) => {
    // One that begins between two pages pushes another across the boundary.
    const distinct = new Map(found.map((session) => [JSON.stringify([session.project, session.id]), session]));
    return found.length ? h("ul.briefs.sessions", [...distinct.values()].map(row)) : empty("sessions.none", "sessions");
  };
  const list = paged(signal, load, draw);
  const projects = select([["", t("any.project")], ...outline.projects.map((name) => [name, name])], {
    value: project,
    "aria-label": t("field.project"),
    onchange: () => ((project = projects.value), list.reload()),
  });
  const isBeingRead = () => list.querySelectorAll("li").length > PAGE || list.contains(document.activeElement);
  whenChanged(() => isBeingRead() || list.reload(), signal);
  return [heading(t("nav.sessions"), t("sessions.lead"), projects), h("div.card", list)];
}
