// One session: what was said, what it was given, and what it taught.

import { api } from "../core/api.js";
import { h, heading, section } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { whenChanged } from "../core/live.js";
import { moment, t } from "../core/words.js";
import { brief, turnOf } from "../parts/memory.js";
import { empty, loaded, paged } from "../parts/states.js";

function exchanged({ given, taught }) {
  const list = (items, whenNone) => (items.length ? h("ul.card.briefs", items) : h("p.hint", t(whenNone)));
  const showing = ({ memory, at, used_at }) =>
    brief(
      memory,
      h(used_at ? "span.flag.good" : "span.flag", { title: moment(used_at ?? at) }, t(used_at ? "used" : "shownOnly")),
    );
  return [
    section(
      t("session.taught"),
      list(
        taught.map((memory) => brief(memory)),
        "session.taughtNothing",
      ),
    ),
    section(t("session.given"), list(given.map(showing), "session.givenNothing")),
  ];
}

export default function session({ parameters, signal }) {
  const query = { session: parameters.get("id") ?? "-", project: parameters.get("project") };
  const turns = paged(
    signal,
    (cursor, ending) => api("GET", "/sessions/turns", { query: { ...query, cursor }, signal: ending }),
    (found) =>
      found.length
        ? h(
            "ol.turns",
            found.map((turn) => turnOf(turn)),
          )
        : empty("session.none", "sessions"),
  );
  const memories = loaded(signal, (ending) => api("GET", "/sessions/memories", { query, signal: ending }), exchanged);
  whenChanged(() => memories.reload(), signal);
  return [
    h("a.back", { href: "#/sessions" }, icon("back"), t("nav.sessions")),
    heading(t("session.title"), [query.project && `${query.project} · `, h("code", query.session)]),
    h("div.columns.even", section(t("session.conversation"), h("div.card.padded", turns)), memories),
  ];
}
