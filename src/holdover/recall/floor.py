"""How relevant a memory must be to be shown unasked, or to be brought back from the archive."""

import math
from operator import mul
from typing import Any

from holdover.memory import DORMANT, Hit, Memory
from holdover.recall.rank import Ranking, fitted_weights
from holdover.workspace import Workspace

# The more rows there are, the closer the nearest irrelevant one comes by chance.
_FEW_ROWS, _RISE = 5, 0.06
# Someone who refers to the past, or turns to a new subject, would rather be told too much than too little.
_EASED = 0.85
_STRONG, _FAINT = 1.2, 0.5
# It rises for small talk. It falls outside software, because any two sentences about code are somewhat alike.
FLOOR_WEIGHTS = ("idle", "everyday")


def floor_shape(ranking: Ranking) -> list[float]:
    """The floor, in units of the setting, is the first of these plus each other one times its `FLOOR_WEIGHTS`."""
    cues, situation = ranking.query.cues, ranking.situation
    crowding = 1 + _RISE * math.log(max(1, ranking.rows / _FEW_ROWS))
    asks_outright = bool(cues & {"past", "decision", "vague"})
    idle, everyday = (situation.idle, 1 - situation.software) if situation and not asks_outright else (0, 0)
    ease = _EASED if asks_outright or "new topic" in cues else 1
    return [ease * crowding, ease * idle, -ease * everyday]


def floor_of(space: Workspace, ranking: Ranking) -> float:
    weights = [1, *(fitted_weights(space)[name] for name in FLOOR_WEIGHTS)]
    return space.settings.relevance_floor * sum(map(mul, weights, floor_shape(ranking), strict=True))


def is_too_weak_to_wake(space: Workspace, ranking: Ranking, memory: Memory) -> bool:
    strength = 1 if "past" in ranking.query.cues else _STRONG
    return memory.reason in DORMANT and ranking.relevance_of(memory.id) <= strength * floor_of(space, ranking)


def is_too_weak_to_list(space: Workspace, ranking: Ranking, memory: Memory) -> bool:
    """A deliberate search gives weak matches too, and age alone must not hide those from it."""
    return memory.reason in DORMANT and ranking.relevance_of(memory.id) <= _FAINT * space.settings.relevance_floor


def woken(space: Workspace, hits: list[Hit], ranking: Ranking | None = None) -> list[Hit]:
    """Memories that were archived for their age or for room are active again once they are wanted."""
    store, awake = space.store, {}
    archived = [hit.memory for hit in hits if hit.memory and hit.memory.reason in DORMANT]
    if dormant := [memory.id for memory in archived if not (ranking and is_too_weak_to_wake(space, ranking, memory))]:
        with store.if_writable(), store.writing(bookkeeping=True):
            for memory in store.memories.by_ids(dormant):
                if memory.reason in DORMANT:
                    awake[memory.id] = store.memories.update(memory.id, None, **_waking(space))
                    store.audit.record("revive", [memory.id])
    return [hit._replace(memory=awake[hit.memory.id]) if hit.memory and hit.memory.id in awake else hit for hit in hits]


def as_if_woken(space: Workspace, hits: list[Hit]) -> list[Hit]:
    return [
        hit._replace(memory=hit.memory._replace(**_waking(space)))
        if hit.memory and hit.memory.reason in DORMANT
        else hit
        for hit in hits
    ]


def _waking(space: Workspace) -> dict[str, Any]:
    return {"status": "active", "reason": None, "expires_at": None, "last_used_at": space.store.now()}
