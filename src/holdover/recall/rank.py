"""Finds and orders memories and turns. Words and meaning are fused into one relevance, which all else only adjusts."""

import math

import numpy as np

from holdover.errors import InputError
from holdover.memory import Hit, Memory
from holdover.recall.freshness import freshness
from holdover.store.index import Matches, Scores, best
from holdover.store.searchable import Encoded, SearchableTable
from holdover.text.terms import term_ids
from holdover.text.vocabulary import STRICT_CHOICES, topics_in
from holdover.workspace import Workspace

# What is asked stands at the start or the end of a long prompt. Its middle is pasted.
_QUERY_HEAD, _QUERY_TAIL = 700, 300
_SPARE_CANDIDATES = 15

_FLOOR_MEMORIES, _FLOOR_RISE = 5, 0.025

_KEYWORD = 0.17
_TOPIC = 0.25  # the query calls for a choice that the memory settles: "install zod", "we use pnpm"
_KEYWORD_ALONE = 0.6  # for a row with no vector to speak for it
# The most that each can add, as a share of the relevance, so that none can lift an irrelevant memory.
_BOOSTS = {"importance": 0.06, "confidence": 0.03, "use": 0.03, "freshness": 0.04, "project": 0.1}
# A turn is often understood only beside its neighbours.
_TURN_KEYWORD, _TURN_BEFORE, _TURN_AFTER, _TURN_SESSION, _TURN_BY_PERSON = 0.5, 0.2, 0.3, 0.5, 0.1


def find_memories(
    space: Workspace, query: str, limit: int, *, gated: bool = False, all_projects: bool = False
) -> list[Hit]:
    """The best active memories. When `gated`, only those relevant enough to show unasked."""
    store, index = space.store, space.store.memory_index
    if not (query := _essence(query)) or store.memories.is_empty():
        return []
    topics = topics_in(query, as_query=True)
    encoded = _encode(space, query, topics, store.memories)
    with index.current():
        found = index.match(encoded, space.scope(all_projects), ["active"])
        weight = np.where(found.has_vector, _KEYWORD, _KEYWORD_ALONE).astype(np.float32)
        parts = {
            "meaning": np.maximum(found.similarity, 0),
            "keywords": weight * found.keyword / math.sqrt(max(found.query_weight, 1)),
            "topic": _TOPIC * index.holds_any(found.slots, term_ids((), topics & STRICT_CHOICES)).astype(np.float32),
        }
        floor = _floor(space, len(found.slots)) if gated else 0
        signals = _leading(index.keys, found, parts, limit + _SPARE_CANDIDATES, floor)
    memories = [memory for memory in store.memories.by_ids(list(signals)) if not memory.has_expired(store.now())]
    hits = [_boosted(space, memory, signals[memory.id]) for memory in memories if memory.status == "active"]
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def find_turns(space: Workspace, query: str, limit: int, *, all_projects: bool = False) -> list[Hit]:
    index = space.store.turn_index
    if not (query := _essence(query)) or space.store.turns.is_empty():
        return []
    encoded = _encode(space, query, set(), space.store.turns)
    with index.current():
        found = index.match(encoded, space.scope(all_projects), ["user", "assistant"], in_order=True)
        if not len(found.slots):
            return []
        keywords = _TURN_KEYWORD * found.keyword / max(found.keyword.max(), 1)
        own = np.maximum(found.similarity + keywords, 0)
        parts = {"meaning": found.similarity, "keywords": keywords} | _surroundings(own, index.groups(found.slots))
        parts["speaker"] = _TURN_BY_PERSON * index.in_state(found.slots, "user").astype(np.float32)
        parts = {name: part * (own > 0) for name, part in parts.items()}
        signals = _leading(index.keys, found, parts, limit, 0)
    turns = space.store.turns.by_keys(list(signals))
    return [Hit(sum(signals[turn.key].values()), signals[turn.key], turn=turn) for turn in turns]


def _essence(query: str) -> str:
    if not isinstance(query, str):
        raise InputError(f"A query must be text, not {type(query).__name__}.")
    if len(query) > _QUERY_HEAD + _QUERY_TAIL:
        query = f"{query[:_QUERY_HEAD]}\n{query[-_QUERY_TAIL:]}"
    return query.encode(errors="replace").decode().strip()


def _encode(space: Workspace, query: str, topics: set[str], table: SearchableTable) -> Encoded:
    with space.store.if_writable():
        space.fill_vectors(table)
    return space.encode([query], [topics])[0]


def _floor(space: Workspace, memories: int) -> float:
    """The more memories there are, the closer the nearest irrelevant one comes by chance."""
    return space.settings.relevance_floor + _FLOOR_RISE * math.log(max(1, memories / _FLOOR_MEMORIES))


def _leading(
    keys: list[str], found: Matches, parts: dict[str, Scores], count: int, floor: float
) -> dict[str, dict[str, float]]:
    total = np.sum(list(parts.values()), axis=0)
    return {
        keys[found.slots[place]]: {name: float(part[place]) for name, part in parts.items()}
        for place in best(total, count)
        if total[place] > floor
    }


def _surroundings(scores: Scores, sessions: np.ndarray) -> dict[str, Scores]:
    follows = np.concatenate([[False], sessions[1:] == sessions[:-1]])
    neighbours = _TURN_BEFORE * np.roll(scores, 1) * follows + _TURN_AFTER * np.roll(scores * follows, -1)
    session_best = np.maximum.reduceat(scores, np.flatnonzero(~follows))[np.cumsum(~follows) - 1]
    return {"neighbours": neighbours.astype(np.float32), "session": _TURN_SESSION * session_best}


def _boosted(space: Workspace, memory: Memory, signals: dict[str, float]) -> Hit:
    levels = {
        "importance": (memory.importance - 1) / 4,
        "confidence": memory.confidence,
        "use": memory.used_count / (memory.used_count + 3),
        "freshness": freshness(memory, space.store.now(), space.settings),
        "project": float(memory.project is not None),
    }
    relevance = sum(signals.values())
    signals = signals | {name: relevance * _BOOSTS[name] * level for name, level in levels.items()}
    return Hit(sum(signals.values()), signals, memory)
