// The review queue: the open questions and then the spot checks, where the person is in it, and what can be undone.

import { api, memoryPath } from "../core/api.js";

const MOST_LOADED = 500;
const SPOT_CHECKS = ["borderline", "recent", "sample"];

export const isSpotCheck = (review) => SPOT_CHECKS.includes(review.kind);

export class Queue {
  questions = [];
  answers = [];
  place = 0;
  hasMore = false;
  #spotChecks = null; // taken once: the server would offer another for each that is answered

  get current() {
    return this.questions[this.place];
  }

  /** An answer may close other questions too. It stays on the question `id` if that is still open. */
  async refresh(signal, id = this.current?.id) {
    const query = { limit: MOST_LOADED, spot_checks: !this.#spotChecks };
    const { items, next } = await api("GET", "/reviews", { query, signal });
    const rank = (review) => SPOT_CHECKS.indexOf(review.kind);
    this.#spotChecks ??= items.filter(isSpotCheck).sort((one, other) => rank(one) - rank(other));
    const answered = new Set(this.answers.map(({ review }) => review.id));
    this.questions = [
      ...items.filter((review) => !isSpotCheck(review)),
      ...this.#spotChecks.filter((review) => !answered.has(review.id)),
    ];
    this.hasMore = Boolean(next);
    const place = this.questions.findIndex((review) => review.id === id);
    this.place = place >= 0 ? place : this.place < this.questions.length ? this.place : 0;
  }

  /** Those of the current question. A spot check whose memory has meanwhile been put away is dropped. */
  async memories(signal) {
    while (this.current) {
      const review = this.current;
      const gone = (error) => (error.status === 404 ? null : Promise.reject(error));
      const memories = await Promise.all(
        review.memory_ids.map((id) => api("GET", memoryPath(id), { signal }).catch(gone)),
      );
      if (isSpotCheck(review) ? memories[0]?.status === "active" : memories.every(Boolean)) return memories;
      this.questions = this.questions.filter((each) => each !== review);
      this.step(0);
    }
    return [];
  }

  step(by) {
    this.place = (this.place + by + this.questions.length) % this.questions.length || 0;
  }

  async answer(review, accept, relation) {
    const { id } = await api("POST", "/answers", { body: { review: review.id, accept, relation } });
    this.answers.push({ id, review });
  }

  /** Resolves to the id of the question, which is open again. One that the server refuses is not offered twice. */
  async undo() {
    const last = this.answers.at(-1);
    try {
      await api("DELETE", `/answers/${last.id}`);
    } catch (error) {
      if (error.status === 404 || error.status === 422) this.answers.pop();
      throw error;
    }
    const { review } = this.answers.pop();
    if (isSpotCheck(review) && !this.#spotChecks.some(({ id }) => id === review.id)) this.#spotChecks.push(review);
    return review.id;
  }
}
