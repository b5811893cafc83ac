"""The days that a query names: "last week", "8 May 2026", "上个月", "三月中旬"."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import reduce
from itertools import pairwise, product
from typing import NamedTuple

from holdover.text.dates import CHINESE_COUNT, COUNT, NUMERALS, WEEKDAYS, number_of, with_dates

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_ROUGHLY = {"few": 4, "couple of": 2, "几": 4}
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
_YEARS_AHEAD = 5  # past these, 2048 is only a number
LONG_AGO = date(1971, 1, 1)  # Windows has no timestamps for much earlier days
_A_DAY = timedelta(1)
# Other ways to say what is read below.
_SYNONYMS = {
    re.compile(pattern, re.I): plain
    for pattern, plain in {
        r"\b(yesterday|today|(?:last|this) (?:week|month|year))['’]s\b": r"\1",
        r"\blast night\b": "yesterday",
        r"\bthis (?:morning|afternoon|evening)\b": "today",
        r"\blast weekend\b": "last saturday to last sunday",
        "昨[晚夜]": "昨天",
        "今早": "今天",
        "上个?周末": "上周六到上周日",
        "前两天": "前几天",
        "(?<![以之目提当])前年": "2年前",
        "(?<![上下])半年": "6个月",
    }.items()
}

_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_OF_YEAR = rf"(?:(?:,\ ?|\ of\ |\ in\ |\ ){_YEAR}\b)?"
_LEAD = r"\b(?:in|during|on|of|since|before|after|from|last|this|between|and|to|around)\ (?:the\ )?"
_PART = rf"(?P<part>{'|'.join(re.escape(part) for part in _PARTS if part.isascii())})(?:\ of)?[\ -]"
_NUMBER = rf"\d\d?|[二三]?十[{NUMERALS}]?|[{NUMERALS}]"
_COUNT = rf"(?:a\ )?(?P<count>few|couple\ of|几|{COUNT}|{CHINESE_COUNT})"
_TO_DAY = r"(?:\ ?(?:[–-]|to|and)\ ?(?P<last_day>\d\d?)(?:st|nd|rd|th)?\b)?"
_PATTERNS = [
    re.compile(pattern, re.I | re.X | re.A)
    for pattern in (
        rf"(?P<week>the\ week\ of\ )?(?<![\w./-]){_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?![\w/-]|\.\d)",
        rf"(?<![\w./-])(?P<day>\d\d?)[-/.](?P<either>\d\d?)[-/.]{_YEAR}\b",
        rf"\b{_DAY}{_TO_DAY}\ (?:of\ )?{_MONTH}{_OF_YEAR}",
        rf"\b{_MONTH}\ (?:the\ )?{_DAY}{_TO_DAY}{_OF_YEAR}",
        rf"\b(?:{_PART})?{_MONTH}(?:,\ ?|\ of\ |\ in\ |\ ){_YEAR}\b",
        rf"(?:\b{_PART}|{_LEAD}){_MONTH}",  # alone, "may" and "march" are verbs
        rf"{_LEAD}(?P<season>spring|summer|autumn|fall|winter){_OF_YEAR}(?!\ ?(?:boot|back|\w*-))\b",
        rf"\b(?:in|during|of|since|before|after)\ {_YEAR}\b",
        rf"\b(?:on|since)\ (?P<weekday>{'|'.join(WEEKDAYS)})\b",
        rf"\b(?:the\ last|past|last(?=\ \w+\ \w+s\b))\ (?:{_COUNT}\ )?(?P<within>day|week|month|year)s?\b(?!\ of)",
        rf"\b{_COUNT}\ (?P<ago>day|week|month|year)s?\ ago\b",
        rf"""(?:{_YEAR}\ ?年的?\ ?)?(?<![\d统唯同每第])(?P<month>{_NUMBER})\ ?月份?
            (?:\ ?(?P<day>{_NUMBER})\ ?[日号](?:(?P<week>那周)|[到至~-](?P<last_day>{_NUMBER})[日号])?
              |(?P<part>中下旬|[上中下]旬|[初中底末]))?""",
        rf"(?:{_YEAR}年?的?)?(?P<season>[春夏秋冬](?=[天季])|[暑寒]假|[上下]半年|年[初底末])[天季]?",
        rf"{_YEAR}\ ?年",
        rf"(?:最近|过去|这|近|前(?=几))的?{_COUNT}个?(?P<within>天|周|星期|月|年)",
        rf"{_COUNT}个?(?P<ago>天|月|年)前",
    )
]
_HINT = re.compile(
    rf"\d|{'|'.join(name[:3] for name in _MONTHS)}|ago|past|last|day|{'|'.join(_SEASONS)}|[天周期月年]", re.I
)
_UNSURE = re.compile(rf"(?!last|this)(?:{_LEAD})(?:[a-z]+\.?|\d{{4}})|\d+ (?-i:may)", re.I)
_OPENING = re.compile(r"\b(since|before|after|last(?! week)) ", re.I)
_CHINESE_SIDES = {"以来": "since", "以前": "before", "之前": "before", "以后": "after", "之后": "after"}
_RANGE = re.compile(r" ?(?:to|through|until|[到至~–-]) ?(?:on )?", re.I)


class Period(NamedTuple):
    first: date
    last: date


class Dated(NamedTuple):
    periods: list[Period]  # any of which may be meant
    rest: str  # the query without the phrases
    cautious_rest: str  # with those that may be no time at all: "in Spring", "from Jan", "a size of 2000"


class _Phrase(NamedTuple):
    start: int
    end: int
    periods: list[Period]
    is_sure: bool


def periods_in(query: str, today: date) -> Dated:
    text = query
    for pattern, plain in _SYNONYMS.items():
        text = pattern.sub(plain, text)
    text = with_dates(text, today)
    if not _HINT.search(text) or not (phrases := _phrases(text, today)):
        return Dated([], query, query)
    named = [period for phrase in phrases for period in _as_led(text, phrase, today)]
    for (start, end, firsts, _), (following, _, lasts, _) in pairwise(phrases):
        between = "between" in text[max(0, start - 8) : end].lower() and text[end:following].strip() in ("and", "")
        if between or _RANGE.fullmatch(text[end:following]) or text[following : following + 3] == "to ":
            named += _spanning(firsts, lasts)
    return Dated(named, _without(text, phrases), _without(text, [each for each in phrases if each.is_sure]))


def _phrases(text: str, today: date) -> list[_Phrase]:
    phrases: list[_Phrase] = []
    for pattern in _PATTERNS:
        for found in pattern.finditer(text):
            start, end = found.span()
            is_half_a_range = found[0].lower().startswith(("to ", "and ")) and not text[:start].endswith("\0 ")
            if len(phrases) < _MOST_PHRASES and not is_half_a_range and (periods := list(_read(found, today))):
                phrases.append(_Phrase(start, end, periods, not _UNSURE.fullmatch(found[0])))
                text = _blanked(text, phrases[-1])
    return sorted(phrases)


def _blanked(text: str, phrase: _Phrase) -> str:
    return text[: phrase.start] + "\0" * (phrase.end - phrase.start) + text[phrase.end :]


def _without(text: str, phrases: list[_Phrase]) -> str:
    return re.sub(r"(?i)(?:\b(?:on|in|during|of|since) )?\0+(?:以来)?", " ", reduce(_blanked, phrases, text))


def _as_led(text: str, phrase: _Phrase, today: date) -> list[Period]:
    """As the word before or after it has it. "Before 3 May" is nearly always just before, so a day stays a day."""
    lead = _OPENING.search(text, max(0, phrase.start - len("before ")), phrase.end)
    word = lead[1].lower() if lead else _CHINESE_SIDES.get(text[phrase.end : phrase.end + 2])
    begun = [period for period in phrase.periods if (period.last < today if word == "last" else period.first <= today)]
    if not word or not begun:
        return phrase.periods
    first, last = max(begun)
    if word == "since":
        return [Period(first, today)]
    if word == "last":
        return [Period(first, last)]
    if word == "before" and first < last:
        return [Period(min(LONG_AGO, first - _A_DAY), first - _A_DAY)]
    return [Period(last + _A_DAY, today)] if first < last < today else phrase.periods


def _read(found: re.Match[str], today: date) -> Iterator[Period]:
    part = {name: text.lower() for name, text in found.groupdict().items() if text}
    if unit := part.get("within") or part.get("ago"):
        count = part.get("count", "1")
        back = today - timedelta(min(_UNIT_DAYS[unit] * (_ROUGHLY.get(count) or number_of(count)), 36_500))
        slack = timedelta(_UNIT_DAYS[unit] * _ROUGHLY.get(count, 1) // 2)
        yield Period(back, today) if "within" in part else Period(back - slack, back + slack)
    elif "weekday" in part:
        day = today - timedelta((today.weekday() - WEEKDAYS.index(part["weekday"])) % 7)
        yield Period(day, day)
    elif "month" in part or "either" in part or int(part.get("year", 0)) <= today.year + _YEARS_AHEAD:
        readings = [part]
        if "either" in part:  # 03/04/2026 is read both ways
            readings = [{"day": part["day"], "month": part["either"]}, {"day": part["either"], "month": part["day"]}]
        years = [int(part["year"])] if "year" in part else range(today.year + 1, today.year + 1 - _YEARS, -1)
        for year, reading in product(years, readings):
            with suppress(ValueError):  # no such day
                yield _in_year(year, reading)


def _in_year(year: int, part: dict[str, str]) -> Period:
    if "month" not in part:
        month, months = _SEASONS[part["season"]] if "season" in part else (1, 12)
        carry, following = divmod(month - 1 + months, 12)
        return Period(date(year, month, 1), date(year + carry, following + 1, 1) - timedelta(1))
    word = part["month"]
    month = [name[:3] for name in _MONTHS].index(word[:3]) + 1 if word.isascii() and word.isalpha() else number_of(word)
    if "day" in part:
        day, last_day = (date(year, month, number_of(part.get(name, part["day"]))) for name in ("day", "last_day"))
        return Period(day, max(last_day, day + timedelta(6 * ("week" in part))))
    first, last = _PARTS.get(part.get("part", ""), (1, 31))
    return Period(date(year, month, first), date(year, month, min(last, monthrange(year, month)[1])))


def _spanning(firsts: list[Period], lasts: list[Period]) -> list[Period]:
    """From each start to the nearest end. Only one of the two may have its year."""
    spans = [Period(start.first, end.last) for start in firsts for end in lasts if start.first <= end.last]
    return [span for span in spans if len(spans) == 1 or (span.last - span.first).days < 365]
