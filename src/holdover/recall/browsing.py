"""Lists and searches memories for a person who is looking them over. Looking revives nothing."""

from typing import NamedTuple

from holdover.memory import Memory, Tier
from holdover.recall import lookup, shared
from holdover.recall.freshness import tier_of
from holdover.recall.paging import Page, Wanted, page
from holdover.store.showings import Showing, Showings
from holdover.workspace import Workspace

_SEARCHED_FOR_A_TIER = 200  # the index does not know tiers
_MOST_SHOWINGS = 50


class Entry(NamedTuple):
    memory: Memory
    tier: Tier
    is_weak: bool = False  # of a search: among the nearest, but not near


class Life(NamedTuple):
    """Where a memory stands, and what has been made of it."""

    memory: Memory
    tier: Tier
    showings: list[Showing]  # the latest


def browse(space: Workspace, query: str, wanted: Wanted, cursor: str | None, limit: int) -> Page[Entry]:
    """A search has one page."""
    if not query.strip():
        found = page(space, wanted, cursor, limit)
        return Page([_entry(space, memory) for memory in shared.marked(space, found.items)], found.next)
    filters = wanted._asdict() | {"status": wanted.status or "all"}  # with a status, nothing is woken
    tier = filters.pop("tier")
    entries = [
        _entry(space, hit.memory)._replace(
            is_weak=hit.relevance <= space.settings.relevance_floor and not _spells(query, hit.memory)
        )
        for hit in lookup.recall(space, query, max(limit, _SEARCHED_FOR_A_TIER) if tier else limit, filters)
        if hit.memory
    ]
    entries = sorted((entry for entry in entries if tier in (None, entry.tier)), key=lambda entry: entry.is_weak)
    return Page(entries[:limit], None)


def life(space: Workspace, memory_id: str) -> Life:
    memory, store = lookup.get(space, memory_id), space.store
    showings = store.table(Showings).of_memory(memory.id, _MOST_SHOWINGS)
    return Life(memory, _entry(space, memory).tier, showings)


def _entry(space: Workspace, memory: Memory) -> Entry:
    return Entry(memory, tier_of(memory, space.store.now(), space.settings))


def _spells(query: str, memory: Memory) -> bool:
    """The last word may be half typed, which no keyword matches."""
    text = " ".join([memory.content, *memory.tags]).casefold()
    return all(word in text for word in query.casefold().split())
