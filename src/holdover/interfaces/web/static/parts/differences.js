// Marks the words in which two texts differ.

import { h } from "../core/dom.js";

const MOST_PAIRS = 4_000_000; // of words. Past this, the texts are shown unmarked
const segmenter = new Intl.Segmenter("zh", { granularity: "word" }); // which also splits at spaces

const wordsOf = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);

/** For each side, the places of its words that are in the longest common subsequence. */
function common(left, right) {
  const longest = Array.from({ length: left.length + 1 }, () => new Uint16Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      longest[i][j] = left[i] === right[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const places = [new Set(), new Set()];
  for (let i = 0, j = 0; i < left.length && j < right.length;) {
    if (left[i] === right[j]) (places[0].add(i++), places[1].add(j++));
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return places;
}

/** A space goes with the words on each side of it, so that a phrase is marked as one. */
function marked(words, shared, tag) {
  const isOwn = (place) => Boolean(words[place]?.trim()) && !shared.has(place);
  const runs = [];
  words.forEach((word, place) => {
    const differs = word.trim() ? isOwn(place) : isOwn(place - 1) && isOwn(place + 1);
    if (runs.at(-1)?.differs === differs) runs.at(-1).text += word;
    else runs.push({ differs, text: word });
  });
  return runs.map(({ differs, text }) => (differs ? h(tag, text) : text));
}

export function differences(older, newer) {
  const [left, right] = [wordsOf(older), wordsOf(newer)];
  if (left.length * right.length > MOST_PAIRS) return [older, newer];
  const [inLeft, inRight] = common(...[left, right].map((words) => words.map((word) => word.toLowerCase())));
  return [marked(left, inLeft, "del"), marked(right, inRight, "ins")];
}
