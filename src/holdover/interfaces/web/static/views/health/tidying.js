// Tidy runs: what each did, running one now, and undoing one.

import { api } from "../../core/api.js";
import { button, h, table } from "../../core/dom.js";
import { catchUp } from "../../core/live.js";
import { moment, named, number, t } from "../../core/words.js";
import { attempt, toast } from "../../parts/notices.js";
import { empty, loaded } from "../../parts/states.js";

function inWords({ counts }) {
  const parts = Object.entries(counts).map(([action, count]) => `${named("tidied", action)} × ${number(count)}`);
  return parts.join(" · ") || t("tidying.nothing");
}

export default function tidying(signal) {
  const post = (path, say) => async () => {
    await attempt(async () => toast(say(await api("POST", path))));
    await Promise.all([list.reload(), catchUp()]);
  };
  const undoing = (run) => post(`/tidy/${run.id}/undo`, ({ undone, left }) => t("tidying.undone", { n: undone, left }));
  const row = (run) => [
    moment(run.at),
    inWords(run),
    h(
      "div.controls",
      run.undone
        ? h("span.flag", t("tidying.wasUndone"))
        : Object.keys(run.counts).length > 0 && button(t("undo"), {}, undoing(run)),
    ),
  ];
  const headings = [t("when"), t("tidying.changes"), h("span.unseen", t("actions"))];
  const draw = (runs) =>
    runs.length ? table(t("health.tidying"), headings, runs.map(row)) : empty("tidying.none", "forget");
  const list = loaded(signal, (ending) => api("GET", "/tidy", { signal: ending }), draw);
  return [
    h("div.heading", h("p.lead", t("tidying.lead")), button(t("tidying.now"), {}, post("/tidy", inWords))),
    h("div.card", list),
  ];
}
