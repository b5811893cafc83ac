"""Five turns that each say something else serve better than the best one and its four closest likes."""

from collections.abc import Mapping

import numpy as np

from holdover.recall.routes import Search
from holdover.recall.signals import Levels
from holdover.store.index.arrays import Scores, Slots

_LEADERS = 5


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


def _centred(search: Search, slots: Slots) -> Scores:
    """At unit length, or zero for a row with no vector."""
    if not (probe := search.probe):
        return np.zeros((len(slots), 1), np.float32)
    directions = probe.vectors.directions(slots)
    directions -= search.centre(probe)
    directions *= (probe.vectors.has(slots) / np.sqrt(np.einsum("ij,ij->i", directions, directions) + 1e-9))[:, None]
    return directions
