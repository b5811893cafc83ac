// What can be done to a memory, or to many at once.

import { api, memoryPath } from "../core/api.js";
import { h } from "../core/dom.js";
import { catchUp, outline } from "../core/live.js";
import { t } from "../core/words.js";
import { PINNED } from "./memory.js";
import { ask, toast } from "./notices.js";
import { explained } from "./states.js";

const USUAL_IMPORTANCE = 3;
const QUOTED = 3;
const beforePinning = new Map();

const post = (verb) => (memory) => api("POST", memoryPath(memory.id, `/${verb}`));
const weigh = (memory, importance) => api("PATCH", memoryPath(memory.id), { body: { importance } });
const isActive = (memory) => memory.status === "active";
const isOwn = (memory) => !memory.author || memory.author === outline.user;

export const isEditable = (memory) => isOwn(memory) && memory.origin !== "summary" && memory.status !== "superseded";

const ACTIONS = {
  done: { applies: (memory) => isActive(memory) && memory.type === "todo", run: post("done"), undo: post("restore") },
  pin: {
    applies: (memory) => isActive(memory) && isEditable(memory) && memory.importance < PINNED,
    run: (memory) => (beforePinning.set(memory.id, memory.importance), weigh(memory, PINNED)),
    undo: (memory) => weigh(memory, memory.importance),
  },
  unpin: {
    applies: (memory) => isActive(memory) && isEditable(memory) && memory.importance === PINNED,
    run: (memory) => weigh(memory, beforePinning.get(memory.id) ?? USUAL_IMPORTANCE),
    undo: (memory) => weigh(memory, PINNED),
  },
  forget: { applies: isActive, run: post("forget"), undo: post("restore") },
  restore: { applies: (memory) => !isActive(memory), run: post("restore") },
  erase: { applies: () => true, run: (memory) => api("DELETE", memoryPath(memory.id)) },
};

const chosen = (name, memories) => memories.filter((memory) => isOwn(memory) && ACTIONS[name].applies(memory));

/** The names of those that apply to at least one of the memories. */
export const actionsFor = (memories) => Object.keys(ACTIONS).filter((name) => chosen(name, memories).length);

function confirmErasing(memories) {
  return ask(
    t("erase.ask", { n: memories.length }),
    t("action.erase"),
    h(
      "ul.quoted",
      memories.slice(0, QUOTED).map((memory) => h("li", memory.content)),
      memories.length > QUOTED && h("li", "…"),
    ),
    h("p", t("erase.warning")),
  );
}

/** One at a time, and it stops at the first failure. */
async function each(memories, write) {
  const finished = [];
  for (const memory of memories) {
    if (memories.length > 1) toast(t("progress", { done: finished.length, all: memories.length }));
    try {
      await write(memory);
    } catch (error) {
      if (error.status !== 404) return { finished, error }; // erasing one also erases its earlier wordings
    }
    finished.push(memory);
  }
  return { finished };
}

function report({ finished, error }, key, undo) {
  const outcome = t(key, { n: finished.length });
  if (error) toast([finished.length > 0 && `${outcome} `, explained(error)], { isFailure: true });
  else toast(outcome, { undo: undo && (async () => (report(await each(finished, undo), "undone"), catchUp())) });
}

/** Resolves to whether anything was done. `before` runs ahead of the page's catching up with it. */
export async function act(name, memories, before = () => {}) {
  const { run, undo } = ACTIONS[name];
  const applicable = chosen(name, memories);
  if (name === "erase" && !(await confirmErasing(applicable))) return false;
  if (name === "erase") toast(t("erase.working"));
  const outcome = await each(applicable, run);
  report(outcome, `action.${name}.past`, undo);
  if (outcome.finished.length) await before();
  await catchUp();
  return outcome.finished.length > 0;
}
