"""BM25 over numbered rows. It lives in memory only, so erased words leave nothing behind on disk."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_SATURATION = 1.2
_LENGTH_EFFECT = 0.5
# Rarity is judged as if this many other rows existed, or in a store of three memories no word would be rare.
_UNSEEN_ROWS = 50
_RUN_RATIO = 4


class Postings:
    """Sorted runs of `term << 32 | row`. A run is merged only with one of like size, so adding a row stays cheap."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []
        self._lengths = np.zeros(0, np.float32)

    def extend(self, rows: Sequence[bytes]) -> None:
        if not rows:
            return
        lengths = np.array([len(terms) // 4 for terms in rows])
        numbers = np.arange(len(self._lengths), len(self._lengths) + len(rows), dtype=np.uint64)
        run = np.sort(np.frombuffer(b"".join(rows), "<u4").astype(np.uint64) << 32 | np.repeat(numbers, lengths))
        while self._runs and len(self._runs[-1]) <= _RUN_RATIO * len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort(kind="stable")  # finds the two sorted halves, and only merges them
        self._runs.append(run)
        self._lengths = np.concatenate([self._lengths, lengths.astype(np.float32)])

    def score(self, query: NDArray[np.uint32], in_scope: NDArray[np.bool_]) -> tuple[NDArray[np.float32], float]:
        """Each row's score, and the summed weight of the query's terms. Rows out of scope affect nothing."""
        scores = np.zeros(len(in_scope), np.float32)
        if not (count := int(np.count_nonzero(in_scope))):
            return scores, 0.0
        mean_length = max(1.0, float(self._lengths.sum(where=in_scope)) / count)
        total = 0.0
        for holders in self.holders(np.unique(query)):
            rows, repeats = _counted(holders[in_scope[holders]])
            weight = _rarity(max(1, len(rows)), count) / _rarity(1, count)
            total += weight
            if len(rows):
                damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self._lengths[rows] / mean_length)
                scores[rows] += weight * repeats * (_SATURATION + 1) / (repeats + damping)
        return scores, total

    def holders(self, terms: NDArray[np.uint32]) -> list[NDArray[np.intp]]:
        """For each term, the rows that hold it, in order and once for each time they do."""
        if not self._runs:
            return []
        low = terms.astype(np.uint64) << 32
        spans = [(run, run.searchsorted(low), run.searchsorted(low | 0xFFFFFFFF)) for run in self._runs]
        return [
            (np.concatenate([run[starts[at] : ends[at]] for run, starts, ends in spans]) & 0xFFFFFFFF).astype(np.intp)
            for at in range(len(terms))
        ]


def _counted(ordered: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    if not len(ordered):
        return ordered, ordered
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    return ordered[edges[:-1]], edges[1:] - edges[:-1]


def _rarity(holders: int, rows: int) -> float:
    return math.log(1 + (rows + _UNSEEN_ROWS - holders + 0.5) / (holders + 0.5))
