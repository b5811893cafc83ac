// Small charts. Each has a sentence that says what it shows, and its numbers as text.

import { h, table } from "../core/dom.js";
import { svg } from "../core/icons.js";
import { compact, day, number, percent, t } from "../core/words.js";

const HEIGHT = 100;

/** The least of 2, 4, 6, 10, 20 and so on that is no less than `value`, so that half of it is round too. */
function ceiling(value) {
  const scale = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return scale * [2, 4, 6, 10].find((step) => step * scale >= value);
}

function area(values, top, hue) {
  const step = values.length / Math.max(values.length - 1, 1);
  const line = values.map((value, place) => `${place * step},${HEIGHT * (1 - value / top)}`).join(" L");
  return [
    svg("path", { class: "area", "data-hue": hue, d: `M0,${HEIGHT} L${line} V${HEIGHT}z` }),
    svg("path", { class: "line", "data-hue": hue, d: `M${line}` }),
  ];
}

function columns(values, top, hue) {
  const bars = values.map((value, place) => `M${place + 0.15},${HEIGHT} v${(-HEIGHT * value) / top} h.7 V${HEIGHT}z`);
  return [svg("path", { class: "bars", "data-hue": hue, d: bars.join("") })];
}

/** `series` are fields of each day. Of several, the later are drawn over the earlier. */
export function overTime({ title, summary, days, series, isArea }) {
  const top = ceiling(Math.max(...days.flatMap((each) => series.map((name) => each[name]))));
  const shapes = series.flatMap((name) =>
    (isArea ? area : columns)(
      days.map((each) => each[name]),
      top,
      name,
    ),
  );
  const labels = series.map((name) => t(`series.${name}`));
  const tip = (each) =>
    [day(each.day), ...series.map((name, place) => `${labels[place]} ${number(each[name])}`)].join("\n");
  const slots = days.map((each, x) =>
    svg("rect", { class: "slot", x, width: 1, height: HEIGHT }, svg("title", {}, tip(each))),
  );
  const numbers = h("details", h("summary", t("health.numbers")));
  numbers.addEventListener(
    "toggle",
    () =>
      numbers.append(
        table(
          title,
          [t("health.day"), ...labels],
          days.toReversed().map((each) => [day(each.day), ...series.map((name) => number(each[name]))]),
        ),
      ),
    { once: true },
  );
  return h(
    "figure.card.padded.chart",
    h("figcaption", h("h3", title), h("p.hint", summary)),
    h(
      "div.plot",
      { role: "img", "aria-label": `${title}. ${summary}` },
      h(
        "div.levels",
        [top, top / 2, 0].map((level) => h("span", compact(level))),
      ),
      svg("svg", { viewBox: `0 0 ${days.length} ${HEIGHT}`, preserveAspectRatio: "none" }, ...shapes, ...slots),
      h("div.dates", h("span", day(days[0].day)), h("span", day(days.at(-1).day))),
    ),
    h(
      "div.foot",
      numbers,
      series.length > 1 &&
        h(
          "div.legend",
          series.map((name, place) => h("span.swatch", { "data-hue": name }, labels[place])),
        ),
    ),
  );
}

/** `label` makes the element that names a share. */
export function shares(title, summary, counts, label) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0) || 1;
  const row = ([name, count]) =>
    h(
      "li",
      label(name),
      h(
        "span.track",
        { "aria-hidden": true },
        h("span.stack", { "--share": count / total }, h("span", { "data-hue": name, "--grow": 1 })),
      ),
      h("span.total", number(count)),
      h("span.hint", percent(count / total)),
    );
  return h(
    "figure.card.padded.chart",
    h("figcaption", h("h3", title), h("p.hint", summary)),
    h("ul.shares", Object.entries(counts).map(row)),
  );
}
