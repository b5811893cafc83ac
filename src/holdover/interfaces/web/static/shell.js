// The frame around every view, and the choice of view by the address.

import { api } from "./core/api.js";
import { button, fill, h } from "./core/dom.js";
import { icon } from "./core/icons.js";
import { keepUp, outline, whenPulsing } from "./core/live.js";
import { holdToken } from "./core/token.js";
import { number, t } from "./core/words.js";
import { failure } from "./parts/states.js";
import { brand, switches } from "./parts/switches.js";
import memories from "./views/memories.js";

const SECTIONS = ["memories", "review", "why", "sessions", "health"];
// Each other view is fetched when it is first wanted.
const VIEWS = {
  memories: async () => ({ default: memories }),
  memory: () => import("./views/memory.js"),
  review: () => import("./views/review.js"),
  why: () => import("./views/why.js"),
  sessions: () => import("./views/sessions.js"),
  session: () => import("./views/session.js"),
  health: () => import("./views/health.js"),
};
const SECTION_OF = { memory: "memories", session: "sessions" };

export function showShell(root, signal) {
  const main = h("main", { tabIndex: -1 });
  const badge = h("span.badge");
  const offline = h("div.offline", { role: "alert" });
  const links = SECTIONS.map((name) =>
    h("a", { href: `#/${name}` }, icon(name), h("span", t(`nav.${name}`)), name === "review" && badge),
  );
  const signOut = button(t("signOut"), { icon: "leave", quiet: true }, async () => {
    await api("POST", "/sign-out").catch(() => {}); // if the server is gone, the token still ends within a day
    holdToken(null, { everywhere: true });
    location.replace("/");
  });
  fill(
    root,
    h("button.skip", { onclick: () => main.focus() }, t("skip")),
    h(
      "header.side",
      brand(),
      h("nav", { "aria-label": t("nav") }, links),
      h("div.account", h("span.user", { title: outline.user }, outline.user), switches(), signOut),
    ),
    h("div.stage", offline, main),
  );

  let viewing = new AbortController();
  async function route() {
    if (location.hash.startsWith("#code=")) return;
    viewing.abort();
    viewing = new AbortController();
    const ending = AbortSignal.any([signal, viewing.signal]);
    const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
    const name = Object.hasOwn(VIEWS, path) ? path : "memories";
    const section = SECTION_OF[name] ?? name;
    links.forEach((link, place) => (link.ariaCurrent = SECTIONS[place] === section ? "page" : null));
    document.title = `${t(`nav.${section}`)} · Holdover`;
    const view = await VIEWS[name]().catch(() => null);
    if (ending.aborted) return;
    const given = { parameters: new URLSearchParams(query), signal: ending, main };
    fill(main, view ? view.default(given) : failure({ code: "offline" }, () => location.reload()));
    scrollTo(0, 0);
    (main.querySelector("[data-first]") ?? main.querySelector("h1") ?? main).focus({ preventScroll: true });
  }

  function showPulse(isReachable = true) {
    const { reviews } = outline.pulse;
    fill(badge, reviews > 0 && [h("span.unseen", t("nav.waiting")), number(reviews)]);
    const message = isReachable ? "" : t("error.offline");
    if (offline.textContent !== message) offline.textContent = message;
  }

  addEventListener("hashchange", route, { signal });
  whenPulsing(showPulse, signal);
  keepUp(signal);
  showPulse();
  route();
}
