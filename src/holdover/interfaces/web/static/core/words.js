// Every string comes from strings.json, where each is a pair of English and Chinese.

import STRINGS from "../strings.json" with { type: "json" };
import { language, locale } from "./preferences.js";

const formats = new Map();

function format(kind, options = {}) {
  const key = JSON.stringify([locale(), kind, options]);
  if (!formats.has(key)) formats.set(key, new Intl[kind](locale(), options));
  return formats.get(key);
}

/** "{n} memory|{n} memories" is the singular and the plural, by `n`. */
export function t(key, values = {}) {
  const forms = STRINGS[key][language() === "zh" ? 1 : 0].split("|");
  return forms.at(values.n === 1 ? 0 : -1).replace(/\{(\w+)\}/g, (_, name) => {
    return typeof values[name] === "number" ? number(values[name]) : values[name];
  });
}

export const has = (key) => Object.hasOwn(STRINGS, key);

/** For one of the server's own words. One that the table does not know is shown as it is. */
export const named = (group, word) => (has(`${group}.${word}`) ? t(`${group}.${word}`) : word);

export const number = (value) => format("NumberFormat").format(value);
export const compact = (value) => format("NumberFormat", { notation: "compact" }).format(value);
export const percent = (value) => format("NumberFormat", { style: "percent" }).format(value);
export const moment = (at) =>
  format("DateTimeFormat", { dateStyle: "medium", timeStyle: "short" }).format(new Date(at));
export const day = (date) =>
  format("DateTimeFormat", { month: "short", day: "numeric", timeZone: "UTC" }).format(new Date(date));

export function bytes(size) {
  const [unit, scale] = size < 1e6 ? ["kilobyte", 1e3] : size < 1e9 ? ["megabyte", 1e6] : ["gigabyte", 1e9];
  return format("NumberFormat", { style: "unit", unit, maximumSignificantDigits: 3 }).format(size / scale);
}

const SPANS = Object.entries({ year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3_600, minute: 60 });

export function ago(at) {
  const seconds = (new Date(at) - Date.now()) / 1000;
  const [unit, size] = SPANS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? format("RelativeTimeFormat").format(Math.trunc(seconds / size), unit) : t("justNow");
}
