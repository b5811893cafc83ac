// Review: one question at a time, each answered with one key.

import { address, button, h, heading, shortcuts } from "../core/dom.js";
import { catchUp, whenChanged } from "../core/live.js";
import { named, t } from "../core/words.js";
import { differences } from "../parts/differences.js";
import { marksOf } from "../parts/memory.js";
import { announce, attempt } from "../parts/notices.js";
import { isSpotCheck, Queue } from "../parts/queue.js";
import { empty, loaded } from "../parts/states.js";

// By the kind of question: the strings of its answers to Y and to N, and any third way.
const ANSWERS = {
  conflict: ["replace", "keepBoth", { key: "m", word: "merge", relation: "duplicate" }],
  duplicate: ["merge", "keepBoth", { key: "r", word: "replace", relation: "conflict" }],
  tag: ["approve", "reject"],
  finished: ["close", "leaveOpen"],
  model_done: ["close", "leaveOpen"],
  model_revise: ["allow", "refuse"],
  model_forget: ["allow", "refuse"],
};
const USUAL_ANSWERS = ["keep", "forget"];

const asked = (review) => t(`question.${review.kind}`, { tag: review.tag });

function sides(review, memories) {
  const isPair = memories.length === 2 && !review.tag;
  const texts = isPair ? differences(memories[0].content, memories[1].content) : memories.map((each) => each.content);
  const side = (memory, place) =>
    h(
      "div.sheet",
      isPair && h("h3", t(place ? "review.newer" : "review.older")),
      h("p.words.large", { dir: "auto" }, texts[place]),
      marksOf(memory, h("a", { href: address("memory", { id: memory.id }) }, t("review.open"))),
    );
  return h(isPair ? "div.sheets.pair" : "div.sheets", memories.map(side));
}

function choices(review, memories, answer) {
  const [yes, no, third] = ANSWERS[review.kind] ?? USUAL_ANSWERS;
  // To say no to a pair drops the newer one if that was only waiting to come in.
  const refusal = no === "keepBoth" && memories.at(-1).status === "pending" ? "keepOlder" : no;
  return [
    button(t(`answer.${yes}`), { key: "y", kind: "primary" }, () => answer(review, true)),
    button(t(`answer.${refusal}`), { key: "n" }, () => answer(review, false)),
    third && button(t(`answer.${third.word}`), { key: third.key }, () => answer(review, true, third.relation)),
  ];
}

function progress(queue) {
  const [done, left] = [queue.answers.length, queue.questions.length];
  return h(
    "div.progress",
    h("span", t(queue.hasMore ? "review.placeOfMore" : "review.place", { place: queue.place + 1, n: left })),
    h("progress", { value: done, max: done + left, "aria-label": t("review.answered", { n: done }) }),
    h("span", t("review.answered", { n: done })),
  );
}

// It outlasts the view, so that looking a memory up loses neither the place nor what can be undone.
let queue = new Queue();

export default function review({ signal, main }) {
  if (!queue.current) queue = Object.assign(new Queue(), { answers: queue.answers });
  let isBusy = false;
  let refresh = (ending) => queue.refresh(ending);

  /** Keys that are pressed meanwhile are ignored: they would answer a question that has not been seen. */
  async function then(write) {
    if (isBusy) return;
    isBusy = true;
    await write();
    await content.reload();
    isBusy = false;
  }

  const change = (write, stayOn = () => undefined) =>
    then(async () => {
      await attempt(write);
      await catchUp();
      refresh = (ending) => queue.refresh(ending, stayOn());
    });
  const answer = (...given) => change(() => queue.answer(...given));
  const step = (by) => then(() => queue.step(by));
  function undo() {
    let reopened;
    return change(
      async () => (reopened = await queue.undo()),
      () => reopened,
    );
  }

  async function load(ending) {
    await refresh?.(ending);
    refresh = null;
    const memories = await queue.memories(ending);
    return { review: queue.current, memories, counts: [queue.place, queue.questions.length, queue.answers.length] };
  }

  function draw({ review, memories }) {
    const undoing = queue.answers.length > 0 && button(t("undo"), { key: "u", kind: "plain" }, undo);
    announce(review ? `${asked(review)} ${memories.map((each) => each.content).join(" / ")}` : t("review.none"));
    if (!review) return h("div.card", empty("review.none", "done", undoing));
    return [
      progress(queue),
      h(
        "div.card.padded.question",
        h("p.kind", named("kind", review.kind), isSpotCheck(review) && ` · ${t("review.spotCheck")}`),
        h("h2", asked(review)),
        sides(review, memories),
        h(
          "div.answers",
          h("div.buttons.start", choices(review, memories, answer)),
          h(
            "div.buttons",
            undoing,
            button(t("review.previous"), { key: "k", kind: "plain" }, () => step(-1)),
            button(t("review.skip"), { key: "j", kind: "plain" }, () => step(1)),
          ),
        ),
      ),
    ];
  }

  const content = loaded(signal, load, draw);
  const press = (key) => (event) => event.repeat || content.querySelector(`[aria-keyshortcuts=${key}]`)?.click();
  const keys = Object.fromEntries([..."ynmrujk"].map((key) => [key, press(key)]));
  shortcuts(main, signal, { ...keys, arrowright: keys.j, arrowleft: keys.k });
  whenChanged(() => {
    if (isBusy) return;
    refresh = (ending) => queue.refresh(ending);
    content.reload();
  }, signal);
  return [heading(t("nav.review"), t("review.lead")), content];
}
