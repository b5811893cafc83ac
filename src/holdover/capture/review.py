"""Carries out the person's answer to an open question."""

from holdover.capture import edit, lifecycle
from holdover.errors import NotFoundError
from holdover.memory import Memory, Review
from holdover.workspace import Workspace

_CONFIRMED = 0.95


def resolve(space: Workspace, review_id: str, accept: bool) -> None:
    store = space.store
    review = next((review for review in store.reviews.all() if review.id == review_id.strip().lower()), None)
    if review is None:
        raise NotFoundError(f"No open review has the id {review_id[:40]!r}.")
    memories = store.memories.by_ids(review.memory_ids)
    # No model: this is one transaction. Whatever lacks a vector gets one at the next search.
    space = space._replace(model="none")
    with store.writing():
        store.reviews.close(review.id)
        store.audit.record("accept" if accept else "reject", review.memory_ids)
        if accept:
            _accept(space, review, memories[0], memories[-1])
        elif review.kind == "sensitive" or memories[-1].status == "pending":
            lifecycle.retire(space, memories[-1], "forgotten")


def _accept(space: Workspace, review: Review, older: Memory, newer: Memory) -> None:
    if review.kind == "model_forget":
        lifecycle.forget(space, older.id)
    elif review.kind == "model_done":
        lifecycle.finish(space, older.id)
    else:
        newer = edit.restore(space, newer.id)
        space.store.memories.update(newer.id, unconfirmed=False, confidence=max(newer.confidence, _CONFIRMED))
        if older.id != newer.id:
            lifecycle.retire(space, older, "replaced", by=newer)
