"""Deliberate reads. Each leaves a line in the audit trail."""

from holdover.errors import InputError
from holdover.memory import Hit, Memory, MemoryType, Status, Turn, one_of
from holdover.workspace import Workspace

MAX_HITS = 10_000


def recall(space: Workspace, query: str, limit: int, all_projects: bool) -> list[Hit]:
    from holdover.recall.rank import find_memories

    if hits := find_memories(space, query, _checked(limit, MAX_HITS), all_projects=all_projects):
        space.store.record_read("recall", [hit.memory.id for hit in hits if hit.memory])
    return hits


def search_history(space: Workspace, query: str, limit: int, all_projects: bool) -> list[Hit]:
    from holdover.recall.rank import find_turns

    if hits := find_turns(space, query, _checked(limit, MAX_HITS), all_projects=all_projects):
        space.store.record_read("search history")
    return hits


def listing(
    space: Workspace, status: str | None, type: str | None, all_projects: bool, limit: int | None
) -> list[Memory]:
    memories = space.store.memories.listing(
        space.scope(all_projects),
        None if status is None else one_of(status, Status, "The status"),
        None if type is None else one_of(type, MemoryType, "The type"),
        None if limit is None else _checked(limit, 10**9),
    )
    if memories:
        space.store.record_read("list")
    return memories


def get(space: Workspace, memory_id: str) -> Memory:
    memory = space.store.memories.get(memory_id)
    space.store.record_read("get", [memory.id])
    return memory


def sources(space: Workspace, memory_id: str) -> list[Turn]:
    keys = space.store.memories.sources(space.store.memories.get(memory_id).id)
    return sorted(space.store.turns.by_keys(keys), key=lambda turn: turn.at)


def _checked(limit: object, most: int) -> int:
    if not isinstance(limit, int) or not 0 <= limit <= most:
        raise InputError(f"The limit must be a whole number from 0 to {most:,}.")
    return limit
