"""From what a caller asks for to the rows that a search may see."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal, get_args

from holdover.errors import InputError
from holdover.memory import DORMANT, MemoryType, Status, one_of
from holdover.recall.query import Query, seconds_of
from holdover.store.searchable import Filter
from holdover.text.dates import local_date
from holdover.text.periods import Period, periods_in
from holdover.text.vocabulary import canonical_tag
from holdover.workspace import Workspace

Role = Literal["user", "assistant"]
Moment = datetime | date | str | None

_LONGEST_DATE = 60
_INSTANT = 1e-3


def usual_states(query: Query) -> tuple[str, ...]:
    """What the person forgot or corrected stays out, whatever the query says."""
    return ("active", *DORMANT, *["done"] * ("past" in query.cues))


def memory_filter(
    space: Workspace,
    query: Query,
    all_projects: bool = False,
    type: str | None = None,
    tags: Iterable[str] | str | None = None,
    status: str | None = None,
    since: Moment = None,
    until: Moment = None,
) -> Filter:
    states = usual_states(query) if status is None else _chosen(status, Status, "The status")
    types = () if type is None else _chosen(type, MemoryType, "The type")
    return Filter(space.scope(all_projects), states, types, wanted_tags(space, tags), *_between(space, since, until))


def turn_filter(
    space: Workspace, all_projects: bool = False, role: str | None = None, since: Moment = None, until: Moment = None
) -> Filter:
    roles = _chosen(role or "all", Role, "The role")
    return Filter(space.scope(all_projects), roles, (), (), *_between(space, since, until))


def _chosen(value: object, choices: object, what: str) -> tuple[str, ...]:
    return get_args(choices) if str(value).strip().lower() == "all" else (one_of(value, choices, what),)


def wanted_tags(space: Workspace, given: Iterable[str] | str | None) -> tuple[str, ...]:
    if given is None:
        return ()
    names = given.split(",") if isinstance(given, str) else list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(name, str) for name in names):
        raise InputError("Tags must be a list of strings.")
    meanings = space.store.tags.meanings()
    return tuple(meanings.get(tag) or tag for tag in map(canonical_tag, names) if tag)


def _between(space: Workspace, since: Moment, until: Moment) -> tuple[float | None, float | None]:
    """Both ends count: a day named in `until` is searched to its end."""
    start = None if since is None else _span(space, since)[0]
    end = None if until is None else _span(space, until)[1]
    if start is not None and end is not None and start > end:
        raise InputError("`since` is later than `until`.")
    return start, end


def _span(space: Workspace, value: object) -> tuple[float, float]:
    try:
        if isinstance(value, str) and ":" in value:
            value = datetime.fromisoformat(value.strip().upper())
        if isinstance(value, datetime):
            return value.timestamp(), value.timestamp()
        start, end = seconds_of(Period(value, value) if isinstance(value, date) else _period(space, value))
    except (ValueError, OverflowError, OSError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f'Cannot read {str(value)[:_LONGEST_DATE]!r} as a date. Write 2026-05-08, or "last week".'
        ) from None
    return start, end - _INSTANT


def _period(space: Workspace, value: object) -> Period:
    today, text = local_date(space.store.now()), str(value).strip()[:_LONGEST_DATE]
    found, rest, _ = periods_in(text if text.lower().startswith(("last", "this", "next")) else f"in {text}", today)
    periods = sorted(set(found or periods_in(f"in {text}", today).periods))
    if not periods or any(character.isdigit() for character in rest):
        raise ValueError(text)
    if len(periods) == 2 and periods[0].first.year == periods[1].first.year:
        raise InputError(f"{text!r} could be {periods[0].first} or {periods[1].first}. Write the year first.")
    return max((period for period in periods if period.first <= today), default=periods[0])  # the latest May
