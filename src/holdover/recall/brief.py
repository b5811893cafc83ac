"""Chooses the memories for a session's start. It reads a few rows off indexes: no model, and no scan."""

from collections.abc import Iterable
from typing import get_args

from holdover.memory import LASTING, PINNED, Hit, Memory, MemoryType
from holdover.recall.freshness import freshness, idle_days
from holdover.workspace import Workspace

_PINNED, _PREFERENCES, _TODOS, _OTHERS = range(4)
# When there is not room for all, each group gets places in this proportion: many preferences must not crowd out
# yesterday's decision.
_SHARES = {_PINNED: 1_000, _PREFERENCES: 2, _TODOS: 1, _OTHERS: 2}


def brief_hits(space: Workspace, memories: Iterable[Memory]) -> list[Hit]:
    """In order of their claim to a place."""
    now = space.store.now()
    groups: dict[int, list[Hit]] = {group: [] for group in _SHARES}
    for memory in memories:
        is_cold = memory.importance < LASTING and idle_days(memory, now) > space.settings.warm_days
        if not memory.has_expired(now) and not (is_cold and group_of(memory) == _OTHERS):
            signals = {
                "importance": memory.importance / PINNED,
                "freshness": freshness(memory, now, space.settings) / 2,
                "project": 0.1 * (memory.project is not None),
            }
            groups[group_of(memory)].append(Hit(sum(signals.values()), signals, memory))
    claims = [
        (place / _SHARES[group], group, hit)
        for group, hits in groups.items()
        for place, hit in enumerate(sorted(hits, key=lambda hit: -hit.score), 1)
    ]
    return [hit for *_, hit in sorted(claims, key=lambda claim: claim[:2])]


def group_of(memory: Memory) -> int:
    """Groups are shown in the order of their numbers."""
    if memory.importance == PINNED:
        return _PINNED
    return {"preference": _PREFERENCES, "todo": _TODOS}.get(memory.type, _OTHERS)


def candidates(space: Workspace) -> list[Memory]:
    memories, limit = space.store.memories, space.settings.brief_items
    ids = [
        memory_id
        for project in space.scope() or ()
        for type in get_args(MemoryType)
        for memory_id in memories.leading(project, type, limit)
    ]
    return memories.by_ids(list(dict.fromkeys(ids)))
