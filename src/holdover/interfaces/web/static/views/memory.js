// One memory: where it came from, how it was corrected, what it summarises, and when it was shown and used.

import { api, memoryPath } from "../core/api.js";
import { address, button, fill, h, section } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { whenChanged } from "../core/live.js";
import { moment, named, percent, t } from "../core/words.js";
import { act, actionsFor, isEditable } from "../parts/actions.js";
import { editor } from "../parts/editor.js";
import { brief, marksOf, standing, turnOf, when, wording } from "../parts/memory.js";
import { empty, loaded } from "../parts/states.js";

const MOST_SOURCES = 5;

async function fetchAll(id, signal) {
  const get = (path) => api("GET", path, { signal });
  const life = await get(memoryPath(id, "/life")).catch((error) =>
    error.status === 404 ? null : Promise.reject(error),
  );
  if (!life) return null;
  const [chain, sources, summarised] = await Promise.all([
    get(memoryPath(id, "/history")),
    get(memoryPath(id, "/sources")),
    life.memory.summarises.length ? get(memoryPath(id, "/expand")) : [],
  ]);
  const around = async (source) => ({ source, turns: await get(`/turns/${encodeURIComponent(source.key)}/around`) });
  return { ...life, chain, summarised, said: await Promise.all(sources.slice(-MOST_SOURCES).map(around)) };
}

function conversation({ memory, said }) {
  if (!said.length) return h("p.hint", t(memory.source_turn ? "memory.sourceGone" : `memory.from.${memory.origin}`));
  return said.map(({ source, turns }) =>
    h(
      "div.card.padded",
      h(
        "ol.turns",
        turns.map((turn) => turnOf(turn, { isSource: turn.key === source.key })),
      ),
      h(
        "a.onward",
        { href: address("session", { id: source.session, project: source.project }) },
        t("memory.wholeSession"),
      ),
    ),
  );
}

function timeline({ memory, chain }) {
  if (chain.length < 2) return h("p.hint", t("memory.uncorrected"));
  const link = (each) =>
    h(
      each.status === "active" ? "li.current" : "li",
      { "aria-current": each.id === memory.id || null },
      h("div.marks", h("time", { dateTime: each.said_at }, moment(each.said_at)), h("span.flag", standing(each))),
      each.id === memory.id ? h("p.words", { dir: "auto" }, each.content) : wording(each),
    );
  return h("ol.timeline", chain.map(link));
}

function use({ memory, showings }) {
  const showing = ({ session, at, used_at }) =>
    h(
      "li",
      h("a", { href: address("session", { id: session }) }, moment(at)),
      used_at ? h("span.flag.good", { title: moment(used_at) }, t("used")) : h("span.hint", t("shownOnly")),
    );
  return [
    h(
      "p.hint",
      memory.shown_count
        ? t("memory.counts", { n: memory.shown_count, used: memory.used_count })
        : t("memory.neverShown"),
    ),
    showings.length > 0 && h("ul.showings", showings.map(showing)),
  ];
}

function facts({ memory, tier }) {
  const rows = {
    status: standing(memory),
    tier: named("tier", tier),
    importance: t(`importance.${memory.importance}`),
    confidence: percent(memory.confidence),
    origin: named("origin", memory.origin),
    created: when(memory.created_at),
    lastUsed: memory.last_used_at && when(memory.last_used_at),
    expires: memory.expires_at && when(memory.expires_at),
    id: h("code", memory.id.slice(0, 8)),
  };
  return h(
    "dl.facts",
    Object.entries(rows).map(([name, value]) => value && [h("dt", t(`field.${name}`)), h("dd", value)]),
  );
}

function head(memory, reload) {
  const element = h("div.card.padded.subject");
  const close = () => (draw(), element.querySelector("button").focus(), reload());
  const leave = () =>
    new Promise((resolve) => {
      addEventListener("hashchange", resolve, { once: true });
      location.replace("#/memories");
    });
  const control = (name) =>
    button(t(`action.${name}`), { icon: name, kind: name === "erase" && "risky" }, () =>
      act(name, [memory], name === "erase" ? leave : undefined),
    );
  const draw = () =>
    fill(
      element,
      h("p.words.large", { dir: "auto" }, memory.content),
      marksOf(memory),
      h(
        "div.buttons.start",
        isEditable(memory) &&
          button(t("action.edit"), { icon: "edit" }, () => fill(element, editor({ memory, close }))),
        actionsFor([memory]).map(control),
      ),
    );
  return draw();
}

export default function memory({ parameters, signal }) {
  const id = parameters.get("id") ?? "-";
  const draw = (found) => {
    if (!found) return empty("memory.missing", "search");
    return h(
      "div.columns",
      h(
        "div",
        head(found.memory, content.reload),
        found.summarised.length > 0 &&
          section(
            t("memory.summarises"),
            h(
              "ul.card.briefs",
              found.summarised.map((each) => brief(each)),
            ),
          ),
        section(t("memory.source"), conversation(found)),
        section(t("memory.chain"), timeline(found)),
      ),
      h(
        "div",
        section(
          t("memory.details"),
          facts(found),
          h("a.onward", { href: address("health", { part: "audit", id: found.memory.id }) }, t("memory.audit")),
        ),
        section(t("memory.use"), use(found)),
      ),
    );
  };
  const content = loaded(signal, (ending) => fetchAll(id, ending), draw);
  whenChanged(() => content.querySelector(".editor") || content.reload(), signal);
  return [
    h("a.back", { href: "#/memories" }, icon("back"), t("nav.memories")),
    h("h1.unseen", { tabIndex: -1 }, t("field.content")),
    content,
  ];
}
