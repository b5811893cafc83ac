"""The store from a distance: what there is to filter by, whether it has changed, and how it has gone lately."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, get_args

from holdover.capture import tags
from holdover.errors import InputError
from holdover.memory import MemoryType, Tier
from holdover.recall.paging import Wanted, count
from holdover.store.figures import Figures
from holdover.store.showings import Showings
from holdover.workspace import Workspace

MOST_DAYS = 3_660


class Pulse(NamedTuple):
    version: str  # differs once a memory or a turn has changed
    reviews: int


class Outline(NamedTuple):
    user: str
    projects: list[str]
    tags: list[str]
    pulse: Pulse


class Day(NamedTuple):
    day: date
    stored: int  # by the end of it, less those that have since been replaced or erased
    added: int
    given: int  # memories that a session had for the first time
    used: int
    tokens: int  # spent on a language model


class Trends(NamedTuple):
    days: list[Day]
    types: dict[str, int]  # of the active memories
    tiers: dict[str, int]


def pulse(space: Workspace) -> Pulse:
    figures = space.store.table(Figures)
    return Pulse(figures.version(), figures.open_questions())


def outline(space: Workspace) -> Outline:
    """It counts no memories, so it costs the same in a store of any size."""
    store = space.store
    names = sorted({*tags.approved(space), *store.tags.waiting_names()})
    return Outline(store.user, store.table(Figures).project_names(), names, pulse(space))


def trends(space: Workspace, days: int) -> Trends:
    if not isinstance(days, int) or not 1 <= days <= MOST_DAYS:
        raise InputError(f"The days must be a whole number from 1 to {MOST_DAYS:,}.")
    return Trends(
        _series(space, days),
        {name: count(space, Wanted(type=name, all_projects=True)) for name in get_args(MemoryType)},
        {name: count(space, Wanted(tier=name, all_projects=True)) for name in get_args(Tier)},
    )


def _series(space: Workspace, count: int) -> list[Day]:
    store, figures = space.store, space.store.table(Figures)
    days = [store.now().astimezone().date() - timedelta(back) for back in reversed(range(count))]
    start, *_ = midnights = [datetime.combine(day, time()).astimezone() for day in days]
    bounds = [midnight.timestamp() for midnight in midnights]

    def by_day(times: Iterable[float | None]) -> Counter[int]:
        return Counter(bisect_right(bounds, at) - 1 for at in times if at is not None)

    showings, spend = store.table(Showings).times_since(start), figures.spend_since(str(days[0]))
    given, used = by_day(at for at, _ in showings), by_day(at for _, at in showings)
    added, stored, series = by_day(figures.stored_since(start)), figures.stored_before(start), []
    for place, day in enumerate(days):
        stored += added[place]
        series.append(Day(day, stored, added[place], given[place], used[place], spend.get(str(day), 0)))
    return series
