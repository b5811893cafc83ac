"""Lists memories and reviews a page at a time."""

import math
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import compress, islice
from typing import NamedTuple, get_args

from holdover.errors import InputError
from holdover.memory import Memory, MemoryType, Review, Status, Tier, one_of
from holdover.recall.filters import wanted_tags
from holdover.recall.lookup import MAX_HITS, checked_limit
from holdover.store.pages import Pages, Place, Sieve, TierBounds
from holdover.store.searchable import Filter
from holdover.workspace import Workspace

_START = Place(1e18, "")
_FEW = 1_000


class Page[Item](NamedTuple):
    items: list[Item]
    next: str | None  # the cursor of the page after it


class Wanted(NamedTuple):
    """None does not filter."""

    status: Status | None = "active"
    type: MemoryType | None = None
    tags: Iterable[str] | None = None
    tier: Tier | None = None
    all_projects: bool = False


def page(space: Workspace, wanted: Wanted, cursor: str | None, limit: int) -> Page[Memory]:
    limit, start = max(1, checked_limit(limit, MAX_HITS)), _place_of(cursor) if cursor else _START
    sieve = _sieve(space, wanted)
    if tags := wanted_tags(space, wanted.tags):
        places = list(islice(_tagged(space, tags, start, sieve), limit + 1))
    else:
        places = space.store.table(Pages).after(start, sieve, limit + 1)
    if items := space.store.memories.by_ids([place.id for place in places[:limit]]):
        space.store.record_read("list")
    return Page(items, _next(places, limit))


def count(space: Workspace, wanted: Wanted) -> int:
    """Of one status, whatever their tags."""
    return space.store.table(Pages).count(_START, _sieve(space, wanted))


def page_among[Item: (Memory, Review)](items: Iterable[Item], cursor: str | None, limit: int) -> Page[Item]:
    """For a list that is read whole anyway. Oldest first, and losing some between pages skips none of the rest."""
    placed = {Place(item.created_at.timestamp(), item.id): item for item in items}
    after = _place_of(cursor) if cursor else None
    places = sorted(place for place in placed if after is None or place > after)
    return Page([placed[place] for place in places[:limit]], _next(places, limit))


def _sieve(space: Workspace, wanted: Wanted) -> Sieve:
    settings, now = space.settings, space.store.now()
    hot_since, warm_since = ((now - timedelta(days)).timestamp() for days in (settings.hot_days, settings.warm_days))
    return Sieve(
        wanted.status and one_of(wanted.status, Status, "The status"),
        space.scope(wanted.all_projects),
        wanted.type and one_of(wanted.type, MemoryType, "The type"),
        wanted.tier and one_of(wanted.tier, Tier, "The tier"),
        TierBounds(hot_since, settings.hot_uses, warm_since),
    )


def _tagged(space: Workspace, tags: tuple[str, ...], place: Place, sieve: Sieve) -> Iterator[Place]:
    """SQL cannot look inside tags, which may be sealed. The search index knows who has them."""
    index, pages = space.store.memory_index, space.store.table(Pages)
    wanted = Filter(None, (*get_args(Status), "summary"), tags=tags)
    with index.current():
        ids = index.derived(("ids", wanted), lambda: set(compress(index.keys, index.view(wanted).mask.tolist())))
    if len(ids) <= _FEW:
        yield from pages.among(ids, place, sieve)
        return
    while places := pages.after(place, sieve, _FEW):
        yield from (each for each in places if each.id in ids)
        place = places[-1]


def _next(places: list[Place], limit: int) -> str | None:
    return "{!r}_{}".format(*places[limit - 1]) if len(places) > limit else None


def _place_of(cursor: str) -> Place:
    at, _, row_id = cursor.partition("_")
    try:
        if math.isfinite(seconds := float(at)) and row_id.isascii() and row_id.isalnum():
            return Place(seconds, row_id)
    except ValueError:
        pass
    raise InputError("The cursor must be the `next` of an earlier page.")
