// Keeps up with the store by asking for its change counter, so the server need not remember who is watching.

import { api } from "./api.js";

const PAUSE_MILLISECONDS = 2000;
const events = new EventTarget();

/** The user, the names of their projects and tags, and the last pulse. */
export const outline = {};

export function adoptOutline(fresh) {
  Object.assign(outline, fresh);
}

export function whenChanged(act, signal) {
  events.addEventListener("change", act, { signal });
}

/** `act` is told whether the server answered. */
export function whenPulsing(act, signal) {
  events.addEventListener("pulse", (event) => act(event.detail), { signal });
}

/** Also for just after a write of the page's own. */
export async function catchUp() {
  try {
    adoptOutline(await api("GET", "/outline"));
  } catch {
    return; // the next pulse tells of it
  }
  events.dispatchEvent(new CustomEvent("pulse", { detail: true }));
  events.dispatchEvent(new Event("change"));
}

async function takePulse(signal, wasReachable) {
  const pulse = await api("GET", "/pulse", { signal }).catch(() => null);
  if (signal.aborted) return false;
  if (pulse && (!wasReachable || JSON.stringify(pulse) !== JSON.stringify(outline.pulse))) await catchUp();
  events.dispatchEvent(new CustomEvent("pulse", { detail: Boolean(pulse) }));
  return Boolean(pulse);
}

export async function keepUp(signal) {
  for (let isReachable = true; !signal.aborted;) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    if (!document.hidden && !signal.aborted) isReachable = await takePulse(signal, isReachable);
  }
}
