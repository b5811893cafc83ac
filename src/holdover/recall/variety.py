"""Five results that each say something else serve better than the best one and its four closest likes."""

from collections.abc import Mapping

import numpy as np

from holdover.recall.routes import Search
from holdover.recall.signals import Levels
from holdover.store.index.arrays import Scores, Slots, best

_LEADERS = 5
_CROWD, _LOOK_ALIKES = 32, 8
_BLOCK_ROWS = 16  # a larger product wakes the BLAS threads, which then spin against the next embedding
_RELATED, _ALIKE = 0.3, 0.7  # cosines


def variety_levels(search: Search, slots: Slots, scores: Scores, weights: Mapping[str, float]) -> Levels:
    """The best few are taken in turn, and each counts against the rows that are left and are like it."""
    likeness, together = np.zeros((2, len(slots)), np.float32)
    sessions, are_left = search.index.threads.sessions[slots], np.ones(len(slots), np.bool_)
    directions = _centred(search, slots)
    for _ in range(min(_LEADERS, len(slots))):
        now = scores - weights["like_a_better"] * likeness - weights["beside_a_better"] * together
        leader = len(slots) - 1 - np.where(are_left, now, -np.inf)[::-1].argmax()  # of two alike, the later
        are_left[leader] = False
        np.maximum(likeness, np.einsum("ij,j->i", directions, directions[leader]), out=likeness, where=are_left)
        together[are_left & (sessions == sessions[leader])] = 1
    return {"like_a_better": -likeness, "beside_a_better": -together}


def crowd_levels(search: Search, slots: Slots, relevances: Scores) -> Levels:
    """Notes breed families of look-alikes. One of those must match better than a memory that stands alone."""
    crowding = np.zeros(len(slots), np.float32)
    if search.probe and len(slots) > _LOOK_ALIKES:
        directions, crowd = search.probe.vectors.directions(slots), best(relevances, _CROWD)
        others, starts = directions[crowd].T, range(0, len(slots), _BLOCK_ROWS)
        cosines = np.concatenate([directions[start : start + _BLOCK_ROWS] @ others for start in starts])
        cosines[crowd, np.arange(len(crowd))] = 0
        likeness = np.sort(cosines)[:, -_LOOK_ALIKES:].mean(axis=1)
        crowding = np.clip((likeness - _RELATED) / (_ALIKE - _RELATED), 0, 1)
    return {"one_of_many": -crowding * np.maximum(relevances, 0)}


def _centred(search: Search, slots: Slots) -> Scores:
    """At unit length, or zero for a row with no vector."""
    if not (probe := search.probe):
        return np.zeros((len(slots), 1), np.float32)
    directions = probe.vectors.directions(slots)
    directions -= search.centre(probe)
    directions *= (probe.vectors.has(slots) / np.sqrt(np.einsum("ij,ij->i", directions, directions) + 1e-9))[:, None]
    return directions
