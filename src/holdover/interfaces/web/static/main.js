// Starts the page: signs in if it can, and shows either the shell or the form that asks for a token.

import { api, whenRefused } from "./core/api.js";
import { adoptOutline, outline } from "./core/live.js";
import { applyPreferences, whenPreferencesChange } from "./core/preferences.js";
import { findToken, holdToken, token } from "./core/token.js";
import { showShell } from "./shell.js";
import { showSignIn } from "./views/sign-in.js";

let showing = new AbortController();
let redraw = () => {};

function show(draw) {
  redraw = () => {
    showing.abort();
    showing = new AbortController();
    draw(document.getElementById("app"), showing.signal);
  };
  redraw();
}

function askForToken(problem) {
  show((root) => showSignIn(root, problem, enter));
}

async function enter() {
  if (!token()) return askForToken();
  try {
    const fresh = await api("GET", "/outline");
    if (outline.user && outline.user !== fresh.user) return location.reload(); // the views remember what was typed
    adoptOutline(fresh);
  } catch (error) {
    return askForToken(error.status === 401 ? "signIn.refused" : error);
  }
  show(showShell);
}

/** The code leaves the address, and this entry of the history, before anything else is done. */
async function start() {
  const code = location.hash.match(/^#code=(.*)/)?.[1];
  if (code !== undefined) {
    history.replaceState(null, "", "/");
    try {
      holdToken((await api("POST", "/sign-in", { body: { code }, base: "" })).token);
    } catch (error) {
      if (!(await findToken())) return askForToken(error.status === 403 ? "signIn.spent" : error);
    }
  }
  await findToken();
  await enter();
}

applyPreferences();
whenPreferencesChange(() => redraw());
whenRefused(() => {
  holdToken(null);
  askForToken("signIn.refused");
});
addEventListener("hashchange", () => location.hash.startsWith("#code=") && start());
await start();
