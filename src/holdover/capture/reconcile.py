"""Fits a statement in with what is known: merges it, lets it supersede, or asks the person."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from holdover.capture import describe
from holdover.capture.claims import read
from holdover.capture.drafts import Draft
from holdover.capture.judge import Verdict, covers
from holdover.capture.lifecycle import retire
from holdover.capture.llm.batches import queue_judging
from holdover.capture.merge import merge_draft
from holdover.capture.weigh import Statement, verdicts
from holdover.memory import DORMANT, Memory, ReviewKind
from holdover.store.searchable import Filter
from holdover.workspace import Workspace

_CLEARLY_LESS_TRUSTED = 0.25
_SERIES = 4


class Related(NamedTuple):
    same: list[Memory]
    conflicting: list[Memory]
    doubtful: list[tuple[Verdict, Memory]]  # the likeliest first


@contextmanager
def reconciling(space: Workspace) -> Iterator[None]:
    """A write transaction. The index is loaded first, so that other writers do not wait for that."""
    space.store.memory_index.catch_up()
    with space.store.writing():
        yield


def reconcile(space: Workspace, new: Draft, related: Related | None = None) -> Memory:
    """Returns the memory that now holds the statement. Call it inside `reconciling`."""
    store, memory = space.store, new.memory
    related = related or find_related(space, new)
    # Words that were said before a memory was put away do not bring it back.
    put_away = (old for old in related.same if old.status == "archived" and memory.said_at < old.updated_at)
    if memory.origin != "person" and (old := next(put_away, None)):
        return old
    if twin := _twin(memory, related):
        memory = merge_draft(space, twin, new)
        related = related._replace(doubtful=related.doubtful if memory.content != twin.content else [])
    else:
        store.memories.add(memory, new.encoded)
        store.audit.record(memory.origin if memory.origin in ("capture", "import") else "remember", [memory.id])
        if memory.unconfirmed:
            store.reviews.add("sensitive", memory.id)
        if space.settings.has_llm and memory.origin != "import":
            queue_judging(space, memory.id, memory.source_session or "")
    for name in new.waiting_tags:
        store.tags.propose(name, memory.id)
    if memory.project == new.memory.project:
        settle(space, memory, related)
    return store.memories.get(memory.id)


def candidates(space: Workspace, new: Draft) -> list[Memory]:
    """Similarity only nominates: "port 8080" is closer to "port 8081" than to any paraphrase of itself."""
    memory = new.memory
    wanted = Filter((memory.project or space.project or "", ""), ("active", "archived"))
    ids = space.store.memory_index.nearest(new.encoded, wanted, space.settings.candidates)
    others = space.store.memories.by_ids(ids)
    return [other for other in others if other.id != memory.id and (other.type == "todo") == (memory.type == "todo")]


def vectors_to_judge(space: Workspace, new: Draft, others: list[Memory]) -> dict[str, bytes | None]:
    """By id. The judge knows only the built-in model's, and without them goes by words."""
    if space.settings.has_endpoint:
        return {}
    known = space.store.memories.vectors([other.id for other in others], new.encoded.embedder)
    return known | {new.memory.id: new.encoded.vector}


def find_related(space: Workspace, new: Draft, among: list[Memory] | None = None) -> Related:
    memory, others = new.memory, candidates(space, new) if among is None else among
    vectors = vectors_to_judge(space, new, others)
    pairs = [
        (Statement(older.content, vectors.get(older.id)), Statement(newer.content, vectors.get(newer.id)))
        for older, newer in (in_order(other, memory) for other in others)
    ]
    related = Related([], [], [])
    for (verdict, _), other in sorted(zip(verdicts(pairs), others, strict=True), key=lambda each: -each[0].likelihood):
        if verdict is Verdict.SAME:
            # A project's statement may repeat a global one, but must not add to it.
            if other.project == memory.project or (not other.project and covers(other.content, memory.content)):
                related.same.append(other)
        elif verdict is Verdict.ALIKE and _was_forgotten_since(other, memory):
            related.same.append(other)
        elif (verdict := what_may_follow(verdict, other, memory)) is Verdict.CONFLICT:
            related.conflicting.append(other)
        elif verdict is not Verdict.DIFFERENT:
            related.doubtful.append((verdict, other))
    # Like several that already stand side by side, it is one more of a series.
    if len(related.doubtful) >= _SERIES and not read(memory.content).announces_change:
        related.doubtful.clear()
    return related


def what_may_follow(verdict: Verdict, other: Memory, memory: Memory) -> Verdict:
    """Todos add up, and never conflict. A project's choice outranks a global one without replacing it."""
    is_a_clash = verdict in (Verdict.CONFLICT, Verdict.DOUBT)
    may_return = other.reason in DORMANT and is_a_clash  # and must not, once it is out of date
    if not (other.status == "active" or may_return) or (is_a_clash and memory.type == "todo"):
        return Verdict.DIFFERENT
    if other.project == memory.project:
        return verdict
    # But a person's taste is one thing, even if one of two statements of it was filed under a project.
    are_personal = describe.is_personal(other.content) and describe.is_personal(memory.content)
    return Verdict.DOUBT if is_a_clash and are_personal else Verdict.DIFFERENT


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
    for verdict, other in related.doubtful[:1]:  # one question for a statement, or no one would finish the queue
        kind: ReviewKind = "duplicate" if verdict is Verdict.ALIKE else "conflict"
        store.reviews.add(kind, *(each.id for each in in_order(other, memory)))


def in_order(known: Memory, arriving: Memory) -> tuple[Memory, Memory]:
    return (arriving, known) if known.said_at > arriving.said_at else (known, arriving)


def _was_forgotten_since(other: Memory, memory: Memory) -> bool:
    return memory.origin in ("capture", "import") and other.reason == "forgotten" and memory.said_at < other.updated_at


def _twin(memory: Memory, related: Related) -> Memory | None:
    """A global twin will not do when the statement has work of its own to do in its project."""
    twins = sorted(
        (old for old in related.same if old.status == "active" or old.reason in DORMANT),
        key=lambda old: (old.project != memory.project, old.status != "active"),
    )
    for twin in twins:
        if twin.project == memory.project or not (related.conflicting or memory.importance > twin.importance):
            return twin
    return None
