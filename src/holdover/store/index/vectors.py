"""One embedder's vectors. Their signs nominate rows quickly, and only those rows are compared in full."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from holdover.store.index.arrays import Mask, Scores, Slots, best, best_positive, make_room

_BLOCK_ROWS = 512  # converted to floats at a time: few enough to stay in the processor's cache
_BLOCK_SIGNS = 32_768
_ALL_COMPARED = 2_048
# Compared in full for each row wanted. Signs err more among more rows, so a share of those is added.
_NOMINATED, _ONE_MORE_FOR = 6, 500


class _Matrix:
    def __init__(self, width: int) -> None:
        self.values = np.zeros((0, width), np.int8)
        self.inverse_norms = np.zeros(0, np.float32)  # zero for a row with no vector
        self._signs = [np.zeros(0, np.uint64) for _ in range(-(-width // 64))]

    def reserve(self, size: int) -> None:
        make_room(size, self.values, self.inverse_norms, *self._signs)

    def put(self, rows: Slots, blob: bytes) -> None:
        vectors = np.frombuffer(blob, np.int8).reshape(len(rows), -1)
        self.values[rows] = vectors
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = vectors[start : start + _BLOCK_ROWS].astype(np.float32)
            self.inverse_norms[rows[start : start + _BLOCK_ROWS]] = np.einsum("ij,ij->i", block, block) ** -0.5
        for column, words in zip(self._signs, _signs_of(vectors > 0).T, strict=True):
            column[rows] = words

    def cosines(self, rows: Slots, direction: Scores) -> Scores:
        dots = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = self.values.take(rows[start : start + _BLOCK_ROWS], axis=0).astype(np.float32)
            # Not `@`: for so few rows, waking the BLAS threads costs more than the sum.
            dots[start : start + _BLOCK_ROWS] = np.einsum("ij,j->i", block, direction)
        return dots * self.inverse_norms[rows]

    def agreement(self, direction: Scores, size: int) -> NDArray[np.uint16]:
        """For each row, one more than the number of signs that it shares with the direction."""
        counts, opposite = np.ones(size, np.uint16), ~_signs_of(direction[None] > 0)[0]
        for start in range(0, size, _BLOCK_SIGNS):
            block = counts[start : start + _BLOCK_SIGNS]
            for column, word in zip(self._signs, opposite, strict=True):
                block += np.bitwise_count(column[start : start + len(block)] ^ word)
        return counts


class Vectors:
    """A row has one vector, or one for each chunk of a long text."""

    def __init__(self, width: int) -> None:
        self._first, self._more = _Matrix(width), _Matrix(width)
        self._width, self._more_size = width, 0
        self._owners = np.zeros(0, np.intp)
        self._spans = np.zeros((0, 2), np.int32)  # where each row's further vectors start, and how many they are

    def reserve(self, size: int) -> None:
        self._first.reserve(size)
        make_room(size, self._spans)

    def put(self, slots: Slots, vectors: Sequence[bytes], more: Sequence[bytes | None]) -> None:
        self._first.put(slots, b"".join(vectors))
        if any(more):
            counts = np.array([len(each or b"") // self._width for each in more])
            lines = self._more_size + np.arange(counts.sum())
            self._spans[slots] = np.column_stack([self._more_size + counts.cumsum() - counts, counts])
            self._more_size += len(lines)
            self._more.reserve(self._more_size)
            make_room(self._more_size, self._owners)
            self._more.put(lines, b"".join(filter(None, more)))
            self._owners[lines] = np.repeat(slots, counts)

    def drop(self, slots: Slots) -> None:
        self._first.inverse_norms[slots] = self._spans[slots] = 0

    def has(self, slots: Slots) -> Mask:
        return self._first.inverse_norms[slots] > 0

    def directions(self, slots: Slots) -> Scores:
        """At unit length, and of the first chunk."""
        rows: Scores = self._first.values.take(slots, axis=0) * self._first.inverse_norms[slots, None]
        return rows

    def first_cosines(self, slots: Slots, direction: Scores) -> Scores:
        return self._first.cosines(slots, direction)

    def cosines(self, slots: Slots, direction: Scores) -> Scores:
        """Of each row's closest chunk."""
        cosines = self.first_cosines(slots, direction)
        if self._more_size:
            starts, counts = self._spans[slots].T
            lines = np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
            np.maximum.at(cosines, np.repeat(np.arange(len(slots)), counts), self._more.cosines(lines, direction))
        return cosines

    def agreement(self, direction: Scores, size: int) -> NDArray[np.uint16]:
        counts = self._first.agreement(direction, size)
        np.maximum.at(counts, self._owners[: self._more_size], self._more.agreement(direction, self._more_size))
        return counts


class Probe:
    """One direction against the rows."""

    def __init__(self, vectors: Vectors, direction: Scores, size: int) -> None:
        self.vectors, self.direction, self._size = vectors, direction / np.linalg.norm(direction), size

    def cosines(self, slots: Slots) -> Scores:
        return self.vectors.cosines(slots, self.direction)

    def leading(self, among: Mask, count: int) -> Slots:
        if (rows := int(np.count_nonzero(among))) <= _ALL_COMPARED:
            slots = np.flatnonzero(among)
        else:
            slots = self._nominated(among, _NOMINATED * count + rows // _ONE_MORE_FOR)
        slots = slots[self.vectors.has(slots)]
        return slots[best(self.cosines(slots), count)]

    def _nominated(self, among: Mask, count: int) -> Slots:
        return best_positive(self._agreement * among, count)

    @cached_property
    def _agreement(self) -> NDArray[np.uint16]:
        return self.vectors.agreement(self.direction, self._size)


def _signs_of(are_positive: Mask) -> NDArray[np.uint64]:
    packed = np.zeros((len(are_positive), -(-are_positive.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-are_positive.shape[1] // 8)] = np.packbits(are_positive, axis=1)
    return packed.view(np.uint64)
