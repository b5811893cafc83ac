"""The one ranker, for memories and for history: routes nominate rows, and weighted signals order them."""

import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from holdover.memory import RELEVANCE, Hit
from holdover.models.network import directions
from holdover.models.situations import Situation, situation_of
from holdover.recall.query import Query, among_speakers
from holdover.recall.routes import Search
from holdover.recall.signals import Levels, memory_levels
from holdover.recall.surroundings import neighbours, turn_levels
from holdover.recall.variety import crowd_levels, variety_levels
from holdover.store.index.arrays import Mask, Scores
from holdover.store.searchable import Encoded, Filter, SearchableTable
from holdover.text.terms import terms
from holdover.weights import weights_of
from holdover.workspace import Workspace

_LEAST_NOMINATED = 60
_ALWAYS_NAMED = ("meaning", "keywords")  # of the others, a hit names only those that count
# A search first embeds this much of what still waits for a vector. The rest is left to the job.
_FILL_ROWS, _FILL_BYTES = 32, 3_000


class Ranking(NamedTuple):
    """Holds no stored text, only keys: the rows are read afresh each time."""

    query: Query
    wanted: Filter
    of_turns: bool
    rows: int = 0  # in scope
    situation: Situation | None = None
    keys: Sequence[str] = ()  # best first
    names: Sequence[str] = ()
    levels: Scores = np.zeros((0, 0), np.float32)  # a line for each key, and a column for each name
    relevances: Sequence[float] = ()
    routes: Mapping[str, Mask] = {}  # whether each found each key

    def levels_of(self, name: str) -> list[float]:
        levels: list[float] = self.levels[:, self.names.index(name)].tolist() if self.keys else []
        return levels

    def relevance_of(self, key: str) -> float:
        return self.relevances[self.keys.index(key)] if key in self.keys else 0

    def routes_to(self, key: str) -> list[str]:
        return [name for name, found in self.routes.items() if key in self.keys and found[self.keys.index(key)]]


def fitted_weights(space: Workspace) -> Mapping[str, float]:
    return weights_of("fitted", space.settings.weights if space.settings.ranking == "fitted" else ())


def rank(space: Workspace, query: Query, wanted: Filter, count: int, *, history: bool, also: str = "") -> Ranking:
    """At least the best `count`. The row with the key `also` is scored even if no route finds it."""
    store = space.store
    table, index = (store.turns, store.turn_index) if history else (store.memories, store.memory_index)
    if not query.text or table.is_empty():
        return Ranking(query, wanted, history)
    if not index.read_to:  # the first search: the model loads, mostly outside Python, while the rows are read
        threading.Thread(target=space.search_embedder, daemon=True).start()
        index.catch_up()
    embedder = space.search_embedder()
    if embedder and not space.settings.has_endpoint:  # a prompt must not wait for a batch on another machine
        _fill_a_few(space, table, embedder.name)
    count, weights = max(_LEAST_NOMINATED, count), fitted_weights(space)
    key = (query, wanted, count, also, embedder and embedder.name, *weights.values())
    with index.current():
        if isinstance(cached := index.results.get(key), Ranking):
            return cached
        if not (view := index.view(wanted)).rows and not also:
            return Ranking(query, wanted, history)
        if history:
            query = among_speakers(query, {facet.kind for facet in view.facets} - {""})
    encoded = space.embed_query(query.subject)  # other threads need not wait for this
    situation = None if history or space.settings.has_endpoint else _situation(query, encoded)
    with index.current():
        ranking = _ranked(Search(index, wanted, query, encoded, situation, history), count, weights, also)
        if encoded.vector or not embedder:  # a failure may pass
            index.results.put(key, ranking, space.settings.cached_queries)
    return ranking


def hits_at(space: Workspace, ranking: Ranking, places: Sequence[int]) -> list[Hit]:
    weights, by_key = fitted_weights(space), {ranking.keys[place]: place for place in places}

    def hit(key: str) -> Hit:
        levels = zip(ranking.names, ranking.levels[by_key[key]].tolist(), strict=True)
        signals = {name: level * weights[name] for name, level in levels if level or name in _ALWAYS_NAMED}
        return Hit(sum(signals.values()), signals)

    if ranking.of_turns:
        return [hit(turn.key)._replace(turn=turn) for turn in space.store.turns.by_keys(list(by_key))]
    return [hit(memory.id)._replace(memory=memory) for memory in space.store.memories.by_ids(list(by_key))]


def _ranked(search: Search, count: int, weights: Mapping[str, float], also: str) -> Ranking:
    index, routes = search.index, search.routes(count)
    if search.of_turns:
        routes["neighbour"] = neighbours(search, routes)
    asked_for = np.array([index.slots[also]] if also in index.slots else [], np.intp)
    slots = np.unique(np.concatenate([*routes.values(), asked_for]))
    ranking = Ranking(search.query, search.wanted, search.of_turns, search.view.rows, search.situation)
    if not len(slots):
        return ranking
    named = (turn_levels if search.of_turns else memory_levels)(search, slots)
    levels, parts = _weighed(named, weights)
    relevances = parts[:, [name in RELEVANCE for name in named]].sum(axis=1)
    variety = (
        variety_levels(search, slots, parts.sum(axis=1), weights)
        if search.of_turns
        else crowd_levels(search, slots, relevances)
    )
    levels, parts = map(np.hstack, zip((levels, parts), _weighed(variety, weights), strict=True))
    order = np.lexsort((-slots, -index.times[slots], -parts.sum(axis=1)))
    found = {name: np.zeros(len(slots), np.bool_) for name in routes}
    for name, nominated in routes.items():
        found[name][slots.searchsorted(nominated)] = True
    return ranking._replace(
        keys=[index.keys[slot] for slot in slots[order].tolist()],
        names=[*named, *variety],
        levels=levels[order],
        relevances=relevances[order].tolist(),
        routes={name: are_found[order] for name, are_found in found.items()},
    )


def _weighed(named: Levels, weights: Mapping[str, float]) -> tuple[Scores, Scores]:
    """A line for each row and a column for each name: the levels, and what they add to the score."""
    levels = np.array(list(named.values()), np.float32).T
    return levels, levels * np.array([weights[name] for name in named], np.float32)


def _situation(query: Query, encoded: Encoded) -> Situation | None:
    return situation_of(terms(query.subject), directions([encoded.vector])[0]) if encoded.vector else None


def _fill_a_few(space: Workspace, table: SearchableTable, embedder: str) -> None:
    if rows := table.lacking_vectors(embedder, _FILL_ROWS, _FILL_BYTES):
        with space.store.if_writable():
            space.fill_vectors(table, rows)
