"""Deliberate changes to a memory: stating, revising and restoring."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from holdover import teams
from holdover.capture import describe, intake
from holdover.capture import tags as whitelist
from holdover.capture.drafts import Draft, draft, encode, expiry
from holdover.capture.lifecycle import retire
from holdover.capture.merge import keep_wording
from holdover.capture.reconcile import find_related, reconcile, reconciling, settle
from holdover.capture.summaries import require_statement
from holdover.errors import InputError
from holdover.memory import Memory, MemoryType, Origin, Scope, one_of
from holdover.workspace import Workspace


def checked(
    space: Workspace,
    *,
    content: str | None = None,
    type: str | None = None,
    tags: Iterable[str] | None = None,
    importance: int | None = None,
    confidence: float | None = None,
    scope: str | None = None,
) -> dict[str, Any]:
    """The fields that were given, as they may be stored."""
    fields = {
        "content": None if content is None else intake.statement(content, space.settings),
        "type": None if type is None else one_of(type, MemoryType, "The type"),
        "tags": None if tags is None else intake.tags(tags),
        "importance": None if importance is None else intake.importance(importance),
        "confidence": None if confidence is None else intake.confidence(confidence),
        "scope": None if scope is None else one_of(scope, Scope, "The scope"),
    }
    return {name: value for name, value in fields.items() if value is not None}


def new_draft(space: Workspace, content: str, origin: Origin, at: datetime | str | None, **given: Any) -> Draft:
    said_at = space.store.now() if at is None else intake.moment(at)
    return draft(space, intake.statement(content, space.settings), origin, said_at, **checked(space, **given))


def remember(space: Workspace, new: Draft) -> Memory:
    with reconciling(space):
        return reconcile(space, new)


def revise(space: Workspace, memory_id: str, **given: Any) -> Memory:
    """The memory keeps its id, and its earlier wording joins its history."""
    store, changes = space.store, checked(space, **given)
    if not changes:
        raise InputError("Nothing to change: give content, type, tags, importance or scope.")
    old = require_statement(store.memories.get(memory_id))
    if old.status == "superseded":
        raise InputError(f"{old.short_id} has been replaced. Change the newer memory, or restore this one first.")
    if scope := changes.pop("scope", None):
        changes["project"] = None if scope == "global" else space.project or old.project
    if "importance" in changes:
        changes["expires_at"] = expiry(space, changes["importance"], store.now())
    if is_reworded := changes.get("content", old.content) != old.content:
        sensitive = describe.is_sensitive(changes["content"])
        changes |= {"said_at": store.now(), "sensitive": sensitive, "unconfirmed": old.unconfirmed and sensitive}
    waiting: list[str] = []
    if "tags" in changes:
        changes["tags"], waiting = whitelist.sort(space, changes["tags"], by_person=True)
    encoded = encode(space, old._replace(**changes))
    with reconciling(space):
        if is_reworded:
            keep_wording(space, store.memories.get(old.id))
        memory = store.memories.update(old.id, encoded, **changes)
        for name in waiting:
            store.tags.propose(name, memory.id)
        store.reviews.mark_checked(memory.id)
        store.sessions.show_again(memory.id)
        store.audit.record("revise", [memory.id])
        if memory.status == "active" and (is_reworded or scope):
            settle(space, memory, find_related(space, Draft(memory, encoded)))
        return store.memories.get(memory.id)


def restore(space: Workspace, memory_id: str) -> Memory:
    """It counts as said now, so whatever replaced it or contradicts it is retired in turn."""
    store = space.store
    memory = teams.own(space, memory_id)
    if memory.status == "active" and not memory.has_expired(store.now()):
        return memory
    if memory.origin == "summary":  # its sources are as they were, or it would be gone
        with store.writing():
            store.audit.record("restore", [memory.id])
            return store.memories.update(memory.id, status="active", reason=None)
    encoded = encode(space, memory)
    with reconciling(space):
        current = store.memories.current_of(store.memories.get(memory.id))
        store.reviews.close_about(memory.id)
        memory = store.memories.update(
            memory.id,
            encoded,
            status="active",
            reason=None,
            replaced_by=None,
            said_at=store.now(),
            expires_at=expiry(space, memory.importance, store.now()),
        )
        related = find_related(space, Draft(memory, encoded))
        twins = [twin for twin in related.same if twin.status == "active" and twin.content == memory.content]
        for rival in {each.id: each for each in [current, *related.conflicting, *twins]}.values():
            if rival.id == memory.id or rival.project != memory.project:
                continue
            if rival.status == "active":
                retire(space, rival, "replaced", by=memory)
            else:
                store.memories.update(rival.id, replaced_by=memory.id)  # stays as it is, and in the chain
        store.audit.record("restore", [memory.id])
        return store.memories.get(memory.id)


def settle_again(space: Workspace, memory_id: str) -> None:
    """For a memory that has arrived among others. Call it inside a transaction."""
    for memory in space.store.memories.by_ids([memory_id]):  # a summary is gone once a source has been settled
        if memory.status == "active" and memory.origin != "summary":
            settle(space, memory, find_related(space, Draft(memory, space.store.memories.encoded(memory.id))))
