"""Which rows hold which terms. It lives in memory only, so erased words leave nothing behind on disk."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.store.index.arrays import Mask, Scores, Slots, best_positive, make_room

_SATURATION = 1.2
_LENGTH_EFFECT = 0.75
# Rarity is judged as if this many other rows existed, or in a store of three memories no word would be rare.
_UNSEEN_ROWS = 50
_RUN_RATIO = 4
_LONGEST_RUN = 2_000_000  # merging needs room for a copy
_COUNTED_EXACTLY = 2_000
# Nominating reads terms from the rarest on, until it has read this many holders, or one for every fourth row.
_LEAST_READ = 40_000
_MOST_TERMS = 64


class Holders(NamedTuple):
    slots: NDArray[np.int32]  # ascending
    repeats: NDArray[np.uint8]


_NO_HOLDERS = Holders(np.zeros(0, np.int32), np.zeros(0, np.uint8))


class _Run(NamedTuple):
    terms: NDArray[np.uint32]  # ascending
    starts: NDArray[np.intp]  # of each term's holders, and one more for the end
    holders: Holders


class Postings:
    """Sorted runs, of which one is merged only with one of like size, so adding a row stays cheap."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._size = 0
        self.lengths: Scores = np.zeros(0, np.float32)

    def extend(self, rows: Sequence[bytes]) -> None:
        lengths = np.fromiter(map(len, rows), np.intp, len(rows)) // 4
        slots = np.arange(self._size, self._size + len(rows), dtype=np.uint64)
        self._size += len(rows)
        make_room(self._size, self.lengths)
        self.lengths[self._size - len(rows) : self._size] = lengths
        if not lengths.any():
            return
        keys = np.frombuffer(b"".join(rows), "<u4").astype(np.uint64) << 32 | np.repeat(slots, lengths)
        keys, repeats = np.unique(keys, return_counts=True)
        run = _run_of(keys, np.minimum(repeats, 255).astype(np.uint8))
        while self._runs and _size(self._runs[-1]) <= min(_RUN_RATIO * _size(run), _LONGEST_RUN - _size(run)):
            run = _merged(self._runs.pop(), run)
        self._runs.append(run)

    def holders(self, terms: NDArray[np.uint32]) -> list[Holders]:
        pieces: list[list[Holders]] = [[] for _ in terms]
        for run in self._runs:
            starts, ends = (run.starts[run.terms.searchsorted(terms, side)].tolist() for side in ("left", "right"))
            for found, start, end in zip(pieces, starts, ends, strict=True):
                if start < end:
                    found.append(Holders(run.holders.slots[start:end], run.holders.repeats[start:end]))
        return list(map(_joined, pieces))


class Keywords:
    """A query's words, each as the terms of its forms, against the rows in view. Rows out of view affect nothing."""

    def __init__(self, postings: Postings, words: list[bytes], in_view: Mask, rows: int, mean_length: float) -> None:
        self._postings, self._mean_length = postings, mean_length
        words = list(dict.fromkeys(words))
        of_terms = iter(postings.holders(np.frombuffer(b"".join(words), "<u4")))
        holders = [_any_of([next(of_terms) for _ in range(len(word) // 4)]) for word in words]
        counts = [_count(each.slots, in_view) for each in holders]
        order = [place for place in sorted(range(len(counts)), key=counts.__getitem__) if counts[place]][:_MOST_TERMS]
        self.holders = [holders[place] for place in order]  # rarest first
        self.weights = np.array([rarity(counts[place], rows) for place in order], np.float32)  # 1 for a unique term
        self.absent = counts.count(0)
        self._rough = self._rough_scores(len(in_view))

    def leading(self, among: Mask, count: int) -> Slots:
        return best_positive(self._rough * among, count)

    def repeats(self, slots: Slots) -> Scores:
        """How often each term is in each of these rows, which should ascend."""
        found, wanted = np.zeros((len(self.holders), len(slots)), np.float32), slots.astype(np.int32)
        for row, each in zip(found, self.holders, strict=True):
            places = each.slots.searchsorted(wanted)
            row[:] = each.repeats.take(places, mode="clip") * (each.slots.take(places, mode="clip") == wanted)
        return found

    def bm25(self, repeats: Scores, slots: Slots) -> Scores:
        scores: Scores = np.einsum("t,tr->r", self.weights, repeats / (repeats + self._damping(slots)))
        return scores * np.float32(_SATURATION + 1)

    def _damping(self, slots: Slots) -> Scores:
        by_length = np.float32(_SATURATION * _LENGTH_EFFECT / self._mean_length) * self._postings.lengths[slots]
        return by_length + np.float32(_SATURATION * (1 - _LENGTH_EFFECT))

    def _rough_scores(self, size: int) -> Scores:
        scores, left = np.zeros(size, np.float32), max(_LEAST_READ, size // 4)
        for weight, each in zip(self.weights, self.holders, strict=True):
            slots = each.slots.astype(np.intp)
            np.add.at(scores, slots, weight / (1 + self._damping(slots)))
            if (left := left - len(slots)) < 0:
                break
        return scores


def rarity(holders: float, rows: int) -> float:
    def surprise(count: float) -> float:
        return math.log(1 + (rows + _UNSEEN_ROWS - count + 0.5) / (count + 0.5))

    return surprise(min(holders, rows)) / surprise(1)


def _count(slots: NDArray[np.int32], in_view: Mask) -> int:
    """Of a common term's holders a sample is counted, unless it misses those in view."""
    step = 1 + len(slots) // _COUNTED_EXACTLY
    sampled = step * int(np.count_nonzero(in_view.take(slots[::step])))
    return sampled if sampled or step == 1 else int(np.count_nonzero(in_view.take(slots)))


def _joined(pieces: list[Holders]) -> Holders:
    if len(pieces) < 2:
        return pieces[0] if pieces else _NO_HOLDERS
    return Holders(*map(np.concatenate, zip(*pieces, strict=True)))


def _any_of(forms: list[Holders]) -> Holders:
    found = [each for each in forms if len(each.slots)]
    if len(found) < 2:
        return (found or forms)[0]
    slots, repeats = _joined(found)
    order = slots.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(slots[order], prepend=-1))
    return Holders(slots[order[firsts]], np.maximum.reduceat(repeats[order], firsts))


def _size(run: _Run) -> int:
    return len(run.holders.slots)


def _run_of(keys: NDArray[np.uint64], repeats: NDArray[np.uint8]) -> _Run:
    """From ascending keys of `term << 32 | slot`."""
    terms = (keys >> 32).astype(np.uint32)
    starts = np.flatnonzero(np.concatenate([[True], terms[1:] != terms[:-1], [True]]))
    return _Run(terms[starts[:-1]], starts, Holders(keys.astype(np.int32), repeats))


def _merged(older: _Run, newer: _Run) -> _Run:
    slots, repeats = _joined([older.holders, newer.holders])
    terms = np.concatenate([np.repeat(run.terms, np.diff(run.starts)) for run in (older, newer)])
    order = terms.argsort(kind="stable")  # finds the two sorted halves, and only merges them
    return _run_of(terms[order].astype(np.uint64) << 32 | slots[order].astype(np.uint64), repeats[order])
