// A score as a stacked bar, which opens to show each signal.

import { h } from "../core/dom.js";
import { named, t } from "../core/words.js";

// The first three add up to relevance, which is what must pass the floor. Any other signal is a boost.
const GROUPS = {
  meaning: ["meaning", "guessed_meaning", "relevance"],
  words: ["keywords", "all_words", "words_alone"],
  situation: ["topic", "situation", "practice", "caution", "other_world", "requested"],
  time: ["time", "near_time"],
  boosts: [],
};
const VISIBLE = 0.005;

const groupOf = (signal) => Object.keys(GROUPS).find((group) => GROUPS[group].includes(signal)) ?? "boosts";
const sum = (values) => values.reduce((total, value) => total + value, 0);
const swatch = (group, label) => h("span.swatch", { "data-hue": group }, label);

export function legend(floor) {
  const groups = Object.keys(GROUPS).map((group) => swatch(group, t(`group.${group}`)));
  return h("div.legend", groups, h("span.floor", t("why.floor", { floor: floor.toFixed(2) })));
}

/** `longest` is the score that fills the track. A group that counts against a memory shortens the others. */
export function scoreBar({ score, signals }, longest, floor) {
  const parts = Object.entries(signals).filter(([, value]) => Math.abs(value) >= VISIBLE);
  const inGroup = (group) => parts.filter(([signal]) => groupOf(signal) === group);
  const totals = Object.keys(GROUPS).map((group) => [group, sum(inGroup(group).map(([, value]) => value))]);
  const stack = totals
    .filter(([, total]) => total > 0)
    .map(([group, total]) =>
      h("span", { "data-hue": group, "--grow": total * 1000, title: `${t(`group.${group}`)} ${total.toFixed(2)}` }),
    );
  const row = ([signal, value]) =>
    h("li", swatch(groupOf(signal), named("signal", signal)), h("span", value.toFixed(2)));
  return h(
    "details.score",
    h(
      "summary",
      h(
        "span.track",
        { "--floor": floor / longest, "aria-hidden": true },
        h("span.stack", { "--share": Math.max(score, 0) / longest }, stack),
      ),
      h("span.total", h("span.unseen", t("why.score")), score.toFixed(2)),
    ),
    h("ul.signals", Object.keys(GROUPS).flatMap(inGroup).map(row)),
  );
}
