"""Explains a search: how the query was read, and what became of each row. It changes nothing."""

from typing import NamedTuple

from holdover.errors import InputError, NotFoundError
from holdover.memory import Hit, Memory
from holdover.recall.boosts import adjusted
from holdover.recall.choose import choose
from holdover.recall.earlier import is_out_of_date
from holdover.recall.filters import memory_filter, turn_filter
from holdover.recall.floor import floor_of
from holdover.recall.query import read_query
from holdover.recall.rank import Ranking, hits_at, rank
from holdover.recall.search import best_hits, unavailable
from holdover.store.searchable import Filter
from holdover.workspace import Workspace

_RANKS_TOLD = 200
_SAID_TOLD = 3


class Fate(NamedTuple):
    hit: Hit
    in_scope: bool
    routes: list[str]  # those that found it
    rank: int | None  # in a deliberate search
    shown: bool  # in front of the query as a prompt
    cut: str  # what kept it from that


class Explanation(NamedTuple):
    subject: str  # what is searched for
    terms: list[str]
    cues: list[str]
    topics: list[str]
    periods: list[str]
    speakers: list[str]
    by_meaning: bool  # otherwise by keywords alone
    in_scope: int
    floor: float
    stored: bool | None  # whether the id is a memory's, if one was given
    fates: list[Fate]
    said: list[Hit]  # when no memory is shown: turns that match, and that may never have become one


def why(
    space: Workspace, text: str, memory_id: str | None, limit: int, *, history: bool, session: str | None, known: str
) -> Explanation:
    if history and memory_id is not None:
        raise InputError("An id is a memory's. Leave it out to explain a search of history.")
    query, memory = read_query(space, text, session), _stored(space, memory_id)
    wanted = turn_filter(space) if history else memory_filter(space, query)
    ranking = rank(space, query, wanted, limit, history=history)
    found = best_hits(space, ranking, max(limit, _RANKS_TOLD))
    verdicts = {} if history else {hit.key: cut for hit, cut in choose(space, ranking, session, known)}
    ranks = {hit.key: place for place, hit in enumerate(found, 1)}

    def fate(hit: Hit) -> Fate:
        barred, routes = unavailable(space, ranking, hit), ranking.routes_to(hit.key)
        cut = barred or verdicts.get(hit.key, "below the floor" if routes else "found by no route")
        if cut == "below the floor" and ranking.relevance_of(hit.key) > floor_of(space, ranking):
            cut = "past the limit of items"
        in_scope = not barred or barred == "archived"
        return Fate(hit, in_scope, routes, ranks.get(hit.key), not (history or cut), "" if history else cut)

    if memory_id is None:
        told = [hit for place, hit in enumerate(found) if place < limit or verdicts.get(hit.key) == ""]
    else:
        told = (
            [next((hit for hit in found if hit.key == memory.id), None) or _scored(space, ranking, memory)]
            if memory
            else []
        )
    is_silent = not history and memory_id is None and all(verdicts.values())
    return Explanation(
        ranking.query.subject,
        list(dict.fromkeys(ranking.query.terms)),
        sorted(query.cues),
        sorted(query.topics),
        [f"{first} to {last}" for first, last in query.periods if first <= space.store.now().date()][:3],
        list(ranking.query.speakers),
        "meaning" in ranking.routes if ranking.keys else bool(space.search_embedder()),
        ranking.rows,
        floor_of(space, ranking),
        None if memory_id is None else memory is not None,
        list(map(fate, told)),
        _said(space, ranking) if is_silent else [],
    )


def _stored(space: Workspace, memory_id: str | None) -> Memory | None:
    try:
        return None if memory_id is None else space.store.memories.get(memory_id)
    except NotFoundError:
        return None


def _scored(space: Workspace, ranking: Ranking, memory: Memory) -> Hit:
    """As it would score if it were found. One that is out of scope is first let in."""
    usual = ranking.wanted
    projects = usual.projects and (*usual.projects, memory.project or "")
    wider = rank(
        space, ranking.query, Filter(projects, (*usual.states, memory.status)), 1, history=False, also=memory.id
    )
    places = [place for place, key in enumerate(wider.keys) if key == memory.id]
    return next(iter(adjusted(space, ranking.query, hits_at(space, wider, places))), Hit(0, {}, memory))


def _said(space: Workspace, of_memories: Ranking) -> list[Hit]:
    plain = space._replace(settings=space.settings._replace(ranking="fitted", rerank=False))
    ranking = rank(plain, of_memories.query, turn_filter(space, role="user"), _SAID_TOLD, history=True)
    matches = [hit for hit in best_hits(plain, ranking, _SAID_TOLD) if hit.relevance > space.settings.relevance_floor]
    return [hit for hit in matches if hit.turn and not is_out_of_date(space, hit.turn)]
