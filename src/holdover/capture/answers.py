"""Answers a review so that the answer can be taken back, by noting what differs before and after it."""

from datetime import datetime
from typing import Any

from holdover.capture.review import find_review, resolve
from holdover.capture.tags import terms_of
from holdover.errors import InputError, NotFoundError
from holdover.memory import Memory, PairKind, Review
from holdover.store.answers import Answers
from holdover.store.searchable import Encoded
from holdover.store.tidyings import Tidyings
from holdover.workspace import Workspace

Undo = dict[str, Any]

# If any of these has changed since the answer, that change must stand.
_FIELDS = (
    "status", "reason", "replaced_by", "project", "tags", "importance", "confidence", "sensitive", "unconfirmed",
    "said_at", "updated_at", "expires_at",
)  # fmt: skip
_COUNTS = ("shown_count", "used_count")  # these go on rising meanwhile


def answer(space: Workspace, review_id: str, accept: bool, relation: PairKind | None) -> str:
    """Returns the id by which `take_back` knows the answer."""
    store, answers = space.store, space.store.table(Answers)
    with store.writing():
        review = find_review(space, review_id.strip().lower())
        before, tag = _at_stake(space, review), _tag_as_it_is(space, review.tag)
        sources = {each: set(store.memories.sources(each)) for each in review.memory_ids}
        unchecked = [each for each in review.memory_ids if not store.reviews.is_checked(each)]
        asked, change = {each.id: each for each in store.reviews.all()}, answers.last_change()

        resolve(space, review.id, accept, relation)

        changed = [each for key in answers.changed_since(change) for each in store.memories.by_ids([key])]
        wordings = [each for each in changed if each.id not in before and each.reason == "reworded"]
        still_asked = {each.id for each in store.reviews.all()}
        undo = {
            "about": review.memory_ids,
            "memories": {each.id: _difference(before.get(each.id), each) for each in changed if each not in wordings},
            "wordings": {each.replaced_by: each.id for each in wordings},
            "sources": {each: sorted(set(store.memories.sources(each)) - had) for each, had in sources.items()},
            "unchecked": unchecked,
            "closed": [_noted(each) for each in asked.values() if each.id not in still_asked],
            "opened": sorted(still_asked - asked.keys()),
            "tag": tag,
        }
        return answers.add(review, undo)


def take_back(space: Workspace, answer_id: str) -> None:
    store, answers = space.store, space.store.table(Answers)
    with store.writing():
        if not (undo := answers.take(answer_id)):
            raise NotFoundError("That answer cannot be undone: it already has been, or it is more than a day old.")
        for memory_id, difference in undo["memories"].items():
            _put_back(space, memory_id, difference, undo["wordings"].get(memory_id))
        for memory_id, turn_keys in undo["sources"].items():
            store.table(Tidyings).remove_sources(memory_id, turn_keys)
        for memory_id in undo["unchecked"]:
            answers.uncheck(memory_id)
        _ask_again(space, undo)
        store.audit.record("undo answer", undo["about"])


def _at_stake(space: Workspace, review: Review) -> dict[str, Memory]:
    memories = space.store.memories
    if review.tag:
        ids = [*(each for each, _ in space.store.tags.waiting()[review.tag]), *memories.tagged(review.tag)]
        return {each.id: each for key in ids for each in memories.by_ids([key])}
    return {link.id: link for each in memories.by_ids(review.memory_ids) for link in memories.chain(each)}


def _tag_as_it_is(space: Workspace, name: str | None) -> tuple[str, str | None, list[tuple[str, float]]] | None:
    if not name:
        return None
    tags = space.store.tags
    return name, tags.meanings().get(name), [(each, at.timestamp()) for each, at in tags.waiting()[name]]


def _noted(review: Review) -> tuple[str, str, list[str], float]:
    return review.id, review.kind, review.memory_ids, review.created_at.timestamp()


def _difference(before: Memory | None, after: Memory) -> Undo:
    if before is None:  # a rival that the accepted memory turned out to have, and that it only retired
        before = after._replace(replaced_by=None)
        before = before._replace(status="active", reason=None) if after.reason == "replaced" else before
    return {
        "before": _plain(before, (*_FIELDS, "last_used_at")),
        "after": _plain(after, (*_FIELDS, "last_used_at")),
        "added": {name: getattr(after, name) - getattr(before, name) for name in _COUNTS},
    }


def _put_back(space: Workspace, memory_id: str, difference: Undo, wording_id: str | None) -> None:
    store = space.store
    found = store.memories.by_ids(wanted := [memory_id, *filter(None, [wording_id])])
    if len(found) < len(wanted) or _plain(found[0], _FIELDS) != {name: difference["after"][name] for name in _FIELDS}:
        raise InputError(f"{memory_id[:8]} has been changed since that answer, so the answer stands.")
    memory, changes, encoded = found[0], dict(difference["before"]), None
    if _plain(memory, ["last_used_at"])["last_used_at"] != difference["after"]["last_used_at"]:
        del changes["last_used_at"]
    changes |= {name: getattr(memory, name) - added for name, added in difference["added"].items()}
    if wording_id:  # its old words get a vector again at the next search
        changes["content"], encoded = found[1].content, Encoded(b"")
        store.table(Answers).drop_wording(wording_id)
    if changes["reason"] != "reworded":
        terms = terms_of(memory._replace(content=found[-1].content, tags=changes["tags"]))
        encoded = encoded and encoded._replace(terms=terms)
        changes["terms"] = terms
    store.memories.update(memory_id, encoded, **changes)


def _ask_again(space: Workspace, undo: Undo) -> None:
    store, answers = space.store, space.store.table(Answers)
    for review_id in undo["opened"]:
        store.reviews.close(review_id)
    for review_id, kind, memory_ids, created_at in undo["closed"]:
        if len([each for each in store.memories.by_ids(memory_ids) if each.status != "superseded"]) == len(memory_ids):
            answers.reopen(review_id, kind, memory_ids, created_at)
    if undo["tag"]:
        answers.reopen_tag(*undo["tag"])


def _plain(memory: Memory, names: tuple[str, ...] | list[str]) -> Undo:
    values = {name: getattr(memory, name) for name in names}
    return {name: value.timestamp() if isinstance(value, datetime) else value for name, value in values.items()}
