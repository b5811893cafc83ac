"""Reads times as programs, spreadsheets and people write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from holdover.capture.intake import clean, moment
from holdover.errors import InputError

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d+)?", re.I)
_SHORT_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)\b")
_CHINESE_DATE = re.compile(r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*[日号]?")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)(?=[-+]\d)|\s*\([^()]*\)$")  # dateutil would read GMT+8 as eight hours behind
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_UNIX_SECONDS = (1e8, 1e10)  # 1973 to 2286
_LONGEST = 80
_MONTHS = 12


def read_time(value: object, day_first: bool | None = None) -> datetime:
    """`day_first` says how to read 01/02/2026. Without it, that is refused."""
    text = str(value).strip()
    if isinstance(value, datetime):
        return moment(value)
    with suppress(ValueError, OverflowError):
        if _NUMBER.fullmatch(text) and (at := _from_number(float(text.replace(",", ".")))):
            return moment(at)
    with suppress(InputError):
        return moment(text)
    if short := _SHORT_DATE.match(text):
        day_first = day_first if (shown := shows_day_first(text)) is None else shown
        if day_first is None and int(short[1]) != int(short[3]):
            raise InputError(f"{short[0]!r} could have the day or the month first. Write it as 2026-05-08.")
    with suppress(ValueError, OverflowError):
        if len(text) <= _LONGEST and (written := _written(text, bool(short and day_first))):
            return moment(written)
    raise InputError(f"cannot read {clean(text)[:60]!r} as a time. Write 2026-05-08, or 2026-05-08T13:56:00+00:00.")


def time_or_none(value: object) -> datetime | None:
    try:
        return read_time(value)
    except InputError:
        return None


def shows_day_first(value: object) -> bool | None:
    """What a date such as 25/01/2026 shows of how its file writes them. Dots always mean that the day is first."""
    if not isinstance(value, str) or not (short := _SHORT_DATE.match(value.strip())):
        return None
    return False if int(short[3]) > _MONTHS else True if int(short[1]) > _MONTHS or short[2] == "." else None


def _from_number(number: float) -> datetime | float | None:
    if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    in_seconds = (number / per_second for per_second in (1, 1e3, 1e6, 1e9))
    return next((each for each in in_seconds if _UNIX_SECONDS[0] <= each < _UNIX_SECONDS[1]), None)


def _written(text: str, day_first: bool) -> datetime | None:
    from dateutil.parser import parse  # type: ignore[import-untyped]

    text = _NAMED_OFFSET.sub("", _CHINESE_DATE.sub(r"\1-\2-\3 ", text))
    # A part that is left out comes from the default, so two defaults show whether the date is whole.
    one, other = (parse(text, default=datetime(2000 + n, n, n), dayfirst=day_first, tzinfos=_offset) for n in (1, 3))
    return one if one == other else None


def _offset(name: str | None, seconds: int | None) -> int | None:
    """A name such as CST means several zones, so such a time is taken as local."""
    return seconds
