// The store in figures and charts, and what doctor finds.

import { api } from "../../core/api.js";
import { h, section, select } from "../../core/dom.js";
import { icon } from "../../core/icons.js";
import { bytes, named, number, t } from "../../core/words.js";
import { overTime, shares } from "../../parts/charts.js";
import { want } from "../../parts/filters.js";
import { loaded, prose } from "../../parts/states.js";

let span = 30;

function spending({ provider, tokens_today, daily_cap }) {
  if (provider === "off") return [t("health.off"), t("health.llmOff")];
  return [provider, t("health.llmToday", { n: tokens_today, cap: daily_cap })];
}

function tiles(status) {
  const tile = (label, value, note) => h("div.card", h("dt", label), h("dd", h("strong", value), h("span.hint", note)));
  return h(
    "dl.tiles",
    tile(t("health.active"), number(status.memories.active), t("health.archived", { n: status.memories.archived })),
    tile(t("health.toReview"), number(status.reviews), h("a", { href: "#/review" }, t("health.goReview"))),
    tile(t("health.turns"), number(status.turns), t("health.size", { size: bytes(status.size) })),
    tile(t("health.llm"), ...spending(status.llm)),
  );
}

function findings(found) {
  const row = ({ is_fault, problem, fix }) =>
    h(
      is_fault ? "li.fault" : "li",
      icon(is_fault ? "alert" : "note"),
      h(
        "div",
        h(
          "p",
          h("strong", t(is_fault ? "health.fault" : "health.note")),
          " ",
          h("span", { lang: "en" }, prose(problem)),
        ),
        h("p.hint", { lang: "en" }, prose(fix)),
      ),
    );
  const sound = h("li.sound", icon("done"), h("p", prose(t("health.sound"))));
  return h("ul.card.findings", found.length ? found.map(row) : sound);
}

function charts({ days, types, tiers }) {
  const total = (name) => days.reduce((sum, each) => sum + each[name], 0);
  const filtering = (filter) => (name) =>
    h("a", { href: "#/memories", onclick: () => want({ [filter]: name }) }, named(filter, name));
  return h(
    "div.charts",
    overTime({
      title: t("health.growth"),
      summary: t("health.growth.summary", { n: days.at(-1).stored, added: total("added") }),
      days,
      series: ["stored"],
      isArea: true,
    }),
    overTime({
      title: t("health.use"),
      summary: t("health.use.summary", { n: total("given"), used: total("used") }),
      days,
      series: ["given", "used"],
    }),
    shares(t("health.types"), t("health.types.summary"), types, filtering("type")),
    shares(t("health.tiers"), t("health.tiers.summary"), tiers, filtering("tier")),
    overTime({
      title: t("health.spend"),
      summary: total("tokens") ? t("health.spend.summary", { n: total("tokens") }) : t("health.spend.none"),
      days,
      series: ["tokens"],
    }),
  );
}

export default function overview(signal) {
  const get = (path, query) => (ending) => api("GET", path, { query: query?.(), signal: ending });
  const trends = loaded(
    signal,
    get("/trends", () => ({ days: span })),
    charts,
  );
  const spans = select(
    [30, 90, 365].map((n) => [n, t("health.days", { n })]),
    {
      value: span,
      "aria-label": t("health.span"),
      onchange: () => ((span = Number(spans.value)), trends.reload()),
    },
  );
  return [
    loaded(signal, get("/status"), tiles),
    section(t("health.doctor"), loaded(signal, get("/doctor"), findings)),
    h("section.section", h("div.heading", h("h2", t("health.trends")), spans), trends),
  ];
}
