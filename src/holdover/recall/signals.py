"""The level of each signal for each nominated row. A score is their weighted sum; docs/recall.md describes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.recall.routes import DAY, DAYS_AFTER, DAYS_BEFORE, Search
from holdover.store.index.arrays import Mask, Scores, Slots
from holdover.store.memories import VITAL

Levels = dict[str, NDArray[Any]]


class Match(NamedTuple):
    """How rows meet the query by their own words and meaning."""

    meaning: Scores
    keywords: Scores
    holds: Mask  # a line for each of the query's words
    has_vector: Mask


def match(search: Search, slots: Slots) -> Match:
    keywords, probe = search.keywords, search.probe
    repeats = keywords.repeats(slots)
    return Match(
        probe.cosines(slots) if probe else np.zeros(len(slots), np.float32),
        keywords.bm25(repeats, slots) / query_weight(search) ** 0.5,
        repeats > 0,
        probe.vectors.has(slots) if probe else np.zeros(len(slots), np.bool_),
    )


def query_weight(search: Search) -> float:
    """What a row with every word would hold. For a memory that includes words that none has: it may be no match."""
    return max(1.0, float(search.keywords.weights.sum()) + search.keywords.absent * (not search.of_turns))


def weight_held(search: Search, holds: Mask) -> Scores:
    held: Scores = np.einsum("t,tr->r", search.keywords.weights, holds.astype(np.float32))
    return held


def shared_levels(search: Search, slots: Slots, found: Match) -> Levels:
    """For memories and turns alike."""
    times = search.index.times[slots]
    nearness = np.zeros(len(slots))
    for start, end in search.periods:
        days = np.maximum((times - end) / DAYS_AFTER, (start - times) / DAYS_BEFORE) / DAY
        nearness = np.maximum(nearness, np.where(days <= 0, 2, np.exp(-np.abs(days))))
    return {
        "meaning": found.meaning,
        "keywords": found.keywords,
        "all_words": (weight_held(search, found.holds) / query_weight(search)) ** 2,
        "time": nearness > 1,
        "near_time": (nearness * (nearness <= 1)).astype(np.float32),
    }


def memory_levels(search: Search, slots: Slots) -> Levels:
    found = match(search, slots)
    everyday = in_code = apart = np.zeros(len(slots), np.float32)
    if search.situation and search.probe:
        chances = search.situation.of_memories(search.probe.vectors.directions(slots))
        everyday, in_code, apart = (chance * found.has_vector for chance in chances)
    settles = search.choices.repeats(slots).any(axis=0)
    return shared_levels(search, slots, found) | {
        "words_alone": found.keywords * ~found.has_vector,
        "topic": settles,
        "situation": np.sqrt(everyday),
        "practice": np.sqrt(in_code),
        "caution": everyday * (search.index.traits[slots] == VITAL),
        "other_world": -apart * ~settles,
        "requested": search.requested[slots] if "vague" in search.query.cues else np.zeros(len(slots), np.bool_),
    }
