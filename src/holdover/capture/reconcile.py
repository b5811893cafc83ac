"""Fits a statement in with what is known: merges it, lets it supersede, or asks the person."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from holdover.capture import describe
from holdover.capture.extract import type_of
from holdover.capture.judge import Verdict, covers, judge
from holdover.capture.lifecycle import retire
from holdover.memory import Memory, MemoryType, Origin, Scope
from holdover.store.searchable import Encoded
from holdover.text.terms import terms
from holdover.text.vocabulary import tags_in, topics_in
from holdover.workspace import Workspace

_MOST_CONFIDENT = 0.99
_RESTATING_CLOSES = 0.25  # the share of the remaining doubt
_CLEARLY_LESS_TRUSTED = 0.25


class Draft(NamedTuple):
    """A memory that is ready to store. Making one may call the model, so it is done before any transaction."""

    memory: Memory
    encoded: Encoded


class Related(NamedTuple):
    same: list[Memory]
    conflicting: list[Memory]
    doubtful: list[Memory]


def draft(
    space: Workspace,
    content: str,
    origin: Origin,
    at: datetime,
    *,
    type: MemoryType | None = None,
    tags: list[str] | None = None,
    importance: int | None = None,
    confidence: float | None = None,
    scope: Scope | None = None,
) -> Draft:
    """What is not given is read from the words."""
    type = type or type_of(content)
    sensitive = describe.is_sensitive(content)
    at = min(at, space.store.now())  # a statement from the future could never be corrected
    memory = Memory(
        id=new_id(),
        type=type,
        content=content,
        tags=tags_in(content) if tags is None else tags,
        project=None if (scope == "global" if scope else describe.is_global(content)) else space.project,
        status="active",
        importance=importance or describe.importance_of(content, type),
        confidence=confidence or space.settings.confidence,
        origin=origin,
        created_at=at,
        updated_at=at,
        said_at=at,
        expires_at=expiry(space, importance, at),
        sensitive=sensitive,
        unconfirmed=sensitive,
    )
    return Draft(memory, encode(space, memory))


def new_id() -> str:
    return os.urandom(8).hex()


def expiry(space: Workspace, importance: int | None, at: datetime) -> datetime | None:
    return at + timedelta(space.settings.temporary_days) if importance == 1 else None


def encode(space: Workspace, memory: Memory) -> Encoded:
    return space.encode([memory.content], [topics_in(memory.content) | set(memory.tags)])[0]


@contextmanager
def reconciling(space: Workspace) -> Iterator[None]:
    """A write transaction. The index is loaded first, so that other writers do not wait for that."""
    space.store.memory_index.catch_up()
    with space.store.writing():
        yield


def reconcile(space: Workspace, new: Draft) -> Memory:
    """Returns the memory that now holds the statement. Call it inside `reconciling`."""
    store, memory = space.store, new.memory
    related = find_related(space, new)
    # Words that were said before a memory was put away do not bring it back.
    put_away = (old for old in related.same if old.status == "archived" and memory.said_at <= old.updated_at)
    if memory.origin != "person" and (old := next(put_away, None)):
        return old
    if twin := _twin(memory, related):
        memory = _merge(space, twin, new)
    else:
        store.memories.add(*new)
        store.audit.record("capture" if memory.origin == "capture" else "remember", [memory.id])
    if memory.unconfirmed:
        store.reviews.add("sensitive", memory.id)
    if memory.project == new.memory.project:
        settle(space, memory, related)
    return store.memories.get(memory.id)


def find_related(space: Workspace, new: Draft) -> Related:
    """Similarity only nominates: "port 8080" is closer to "port 8081" than to any paraphrase of itself."""
    memory = new.memory
    projects = {memory.project or "", ""}
    ids = space.store.memory_index.nearest(new.encoded, projects, ("active", "archived"), space.settings.candidates)
    related = Related([], [], [])
    for other in space.store.memories.by_ids(ids):
        if other.id == memory.id or (other.type == "todo") != (memory.type == "todo"):
            continue
        older, newer = _in_order(other, memory)
        verdict = judge(older.content, newer.content)
        if verdict is Verdict.SAME:
            # A project's statement may repeat a global one, but must not add to it.
            if other.project == memory.project or covers(other.content, memory.content):
                related.same.append(other)
        elif verdict is not Verdict.DIFFERENT and _can_clash(other, memory):
            (related.conflicting if verdict is Verdict.CONFLICT else related.doubtful).append(other)
    return related


def settle(space: Workspace, memory: Memory, related: Related) -> None:
    """Of two that conflict, the one said later stands, in whatever order they arrive."""
    store = space.store
    if later := [other for other in related.conflicting if other.said_at > memory.said_at]:
        retire(space, memory, "replaced", by=min(later, key=lambda other: other.said_at))
        return
    for other in related.conflicting:
        if other.confidence - memory.confidence > _CLEARLY_LESS_TRUSTED:
            store.memories.update(memory.id, status="pending")
            store.reviews.add("conflict", other.id, memory.id)
        else:
            retire(space, other, "replaced", by=memory)
    for other in related.doubtful[:1]:  # one question for a statement, or no one would finish the queue
        store.reviews.add("conflict", *(each.id for each in _in_order(other, memory)))


def _twin(memory: Memory, related: Related) -> Memory | None:
    """A global twin will not do when the statement has work of its own to do in its project."""
    twins = sorted(
        (old for old in related.same if old.status == "active"), key=lambda old: old.project != memory.project
    )
    for twin in twins:
        if twin.project == memory.project or not (related.conflicting or memory.importance > twin.importance):
            return twin
    return None


def _merge(space: Workspace, twin: Memory, new: Draft) -> Memory:
    said = new.memory
    is_fuller = twin.project == said.project and _is_fuller(said.content, twin.content)
    confidence = max(twin.confidence, said.confidence)
    if said.origin != "model" and said.said_at != twin.said_at:
        confidence = min(_MOST_CONFIDENT, confidence + (1 - confidence) * _RESTATING_CLOSES)
    merged = twin._replace(
        content=said.content if is_fuller else twin.content,
        tags=list(dict.fromkeys(twin.tags + said.tags)),
        importance=max(twin.importance, said.importance),
        said_at=max(twin.said_at, said.said_at),
    )
    encoded = None
    if is_fuller or merged.tags != twin.tags:
        encoded = encode(space._replace(model="none"), merged)  # the model is never called inside a transaction
        if merged.content == said.content:
            encoded = new.encoded._replace(terms=encoded.terms)
    space.store.audit.record("merge", [twin.id])
    return space.store.memories.update(
        twin.id,
        encoded,
        content=merged.content,
        tags=merged.tags,
        importance=merged.importance,
        confidence=round(confidence, 4),
        said_at=merged.said_at,
        expires_at=expiry(space, merged.importance, merged.said_at),
        sensitive=twin.sensitive or said.sensitive,
        unconfirmed=twin.unconfirmed or (said.sensitive and not twin.sensitive),
    )


def _is_fuller(new: str, old: str) -> bool:
    """It claims more, or claims the same with more of the small words, such as "only", that claims leave out."""
    return covers(new, old) and (not covers(old, new) or set(terms(new)) > set(terms(old)))


def _can_clash(other: Memory, memory: Memory) -> bool:
    """A project's choice outranks a global one without replacing it, and todos simply add up."""
    return other.status == "active" and other.project == memory.project and memory.type != "todo"


def _in_order(known: Memory, arriving: Memory) -> tuple[Memory, Memory]:
    return (arriving, known) if known.said_at > arriving.said_at else (known, arriving)
