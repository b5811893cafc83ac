"""Turns "tomorrow" and "下周五" into dates, so that a sentence still reads true when it is recalled."""

import re
from datetime import date, datetime, timedelta

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
NUMERALS = "一二三四五六七八九"
_CHINESE_WEEKDAYS = "一二三四五六日"
_DAYS = {"the day after tomorrow": 2, "the day before yesterday": -2}
_DAYS |= {"tomorrow": 1, "today": 0, "tonight": 0, "yesterday": -1}
_CHINESE_DAYS = {"大后天": 3, "后天": 2, "明天": 1, "今天": 0, "今晚": 0, "昨天": -1, "前天": -2, "大前天": -3}
_STEPS = {"last": -1, "this": 0, "next": 1}
_STEPS |= {"上上": -2, "上": -1, "去": -1, "这": 0, "本": 0, "今": 0, "下": 1, "明": 1, "下下": 2}
_SPELLED = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNTS = {word: count for count, word in enumerate(_SPELLED, 1)} | {"a": 1, "两": 2}

COUNT = rf"\d{{1,3}}|{'|'.join(_SPELLED)}|a"
CHINESE_COUNT = rf"\d{{1,3}}|[二三]?十[{NUMERALS}]?|[{NUMERALS}两]"
_WEEKDAY = "|".join(WEEKDAYS)
_ENGLISH = re.compile(
    rf"""(?<![\w/.`-])(?P<lead>(?:by|before|after|until|till|from|since|for|of|on|starting|due)\ )?
    (?: (?P<day>{"|".join(map(re.escape, _DAYS))})
      | (?P<step>last|this|next)\ (?P<span>week|month|year|{_WEEKDAY})
      | (?:(?<=\bby\ )|(?<=\bbefore\ )|(?<=\buntil\ )|(?<=\bdue\ ))(?P<coming>{_WEEKDAY})
      | in\ (?P<ahead>{COUNT})\ (?P<ahead_unit>day|week)s?
      | (?P<ago>{COUNT})\ (?P<ago_unit>day|week)s?\ ago
    )(?![\w'’(`/-])""",
    re.I | re.X | re.A,
)
_CHINESE = re.compile(
    rf"(?P<day>(?<![以之然最提目])(?!(?<=[说证声表发透聪])明)(?:{'|'.join(_CHINESE_DAYS)}))"
    r"|(?<![一以晚早马线加])(?!(?<=[成版脚样基根文日])本)(?P<step>上上|下下|[上这本下])个?(?:(?:周|星期)(?P<weekday>[一二三四五六日天])?(?![末期])"
    r"|(?P<month>月))"
    r"|(?<![说证过])(?P<year>[去今明])年"
    rf"|(?<![\d十百{NUMERALS}])(?P<count>{CHINESE_COUNT})(?P<unit>天|周)(?P<side>后|前)(?![端台])"
)
_HABIT = re.compile(r"\b(?:every|each|always|expires?|within)\b|每|过期|自动", re.I)
_WRITTEN = re.compile(r"(?:the week of )?\b\d{4}-\d\d(?:-\d\d)?\b|\d{4}年(?:\d\d?月)?(?:\d\d?日)?(?:那周)?", re.A)


def local_date(at: datetime) -> date:
    """Clients stamp turns in UTC wherever the person is. Any other zone is taken to be theirs."""
    return (at if at.utcoffset() else at.astimezone()).date()


def without_dates(sentence: str) -> str:
    return _WRITTEN.sub(" ", _CHINESE.sub(" ", _ENGLISH.sub(" ", sentence)))


def resolve_dates(sentence: str, today: date) -> str:
    return sentence if _HABIT.search(sentence) else with_dates(sentence, today)  # "tokens expire in 3 days" names none


def with_dates(text: str, today: date) -> str:
    text = _ENGLISH.sub(lambda found: _in_english(found, today), text)
    return _CHINESE.sub(lambda found: _in_chinese(found, today), text)


def number_of(word: str) -> int:
    """Of what `COUNT` or `CHINESE_COUNT` matches."""
    if word.isdigit() or word in _COUNTS:
        return _COUNTS.get(word) or int(word)
    tens, ten, units = word.rpartition("十")
    return (10 * (NUMERALS.index(tens) + 1) if ten else 0) + (NUMERALS.index(units) + 1 if units else 0)


def _in_english(found: re.Match[str], today: date) -> str:
    part = {name: (text or "").lower() for name, text in found.groupdict().items()}
    step, span = _STEPS.get(part["step"], 0), part["span"]
    if part["day"]:
        preposition, when = "on", str(today + timedelta(_DAYS[part["day"]]))
    elif part["coming"]:
        preposition, when = "on", str(today + timedelta((WEEKDAYS.index(part["coming"]) - today.weekday()) % 7))
    elif span in WEEKDAYS:
        preposition, when = "on", str(_weekday(today, step, WEEKDAYS.index(span)))
    elif span == "week":
        preposition, when = "in", f"the week of {_weekday(today, step, 0)}"
    elif span:
        preposition, when = "in", _month(today, step) if span == "month" else str(today.year + step)
    else:
        days = _days(part["ahead"] or part["ago"], "week" in (part["ahead_unit"], part["ago_unit"]))
        preposition, when = "on", str(today + timedelta(days if part["ahead"] else -days))
    if not found["lead"] and found.string[: found.start()].lower().endswith(("the ", " is ", "'s ")):
        return found[0] if found.string[: found.start()].lower().endswith("the ") else when
    return f"{found['lead'] or preposition + ' '}{when}"


def _in_chinese(found: re.Match[str], today: date) -> str:
    if found["day"]:
        return _chinese_date(today + timedelta(_CHINESE_DAYS[found["day"]]))
    if found["year"]:
        return f"{today.year + _STEPS[found['year']]}年"
    if found["count"]:
        days = _days(found["count"], found["unit"] == "周")
        return _chinese_date(today + timedelta(days if found["side"] == "后" else -days))
    step = _STEPS[found["step"]]
    if found["month"]:
        year, month = _month(today, step).split("-")
        return f"{year}年{int(month)}月"
    if found["weekday"]:
        return _chinese_date(_weekday(today, step, _CHINESE_WEEKDAYS.index(found["weekday"].replace("天", "日"))))
    return f"{_chinese_date(_weekday(today, step, 0))}那周"


def _days(count: str, in_weeks: bool) -> int:
    return number_of(count) * (7 if in_weeks else 1)


def _weekday(today: date, weeks: int, weekday: int) -> date:
    return today + timedelta(7 * weeks + weekday - today.weekday())


def _month(today: date, step: int) -> str:
    year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
    return f"{year}-{month + 1:02}"


def _chinese_date(day: date) -> str:
    return f"{day.year}年{day.month}月{day.day}日"
