"""Lists memories and reviews a page at a time."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from holdover.errors import InputError
from holdover.memory import Memory, MemoryType, Review, Status
from holdover.recall.filters import wanted_tags
from holdover.recall.lookup import MAX_HITS, checked_limit
from holdover.store.pages import Pages, Place
from holdover.workspace import Workspace

_START = Place(1e18, "")
_SIFTED_AT_ONCE = 500


class Page[Item](NamedTuple):
    items: list[Item]
    next: str | None  # the cursor of the page after it


class Wanted(NamedTuple):
    """None does not filter."""

    status: Status | None = "active"
    type: MemoryType | None = None
    tags: Iterable[str] | None = None
    all_projects: bool = False


def page(space: Workspace, wanted: Wanted, cursor: str | None, limit: int) -> Page[Memory]:
    limit = max(1, checked_limit(limit, MAX_HITS))
    tags = set(wanted_tags(space, wanted.tags))
    walk = _walk(space, wanted, tags, _place_of(cursor) if cursor else _START, _SIFTED_AT_ONCE if tags else limit + 1)
    places = list(islice(walk, limit + 1))
    if items := space.store.memories.by_ids([place.id for place in places[:limit]]):
        space.store.record_read("list")
    return Page(items, _cursor_of(places[limit - 1]) if len(places) > limit else None)


def page_among(reviews: Iterable[Review], cursor: str | None, limit: int) -> Page[Review]:
    """Oldest first. Answering some between pages skips none of the rest."""
    placed = sorted((Place(review.created_at.timestamp(), review.id), review) for review in reviews)
    after = _place_of(cursor) if cursor else None
    rest = [(place, review) for place, review in placed if after is None or place > after]
    return Page([review for _, review in rest[:limit]], _cursor_of(rest[limit - 1][0]) if len(rest) > limit else None)


def _cursor_of(place: Place) -> str:
    return f"{place.created_at!r}_{place.id}"


def _place_of(cursor: str) -> Place:
    at, _, row_id = cursor.partition("_")
    try:
        if math.isfinite(seconds := float(at)) and row_id.isascii() and row_id.isalnum():
            return Place(seconds, row_id)
    except ValueError:
        pass
    raise InputError("The cursor must be the `next` of an earlier page.")


def _walk(space: Workspace, wanted: Wanted, tags: set[str], place: Place, step: int) -> Iterator[Place]:
    pages = space.store.table(Pages)
    while True:
        places = pages.after(place, space.scope(wanted.all_projects), wanted.status, wanted.type, step)
        tags_of = pages.tags(places) if tags else {}
        yield from (each for each in places if not tags or tags.intersection(tags_of.get(each.id, ())))
        if len(places) < step:
            return
        place = places[-1]
