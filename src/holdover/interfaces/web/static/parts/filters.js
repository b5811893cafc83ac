// The filters of the Memories view. They last while the tab does, and stay out of the address and its history.

import { h, select } from "../core/dom.js";
import { outline, whenChanged } from "../core/live.js";
import { named, t } from "../core/words.js";
import { TIERS, TYPES } from "./memory.js";

const STATUSES = ["active", "pending", "archived", "superseded", "all"];
const GLOBAL_ONLY = "/"; // no project's name can be a folder
const USUAL = { query: "", project: "", type: "", tag: "", tier: "", status: "active" };

export const wanted = { ...USUAL };
export const isFiltered = () => Object.keys(USUAL).some((name) => wanted[name] !== USUAL[name]);
export const chosenProject = () => (wanted.project === GLOBAL_ONLY ? "" : wanted.project);

export function want(filters = {}) {
  Object.assign(wanted, USUAL, filters);
}

export function asRequest() {
  const { query, project, type, tag, tier, status } = wanted;
  return {
    query: { project: chosenProject() },
    body: { query, status, type: type || null, tier: tier || null, tags: tag ? [tag] : null, all_projects: !project },
  };
}

function options() {
  const names = (all, chosen) => [...new Set([...all, chosen].filter(Boolean))].map((name) => [name, name]);
  const words = (group, all) => all.map((word) => [word, named(group, word)]);
  return {
    project: [["", t("any.project")], [GLOBAL_ONLY, t("globalOnly")], ...names(outline.projects, chosenProject())],
    type: [["", t("any.type")], ...words("type", TYPES)],
    tag: [["", t("any.tag")], ...names(outline.tags, wanted.tag)],
    tier: [["", t("any.tier")], ...words("tier", TIERS)],
    status: words("status", STATUSES),
  };
}

/** Its `redraw` is for when `want` has been called. */
export function filters(signal, changed) {
  const element = h("div.filters");
  let drawn;
  const control = ([name, choices]) =>
    select(choices, {
      value: wanted[name],
      "aria-label": t(`field.${name}`),
      "data-set": wanted[name] !== USUAL[name],
      onchange: ({ target }) => {
        wanted[name] = target.value;
        target.dataset.set = wanted[name] !== USUAL[name];
        changed();
      },
    });
  element.redraw = () => {
    drawn = JSON.stringify(options());
    element.replaceChildren(...Object.entries(options()).map(control));
  };
  whenChanged(() => drawn !== JSON.stringify(options()) && element.redraw(), signal);
  element.redraw();
  return element;
}
