// What stands in for content while it loads, when there is none, and when it failed.

import { button, fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { has, t } from "../core/words.js";

/** Between backticks is a command. Only for the page's own sentences and the server's, never a memory's. */
export const prose = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));

export const loading = () => h("div.state.loading", { role: "status" }, h("span.spinner"), t("loading"));

export function empty(key, name, ...controls) {
  return h("div.state", icon(name), h("p.title", t(key)), h("p", prose(t(`${key}.next`))), controls);
}

/** What to do, in the person's language, and then the server's own account, which is in English. */
export function explained(error) {
  const advice = t(has(`error.${error.code}`) ? `error.${error.code}` : "error.internal");
  return [prose(advice), error.message && [" ", h("span", { lang: "en" }, prose(error.message))]];
}

export function failure(error, retry) {
  return h(
    "div.state.failed",
    { role: "alert" },
    icon("alert"),
    h("p", explained(error)),
    button(t("retry"), {}, retry),
  );
}

/**
 * An element that shows `draw(await load(signal))`. Its `reload` does so again, and leaves what is shown in place
 * meanwhile. An answer that a newer request has overtaken is dropped, and one that brings nothing new is not drawn.
 */
export function loaded(signal, load, draw) {
  const element = h("div.loaded", { tabIndex: -1 }, loading());
  let asking, shown;
  element.reload = async () => {
    asking?.abort();
    asking = new AbortController();
    const ending = AbortSignal.any([signal, asking.signal]);
    element.ariaBusy = "true";
    const outcome = await load(ending).then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    if (ending.aborted) return;
    element.ariaBusy = null;
    if (!outcome.error && shown === JSON.stringify(outcome)) return;
    shown = JSON.stringify(outcome);
    const hadFocus = element.contains(document.activeElement);
    fill(element, outcome.error ? failure(outcome.error, element.reload) : draw(outcome.answer));
    if (hadFocus) element.focus({ preventScroll: true });
  };
  element.markAltered = () => (shown = undefined); // so that even the same answer is drawn again
  element.reload();
  return element;
}

/** As `loaded`, for what comes in pages. `draw` is given all the items so far. */
export function paged(signal, loadPage, draw) {
  let pages = [];
  let isExtending = false;
  const load = async (ending) => {
    const [kept, cursor] = isExtending ? [pages, pages.at(-1).next] : [[], null];
    return (pages = [...kept, await loadPage(cursor, ending)]);
  };
  const more = async () => {
    isExtending = true;
    const reloading = element.reload();
    isExtending = false;
    await reloading;
    element.querySelector(".more")?.focus({ preventScroll: true });
  };
  const element = loaded(signal, load, () => [
    draw(pages.flatMap((page) => page.items)),
    pages.at(-1).next && button(t("more"), { kind: "more" }, more),
  ]);
  return element;
}
