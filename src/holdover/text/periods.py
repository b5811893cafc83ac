"""The days that a query names: "last week", "8 May 2026", "上个月", "三月中旬"."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from holdover.text.dates import resolve_dates

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_NUMERALS = "一二三四五六七八九"
_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 4, "几": 4, "两": 2, "a": 1}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365, "天": 1, "周": 7, "星期": 7, "月": 30, "年": 365}
# Days of a month.
_PARTS = dict.fromkeys(["early", "beginning", "start", "初", "上旬"], (1, 10)) | {"中下旬": (11, 31)}
_PARTS |= dict.fromkeys(["mid", "middle", "中", "中旬"], (11, 20)) | {"first half": (1, 15), "second half": (16, 31)}
_PARTS |= dict.fromkeys(["late", "end", "底", "末", "下旬"], (21, 31)) | {"first week": (1, 7), "last week": (24, 31)}
# The first month, and how many. Seasons are the northern ones.
_SEASONS = {"spring": (3, 3), "summer": (6, 3), "autumn": (9, 3), "fall": (9, 3), "winter": (12, 3)}
_SEASONS |= {"春": (3, 3), "夏": (6, 3), "秋": (9, 3), "冬": (12, 3), "暑假": (7, 2), "寒假": (1, 2)}
_SEASONS |= {"上半年": (1, 6), "下半年": (7, 6), "年初": (1, 2), "年底": (11, 2), "年末": (11, 2)}
# A date with no year may be of any of these, counted back from next year.
_YEARS = 12
_MOST_PHRASES = 8

_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_OF_YEAR = rf"(?:(?:,\ ?|\ of\ |\ in\ |\ ){_YEAR}\b)?"
_LEAD = r"\b(?:in|during|on|of|since|from|last|this|between|and|to|around)\ (?:the\ )?"
_PART = rf"(?P<part>{'|'.join(re.escape(part) for part in _PARTS if part.isascii())})(?:\ of)?[\ -]"
_NUMBER = rf"\d\d?|[二三]?十[{_NUMERALS}]?|[{_NUMERALS}]"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}|{_NUMBER})"
_PATTERNS = [
    re.compile(pattern, re.I | re.X | re.A)
    for pattern in (
        rf"(?P<week>the\ week\ of\ )?(?<![\w./-]){_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?![\w/-]|\.\d)",
        rf"(?<![\w./-])(?P<day>\d\d?)[-/.](?P<either>\d\d?)[-/.]{_YEAR}\b",
        rf"\b{_DAY}\ (?:of\ )?{_MONTH}{_OF_YEAR}",
        rf"\b{_MONTH}\ (?:the\ )?{_DAY}{_OF_YEAR}",
        rf"\b(?:{_PART})?{_MONTH}(?:,\ ?|\ of\ |\ in\ |\ ){_YEAR}\b",
        rf"(?:\b{_PART}|{_LEAD}){_MONTH}",  # alone, "may" and "march" are verbs
        rf"{_LEAD}(?P<season>spring|summer|autumn|fall|winter){_OF_YEAR}(?!\ ?(?:boot|back|\w*-))\b",
        rf"\b(?:in|during|of|since)\ {_YEAR}\b",
        rf"\b(?:the\ last|past)\ (?:{_COUNT}\ )?(?P<within>day|week|month|year)s?\b(?!\ of)",
        rf"\b{_COUNT}\ (?P<ago>month|year)s?\ ago\b",
        rf"""(?:{_YEAR}\ ?年的?\ ?)?(?<!\d)(?P<month>{_NUMBER})\ ?月份?
            (?:\ ?(?P<day>{_NUMBER})\ ?[日号](?P<week>那周)?|(?P<part>中下旬|[上中下]旬|[初中底末]))?""",
        rf"(?:{_YEAR}年?的?)?(?P<season>[春夏秋冬](?=[天季])|[暑寒]假|[上下]半年|年[初底末])[天季]?",
        rf"{_YEAR}\ ?年",
        rf"(?:最近|过去|这|近|前(?=几))的?{_COUNT}个?(?P<within>天|周|星期|月|年)",
        rf"{_COUNT}个?(?P<ago>月|年)前",
    )
]
_HINT = re.compile(
    rf"\d|{'|'.join(name[:3] for name in _MONTHS)}|ago|past|last|{'|'.join(_SEASONS)}|[天周期月年]", re.I
)
_RANGE = re.compile(r" ?(?:to|through|until|[到至~–-]) ?", re.I)


class Period(NamedTuple):
    first: date
    last: date


class Dated(NamedTuple):
    periods: list[Period]  # any of which may be meant
    rest: str  # the query without the phrases


def periods_in(query: str, today: date) -> Dated:
    rest = text = resolve_dates(query, today)
    if not _HINT.search(text):
        return Dated([], query)
    phrases: list[tuple[int, int, list[Period]]] = []
    for pattern in _PATTERNS:
        for found in pattern.finditer(rest):
            if len(phrases) < _MOST_PHRASES and (periods := list(_read(found, today))):
                phrases.append((*found.span(), periods))
                rest = rest[: found.start()] + "\0" * len(found[0]) + rest[found.end() :]
    phrases.sort()
    named = [period for *_, periods in phrases for period in periods]
    for (start, end, firsts), (following, _, lasts) in pairwise(phrases):
        between = "between" in text[max(0, start - 8) : end].lower() and text[end:following].strip() in ("and", "")
        if between or _RANGE.fullmatch(text[end:following]) or text[following : following + 3] == "to ":
            named += _spanning(firsts, lasts)
    return Dated(named, re.sub(r"(?i)(?:\b(?:on|in|during|of) )?\0+", " ", rest) if named else query)


def _read(found: re.Match[str], today: date) -> Iterator[Period]:
    part = {name: text.lower() for name, text in found.groupdict().items() if text}
    if unit := part.get("within") or part.get("ago"):
        back = today - timedelta(min(_UNIT_DAYS[unit] * _number(part.get("count", "1")), 36_500))
        slack = timedelta(_UNIT_DAYS[unit] // 2)
        yield Period(back, today) if "within" in part else Period(back - slack, back + slack)
        return
    for year in [int(part["year"])] if "year" in part else range(today.year + 1, today.year + 1 - _YEARS, -1):
        if "either" in part:  # 03/04/2026 is read both ways
            readings = [{"day": part["day"], "month": part["either"]}, {"day": part["either"], "month": part["day"]}]
        else:
            readings = [part]
        for reading in readings:
            with suppress(ValueError):  # no such day
                yield _in_year(year, reading)


def _in_year(year: int, part: dict[str, str]) -> Period:
    if "month" not in part:
        month, months = _SEASONS[part["season"]] if "season" in part else (1, 12)
        carry, following = divmod(month - 1 + months, 12)
        return Period(date(year, month, 1), date(year + carry, following + 1, 1) - timedelta(1))
    month = _number(part["month"])
    if "day" in part:
        day = date(year, month, _number(part["day"]))
        return Period(day, day + timedelta(6 * ("week" in part)))
    first, last = _PARTS.get(part.get("part", ""), (1, 31))
    return Period(date(year, month, first), date(year, month, min(last, monthrange(year, month)[1])))


def _number(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word.isascii() or word in _COUNTS:
        return _COUNTS.get(word) or [name[:3] for name in _MONTHS].index(word[:3]) + 1
    tens, ten, units = word.rpartition("十")
    return (10 * (_NUMERALS.index(tens) + 1) if ten else 0) + (_NUMERALS.index(units) + 1 if units else 0)


def _spanning(firsts: list[Period], lasts: list[Period]) -> list[Period]:
    """From each start to the nearest end. Only one of the two may have its year."""
    spans = [Period(start.first, end.last) for start in firsts for end in lasts if start.first <= end.last]
    return [span for span in spans if len(spans) == 1 or (span.last - span.first).days < 365]
