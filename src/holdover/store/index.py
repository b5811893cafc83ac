"""The search index: derived from a table, held in memory, and caught up by the change counter before each search."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.store.postings import Postings
from holdover.store.searchable import Encoded, IndexRow, SearchableTable

_PAGE_ROWS = 5_000
_SCAN_ROWS = 512  # converted to floats at a time: few enough to stay in the processor's cache
_GONE = -1
_FACTS = np.dtype(
    [
        ("project", np.int32),
        ("state", np.int32),
        ("group", np.int32),
        ("position", np.int64),
        ("embedder", np.int32),
        ("terms_hash", np.int64),
        ("inverse_norm", np.float32),
    ]
)

Scores = NDArray[np.float32]
Slots = NDArray[np.intp]


class Matches(NamedTuple):
    """One query against every row in scope. The arrays run in parallel."""

    slots: Slots
    keyword: Scores  # BM25, in units of one rare term
    query_weight: float  # what a row holding every term of the query would score
    similarity: Scores  # zero where either side has no vector
    has_vector: NDArray[np.bool_]


class Index:
    def __init__(self, table: SearchableTable, lock: AbstractContextManager[Any]) -> None:
        self._table, self._lock = table, lock
        self._removals = 0
        self.clear()

    def clear(self) -> None:
        self.read_to = 0
        self.keys: list[str] = []
        self._slots: dict[str, int] = {}
        self._codes: dict[str | None, int] = {}
        self._facts = np.zeros(0, _FACTS)
        self._vectors = np.zeros((0, 0), np.int8)
        self._postings = Postings()
        self._order: Slots | None = None

    def catch_up(self) -> None:
        with self._lock:
            if (removals := self._table.removals()) != self._removals:
                self.clear()
                self._removals = removals
            while rows := self._table.changed_since(self.read_to, _PAGE_ROWS):
                self._take(rows)

    @contextmanager
    def current(self) -> Iterator[None]:
        """Catch up with the table, and keep slots meaning the same rows until the block ends."""
        with self._lock:
            self.catch_up()
            yield

    def match(
        self, query: Encoded, projects: Collection[str] | None, states: Collection[str], *, in_order: bool = False
    ) -> Matches:
        """With `in_order`, slots come by group and position, so that neighbours are adjacent."""
        facts = self._facts[: len(self.keys)]
        in_scope = self._is_one_of(facts["state"], states)
        if projects is not None:
            in_scope &= self._is_one_of(facts["project"], projects)
        slots = np.flatnonzero(in_scope)
        if in_order:
            if self._order is None:
                self._order = np.lexsort((facts["position"], facts["group"]))
            slots = self._order[in_scope[self._order]]

        keyword, query_weight = self._postings.score(np.frombuffer(query.terms, "<u4"), in_scope)
        has_vector = facts["embedder"][slots] == self._codes.get(query.embedder, _GONE)
        similarity = np.zeros(len(slots), np.float32)
        if query.vector is None:
            has_vector[:] = False
        else:
            similarity[has_vector] = self._cosines(query.vector, slots[has_vector])
        return Matches(slots, keyword[slots], query_weight, similarity, has_vector)

    def nearest(self, query: Encoded, projects: Collection[str], states: Collection[str], count: int) -> list[str]:
        """The keys of the rows most like it, by words and by meaning."""
        with self.current():
            found = self.match(query, projects, states)
            scores = found.keyword / max(found.query_weight, 1) + found.similarity / 2
            return [self.keys[found.slots[place]] for place in best(scores, count)]

    def holds_any(self, slots: Slots, terms: bytes) -> NDArray[np.bool_]:
        holds = np.zeros(len(self.keys), np.bool_)
        for holders in self._postings.holders(np.frombuffer(terms, "<u4")):
            holds[holders] = True
        return holds[slots]

    def groups(self, slots: Slots) -> NDArray[np.int32]:
        groups: NDArray[np.int32] = self._facts["group"][slots]
        return groups

    def in_state(self, slots: Slots, state: str) -> NDArray[np.bool_]:
        return self._is_one_of(self._facts["state"][slots], [state])

    def _cosines(self, vector: bytes, slots: Slots) -> Scores:
        query = np.frombuffer(vector, np.int8).astype(np.float32)
        query /= np.linalg.norm(query)
        dots = np.empty(len(slots), np.float32)
        for start in range(0, len(slots), _SCAN_ROWS):
            rows = self._vectors.take(slots[start : start + _SCAN_ROWS], axis=0)
            dots[start : start + _SCAN_ROWS] = np.einsum("ij,j->i", rows.astype(np.float32), query)
        dots *= self._facts["inverse_norm"][slots]
        return dots

    def _is_one_of(self, codes: NDArray[np.int32], names: Collection[str]) -> NDArray[np.bool_]:
        wanted = np.zeros(len(self._codes) + 1, np.bool_)  # the spare last place answers for _GONE
        wanted[[self._codes[name] for name in names if name in self._codes]] = True
        return wanted[codes]

    def _take(self, rows: list[IndexRow]) -> None:
        self._reserve(len(self.keys) + len(rows))
        first_new = len(self.keys)
        slots = [self._slot_for(row) for row in rows]
        self._postings.extend([row.terms for row, slot in zip(rows, slots, strict=True) if slot >= first_new])
        code = self._code
        self._facts[slots] = [
            (code(row.project), code(row.state), code(row.group), row.position, code(row.embedder), hash(row.terms), 0)
            for row in rows
        ]
        self._take_vectors([(slot, row.vector) for slot, row in zip(slots, rows, strict=True) if row.vector])
        self.read_to, self._order = rows[-1].change, None

    def _slot_for(self, row: IndexRow) -> int:
        """Postings only grow, so a row whose words changed moves to a new slot."""
        if (slot := self._slots.get(row.key)) is not None:
            if self._facts["terms_hash"][slot] == hash(row.terms):
                return slot
            self._facts["state"][slot] = _GONE
        self._slots[row.key] = len(self.keys)
        self.keys.append(row.key)
        return len(self.keys) - 1

    def _take_vectors(self, placed: Sequence[tuple[int, bytes]]) -> None:
        if not placed:
            return
        slots, blobs = map(list, zip(*placed, strict=True))
        vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(len(slots), -1)
        if not self._vectors.shape[1]:
            self._vectors = np.zeros((len(self._facts), vectors.shape[1]), np.int8)
        self._vectors[slots] = vectors
        self._facts["inverse_norm"][slots] = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32) ** -0.5

    def _reserve(self, size: int) -> None:
        if size > len(self._facts):
            self._facts, self._vectors = (_grown(array, size * 3 // 2) for array in (self._facts, self._vectors))

    def _code(self, name: str | None) -> int:
        return self._codes.setdefault(name, len(self._codes))


def best(scores: Scores, count: int) -> Slots:
    """The places of the highest scores, highest first."""
    places = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return places[np.lexsort((-places, -scores[places]))]


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    grown = np.zeros((size, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
