"""Carries out the person's answer to a question."""

from typing import get_args

from holdover.capture import edit, lifecycle, tags
from holdover.capture.merge import merge_stored
from holdover.capture.questions import open_questions
from holdover.errors import InputError, NotFoundError
from holdover.memory import Memory, PairKind, Review
from holdover.workspace import Workspace

_CONFIRMED = 0.95


def resolve(space: Workspace, review_id: str, accept: bool, relation: PairKind | None) -> None:
    """`relation` puts a question about two memories the other way, before it is answered."""
    store = space.store
    # No model: this is one transaction. Whatever lacks a vector gets one at the next search.
    space = space._replace(model="none")
    with store.writing():
        review = find_review(space, review_id.strip().lower())
        if relation and review.kind not in get_args(PairKind):
            raise InputError(f"Review {review.id} is not about a possible duplicate or conflict.")
        review = review._replace(kind=relation or review.kind)
        memories = store.memories.by_ids(review.memory_ids)
        store.reviews.close(review.id)
        store.audit.record("accept" if accept else "reject", review.memory_ids)
        if review.tag:
            (tags.approve if accept else tags.reject)(space, review.tag)
            return
        for memory in memories:  # no language model second-guesses the person
            store.unjudged.take(memory.id)
            store.reviews.mark_checked(memory.id)
        if accept:
            _accept(space, review, memories[0], memories[-1])
        elif review.kind in ("sensitive", "stale", "recent") or memories[-1].status == "pending":
            lifecycle.retire(space, memories[-1], "forgotten")


def find_review(space: Workspace, review_id: str) -> Review:
    """A spot check stays answerable after the list has moved on. All three kinds of it are answered alike."""
    for memory in space.store.memories.by_ids([review_id]):
        if memory.status == "active":
            return Review(memory.id, "recent", [memory.id], memory.created_at)
    if review := next((review for review in open_questions(space) if review.id == review_id), None):
        return review
    raise NotFoundError(f"No open review has the id {review_id[:40]!r}.")


def _accept(space: Workspace, review: Review, older: Memory, newer: Memory) -> None:
    if review.kind in get_args(PairKind) and older.project != newer.project:
        # One of them held everywhere, so what is left of the two must as well.
        older, newer = (space.store.memories.update(each.id, project=None) for each in (older, newer))
    if review.kind == "model_forget":
        lifecycle.forget(space, older.id)
    elif review.kind in ("model_done", "finished"):
        lifecycle.finish(space, older.id)
    elif review.kind == "duplicate":
        merge_stored(space, older, newer)
    else:
        newer = edit.restore(space, newer.id)
        space.store.memories.update(newer.id, unconfirmed=False, confidence=max(newer.confidence, _CONFIRMED))
        if review.kind == "stale":  # as good as said again
            space.store.memories.update(newer.id, said_at=space.store.now())
        if older.id != newer.id:
            lifecycle.retire(space, older, "replaced", by=newer)
