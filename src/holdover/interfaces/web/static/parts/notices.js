// Tells the person what happened, and asks before what cannot be undone.

import { button, fill, h } from "../core/dom.js";
import { t } from "../core/words.js";
import { explained } from "./states.js";

const SHOWN_MILLISECONDS = 8000;
const tray = document.getElementById("toast");
let timer;

/** For a screen reader only. */
export function announce(text) {
  document.getElementById("spoken").textContent = text;
}

function dismiss() {
  if (tray.contains(document.activeElement)) document.querySelector("main")?.focus({ preventScroll: true });
  fill(tray);
}

/** A failure stays until it is dismissed, and any other for as long as it is pointed at. */
export function toast(message, { undo, isFailure } = {}) {
  clearTimeout(timer);
  const takeBack = () => (dismiss(), attempt(undo));
  fill(
    tray,
    h(
      isFailure ? "div.toast.failed" : "div.toast",
      h("span", message),
      undo && button(t("undo"), { kind: "undo" }, takeBack),
      button(t("dismiss"), { icon: "close", quiet: true }, dismiss),
    ),
  );
  const expire = () => (tray.matches(":hover, :focus-within") ? (timer = setTimeout(expire, 1000)) : dismiss());
  if (!isFailure) timer = setTimeout(expire, SHOWN_MILLISECONDS);
}

export const undoLast = () => tray.querySelector(".undo")?.click();

/** Resolves to whether `write` succeeded. If not, the person is told why. */
export async function attempt(write) {
  try {
    await write();
    return true;
  } catch (error) {
    toast(explained(error), { isFailure: true });
    return false;
  }
}

/** Resolves to whether the person agreed. The focus starts on Cancel, unless there is a field to fill. */
export function ask(title, verb, ...content) {
  const { promise, resolve } = Promise.withResolvers();
  const isDestructive = !content.some((part) => part.querySelector("input"));
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => (dialog.remove(), resolve(dialog.returnValue === "yes")) },
    h(
      "form",
      { onsubmit: (event) => (event.preventDefault(), dialog.close("yes")) },
      h("h2", title),
      content,
      h(
        "div.buttons",
        button(t("cancel"), { autofocus: isDestructive }, () => dialog.close()),
        h(isDestructive ? "button.danger" : "button.primary", verb),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}
