"""The rows of one table, each in a slot of a few parallel arrays."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import compress, repeat
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from holdover.store.index.arrays import Mask, Scores, Slots, best, make_room
from holdover.store.index.graph import ByChange, GraphProbe
from holdover.store.index.postings import Keywords, Postings
from holdover.store.index.threads import Threads
from holdover.store.index.vectors import Probe, Vectors
from holdover.store.neighbours import Graph
from holdover.store.searchable import Encoded, Facet, Filter, IndexRows, SearchableTable

_PAGE_ROWS = 10_000
_GONE = -1
_SAMPLE = 192
_MOST_DERIVED = 16
_NOMINATED = 4  # by each route, for each of the nearest


class View(NamedTuple):
    """The rows that a filter lets through."""

    mask: Mask
    rows: int
    mean_length: float
    span: tuple[float, float]  # of their times
    sample: Slots
    facets: list[Facet]


class Cache:
    """The most recently used values."""

    def __init__(self) -> None:
        self._values: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        if key in self._values:
            self._values.move_to_end(key)
        return self._values.get(key)

    def put(self, key: Hashable, value: object, most: int) -> None:
        self._values[key] = value
        while len(self._values) > most:
            self._values.popitem(last=False)


class Index:
    def __init__(self, table: SearchableTable, lock: AbstractContextManager[Any], graph: Graph | None = None) -> None:
        self._table, self._lock, self._graph = table, lock, graph
        self._removals = 0
        self.clear()

    def clear(self) -> None:
        self.read_to = 0
        self.keys: list[str] = []
        self.slots: dict[str, int] = {}
        self.facets: list[Facet] = []
        self.facet_codes = np.zeros(0, np.int32)
        self.changes = np.zeros(0, np.int64)
        self.times = np.zeros(0, np.float64)
        self.traits = np.zeros(0, np.uint8)
        self._wordings = np.zeros(0, np.int64)  # a hash of the terms
        self.postings, self.threads = Postings(), Threads()
        self._facet_names: dict[str, int] = {}
        self._allowed = Cache()  # for each filter, a byte for each facet
        self._sessions: dict[str, int] = {}
        self._vectors: dict[tuple[str | None, int], Vectors] = {}
        self._forget_results()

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

    def view(self, wanted: Filter) -> View:
        return self.derived(wanted, lambda: self._view(wanted))

    def derived[Value](self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Made once, until any row changes."""
        if (value := self._derived.get(key)) is None:
            self._derived.put(key, value := make(), _MOST_DERIVED)
        return cast(Value, value)

    def keywords(self, words: list[bytes], view: View) -> Keywords:
        return Keywords(self.postings, words, view.mask, view.rows, view.mean_length)

    def probe(self, query: Encoded, direction: Scores | None = None) -> Probe | None:
        """Along the query's vector, or another direction of its embedder. None if nothing can be compared."""
        if not query.vector or not (vectors := self._vectors.get((query.embedder, len(query.vector)))):
            return None
        along = np.frombuffer(query.vector, np.int8).astype(np.float32) if direction is None else direction
        if self._graph and query.embedder and self._graph.serves(len(self.keys)):
            return GraphProbe(vectors, along, self._graph, query.embedder, self.derived("by change", self._by_change))
        return Probe(vectors, along, len(self.keys))

    def nearest(self, query: Encoded, wanted: Filter, count: int) -> list[str]:
        """The keys of the rows most like it, by words and by meaning."""
        with self.current():
            view = self.view(wanted)
            words = [query.terms[start : start + 4] for start in range(0, len(query.terms), 4)]
            keywords, probe = self.keywords(words, view), self.probe(query)
            routes = [route.leading(view.mask, _NOMINATED * count) for route in (keywords, probe) if route]
            slots = np.unique(np.concatenate([*routes, view.sample[: 2 * count]]))
            scores = keywords.bm25(keywords.repeats(slots), slots) / max(
                float(keywords.weights.sum()) + keywords.absent, 1
            )
            return [
                self.keys[slot] for slot in slots[best(scores + probe.cosines(slots) / 2 if probe else scores, count)]
            ]

    def _by_change(self) -> ByChange:
        changes = self.changes[: len(self.keys)]
        return ByChange(slots := changes.argsort(kind="stable"), changes[slots])

    def _forget_results(self) -> None:
        self._derived = Cache()
        self.results = Cache()  # for searches to keep what holds until any row changes

    def _view(self, wanted: Filter) -> View:
        size = len(self.keys)
        # Facets are only ever added, and a store with many tags has one for nearly every row.
        allowed = self._allowed.get(wanted) or b""
        self._allowed.put(wanted, allowed := allowed + bytes(map(wanted.allows, self.facets[len(allowed) :])), 64)
        mask: Mask = np.frombuffer(allowed + b"\0", np.bool_).take(self.facet_codes[:size])  # the last is for _GONE
        if wanted.since is not None:
            mask &= self.times[:size] >= wanted.since
        if wanted.until is not None:
            mask &= self.times[:size] <= wanted.until
        slots = np.flatnonzero(mask)
        sample = slots[:: -1 - len(slots) // _SAMPLE].copy()
        mean_length = max(1.0, float(self.postings.lengths[sample].sum()) / max(1, len(sample)))
        times = self.times[slots]
        span = (float(times.min()), float(times.max())) if len(slots) else (0, 0)
        return View(mask, len(slots), mean_length, span, sample, list(compress(self.facets, allowed)))

    def _take(self, rows: IndexRows) -> None:
        self._forget_results()
        wordings = np.fromiter(map(hash, rows.terms), np.int64, len(rows.terms))
        slots, are_new = self._place(rows.keys, wordings)
        make_room(len(self.keys), self.facet_codes, self.changes, self.times, self.traits, self._wordings)
        self.changes[slots] = rows.changes
        self.facet_codes[slots] = _coded(rows.facets, self._facet_names)
        self.facets += map(Facet.parse, list(self._facet_names)[len(self.facets) :])
        self.times[slots], self.traits[slots], self._wordings[slots] = rows.times, rows.traits, wordings
        self.postings.extend(list(compress(rows.terms, are_new.tolist())))
        self.threads.extend(_coded(rows.sessions, self._sessions)[are_new], np.array(rows.positions)[are_new])
        self._take_vectors(rows, slots)
        self.read_to = rows.changes[-1]

    def _place(self, keys: Sequence[str], wordings: NDArray[np.int64]) -> tuple[Slots, Mask]:
        """Postings only grow, so a row whose words changed moves to a new slot."""
        slots = np.fromiter(map(self.slots.get, keys, repeat(_GONE)), np.intp, len(keys))
        known = np.flatnonzero(slots != _GONE)
        for place in known[self._wordings[slots[known]] != wordings[known]]:
            self.facet_codes[slots[place]] = _GONE
            self.threads.cut_out(int(slots[place]))
            slots[place] = _GONE
        are_new = slots == _GONE
        new = list(compress(keys, are_new.tolist()))
        numbers = range(len(self.keys), len(self.keys) + len(new))
        slots[are_new] = numbers
        self.slots.update(zip(new, numbers, strict=True))
        self.keys += new
        return slots, are_new

    def _take_vectors(self, rows: IndexRows, slots: Slots) -> None:
        makers = list(zip(rows.embedders, map(len, rows.vectors), strict=True))
        for name, width in set(makers) - self._vectors.keys():
            if width:
                self._vectors[name, width] = Vectors(width)
        for maker, vectors in self._vectors.items():
            vectors.reserve(len(self.keys))
            vectors.drop(slots)
            if any(made := list(map(maker.__eq__, makers))):
                vectors.put(slots[made], list(compress(rows.vectors, made)), list(compress(rows.more_vectors, made)))


def _coded(names: Sequence[str], codes: dict[str, int]) -> NDArray[np.int32]:
    for name in dict.fromkeys(names):
        codes.setdefault(name, len(codes))
    return np.fromiter(map(codes.__getitem__, names), np.int32, len(names))
