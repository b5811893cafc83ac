// Why: exactly what a prompt would be given, what each memory scored, and what was cut.

import { api } from "../core/api.js";
import { address, field, h, heading, section, select, whenTyped } from "../core/dom.js";
import { outline, whenChanged } from "../core/live.js";
import { named, t } from "../core/words.js";
import { chosenProject } from "../parts/filters.js";
import { evaluationSet, finder, Marker } from "../parts/marking.js";
import { marksOf, turnOf, wording } from "../parts/memory.js";
import { announce } from "../parts/notices.js";
import { legend, scoreBar } from "../parts/scores.js";
import { empty, loaded, prose } from "../parts/states.js";

const TYPING_MILLISECONDS = 250;
const trial = { prompt: "", project: null }; // kept while the tab is

async function tryOut(signal) {
  const { prompt, project } = trial;
  if (!prompt.trim()) return null;
  const request = { query: { project }, body: { prompt }, signal };
  const [preview, mark] = await Promise.all([api("POST", "/preview", request), api("POST", "/marks/find", request)]);
  // Freshness moves every score a little with each second, which is no reason to draw them again.
  const rounded = JSON.stringify(preview, (_, value) => (typeof value === "number" ? Number(value.toFixed(4)) : value));
  return { ...JSON.parse(rounded), prompt, project, ids: mark?.memory_ids ?? null };
}

function injected({ text, tokens, most_tokens }) {
  if (!text) return h("div.card", empty("why.silent", "why"));
  return h(
    "div.card.injected",
    h(
      "div.cost",
      h("strong", t("why.tokens", { n: tokens })),
      h("progress", { value: tokens, max: most_tokens, "aria-label": t("why.budget", { n: most_tokens }) }),
      t("why.budget", { n: most_tokens }),
    ),
    h("pre", text),
  );
}

function reading({ terms, topics, cues, periods, by_meaning, in_scope }) {
  const words = (all) =>
    all.length > 0 &&
    h(
      "div.marks",
      all.map((word) => h("span.chip", word)),
    );
  const rows = {
    terms: words(terms.slice(0, 40)),
    topics: words(topics),
    cues: words(cues.map((cue) => named("cue", cue))),
    periods: words(periods),
    searched: t(by_meaning ? "why.byMeaning" : "why.byKeywords", { n: in_scope }),
  };
  return h(
    "dl.facts",
    Object.entries(rows).map(([name, value]) => value && [h("dt", t(`why.${name}`)), h("dd", value)]),
  );
}

function outcome(found, marker, signal) {
  const { fates, floor, said } = found.reading;
  const longest =
    1.05 * Math.max(floor, 0.01, ...[...found.given, ...fates.map((fate) => fate.hit)].map((hit) => hit.score));
  const row = (hit, cut) =>
    h(
      "li.candidate",
      h(
        "div.body",
        wording(hit.memory),
        marksOf(hit.memory, cut && h("span.flag", named("cut", cut))),
        scoreBar(hit, longest, floor),
      ),
      marker.boxFor(hit.memory),
    );
  const turn = ({ turn }) => [
    turnOf(turn),
    h(
      "li",
      h(
        "a.onward",
        { href: address("session", { id: turn.session, project: turn.project }) },
        t("memory.wholeSession"),
      ),
    ),
  ];
  return [
    section(t("why.text"), injected(found)),
    found.given.length > 0 &&
      section(
        t("why.given"),
        legend(floor),
        h(
          "ul.card.briefs.given",
          found.given.map((hit) => row(hit)),
        ),
      ),
    fates.length > 0 &&
      section(
        t("why.cut"),
        !found.given.length && legend(floor),
        h(
          "ul.card.briefs.cut",
          fates.map(({ hit, cut }) => row(hit, cut)),
        ),
      ),
    said.length > 0 && section(t("why.said"), h("ol.card.padded.turns", said.map(turn))),
    section(t("why.otherwise"), h("div.card.padded", marker.boxForNothing(), finder(marker, signal))),
    section(t("why.reading"), reading(found.reading)),
  ];
}

export default function why({ signal }) {
  if (trial.project !== "" && !outline.projects.includes(trial.project))
    trial.project = chosenProject() || (outline.projects[0] ?? "");
  const prompt = h("textarea", { value: trial.prompt, dir: "auto", placeholder: t("why.example"), "data-first": "" });
  const projects = select([["", t("why.noProject")], ...outline.projects.map((name) => [name, name])], {
    value: trial.project,
  });

  const draw = (found) => {
    if (!found) return h("div.card", empty("why.start", "why"));
    announce(t("why.outcome", { n: found.given.length, tokens: found.tokens }));
    const saved = () => (result.markAltered(), set.reload());
    return outcome(found, new Marker(found.project, found.prompt, found.ids, saved), signal);
  };
  const result = loaded(signal, tryOut, draw);
  const run = () => {
    Object.assign(trial, { prompt: prompt.value, project: projects.value });
    result.reload();
  };
  const retry = (text) => ((prompt.value = text), prompt.focus(), run());
  const set = evaluationSet(() => trial.project, signal, { retry, removed: () => result.reload() });

  whenTyped(prompt, TYPING_MILLISECONDS, signal, run);
  projects.onchange = () => (run(), set.reload());
  whenChanged(() => result.contains(document.activeElement) || result.reload(), signal);
  return [
    heading(t("why.title"), t("why.lead")),
    h(
      "div.columns",
      h("div", h("div.trial", field(t("why.prompt"), prompt), field(t("field.project"), projects)), result),
      h("div", section(t("why.set"), set), section(t("why.differs"), h("p.hint", prose(t("why.caveat"))))),
    ),
  ];
}
