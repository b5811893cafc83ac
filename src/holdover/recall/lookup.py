"""Deliberate reads. Each leaves a line in the audit trail."""

from collections.abc import Mapping
from itertools import batched
from typing import Any

from holdover.errors import InputError
from holdover.memory import Hit, Memory, MemoryType, Status, Turn, one_of
from holdover.recall import shared
from holdover.workspace import Workspace

MAX_HITS = 10_000
_IDS_AT_ONCE = 1_000


def recall(space: Workspace, text: str, limit: int, filters: Mapping[str, Any]) -> list[Hit]:
    from holdover.recall.summaries import led_by_summaries

    def search(each: Workspace) -> list[Hit]:
        return find(each, text, limit, filters, history=False, wake=each is space and not filters["status"])

    hits = shared.for_search(space, search, limit, filters["all_projects"])
    if not any(value for name, value in filters.items() if name != "all_projects"):  # a summary may go beyond a filter
        hits = led_by_summaries(space, hits, limit)
    if hits:
        space.store.record_read("recall", [hit.key for hit in hits])
    return hits


def search_history(space: Workspace, text: str, limit: int, filters: Mapping[str, Any]) -> list[Hit]:
    if hits := find(space, text, limit, filters, history=True):
        space.store.record_read("search history")
    return hits


def find(
    space: Workspace, text: str, limit: int, filters: Mapping[str, Any], *, history: bool, wake: bool = False
) -> list[Hit]:
    """Leaves no trace, unless it is to `wake` the archived memories that match strongly."""
    from holdover.recall.filters import memory_filter, turn_filter
    from holdover.recall.floor import woken
    from holdover.recall.query import read_query
    from holdover.recall.rank import rank
    from holdover.recall.search import best_hits

    query, limit = read_query(space, text), checked_limit(limit, MAX_HITS)
    wanted = turn_filter(space, **filters) if history else memory_filter(space, query, **filters)
    ranking = rank(space, query, wanted, limit + limit // 4, history=history)
    hits = best_hits(space, ranking, limit)
    return woken(space, hits, ranking) if wake else hits


def listing(
    space: Workspace, status: str | None, type: str | None, all_projects: bool, limit: int | None
) -> list[Memory]:
    memories = space.store.memories.listing(
        space.scope(all_projects),
        None if status is None else one_of(status, Status, "The status"),
        None if type is None else one_of(type, MemoryType, "The type"),
        None if limit is None else checked_limit(limit, 10**9),
    )
    if memories:
        space.store.record_read("list")
    return shared.marked(space, memories)


def get(space: Workspace, memory_id: str) -> Memory:
    memory = shared.get(space, memory_id)
    space.store.record_read("get", [memory.id])
    return memory


def get_many(space: Workspace, memory_ids: list[str]) -> list[Memory]:
    pages = batched(dict.fromkeys(memory_ids), _IDS_AT_ONCE, strict=False)
    if memories := [memory for page in pages for memory in space.store.memories.by_ids(page)]:
        space.store.record_read("get", [memory.id for memory in memories[:_IDS_AT_ONCE]])
    return memories


def sources(space: Workspace, memory_id: str) -> list[Turn]:
    keys = space.store.memories.sources(shared.get(space, memory_id).id)
    return sorted(space.store.turns.by_keys(keys), key=lambda turn: turn.at)


def checked_limit(limit: object, most: int) -> int:
    if not isinstance(limit, int) or not 0 <= limit <= most:
        raise InputError(f"The limit must be a whole number from 0 to {most:,}.")
    return limit
