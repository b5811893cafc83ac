"""Turns "tomorrow" and "下周五" into dates, so that a sentence still reads true when it is recalled."""

import re
from datetime import date, datetime, timedelta

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_CHINESE_WEEKDAYS = "一二三四五六日"
_DAYS = {"the day after tomorrow": 2, "tomorrow": 1, "today": 0, "tonight": 0, "yesterday": -1}
_CHINESE_DAYS = {"大后天": 3, "后天": 2, "明天": 1, "今天": 0, "今晚": 0, "昨天": -1, "前天": -2}
_STEPS = {"last": -1, "this": 0, "next": 1, "上": -1, "去": -1, "这": 0, "本": 0, "今": 0, "下": 1, "明": 1}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "一": 1, "两": 2, "三": 3, "四": 4, "五": 5}

_WEEKDAY = "|".join(_WEEKDAYS)
_COUNT = r"\d{1,3}|a|one|two|three|four|five"
_ENGLISH = re.compile(
    rf"""(?<![\w/.`-])(?P<lead>(?:by|before|after|until|till|from|since|for|of|on|starting|due)\ )?
    (?: (?P<day>{"|".join(_DAYS)})
      | (?P<step>last|this|next)\ (?P<span>week|month|year|{_WEEKDAY})
      | (?:(?<=\bby\ )|(?<=\bbefore\ )|(?<=\buntil\ )|(?<=\bdue\ ))(?P<coming>{_WEEKDAY})
      | in\ (?P<ahead>{_COUNT})\ (?P<ahead_unit>day|week)s?
      | (?P<ago>{_COUNT})\ (?P<ago_unit>day|week)s?\ ago
    )(?![\w'’(`/-])""",
    re.I | re.X | re.A,
)
_CHINESE = re.compile(
    rf"(?P<day>(?<![以之然最提目])(?:{'|'.join(_CHINESE_DAYS)}))"
    r"|(?<![一以晚早马线加])(?P<step>[上这本下])个?(?:(?:周|星期)(?P<weekday>[一二三四五六日天])?(?![末期])"
    r"|(?P<month>月))"
    r"|(?<![说证过])(?P<year>[去今明])年"
    r"|(?P<count>\d{1,3}|[一两三四五])(?P<unit>天|周)(?P<side>后|前)(?![端台])"
)
_HABIT = re.compile(r"\b(?:every|each|always|expires?|within)\b|每|过期|自动", re.I)
_WRITTEN = re.compile(r"(?:the week of )?\b\d{4}-\d\d(?:-\d\d)?\b|\d{4}年(?:\d\d?月)?(?:\d\d?日)?(?:那周)?", re.A)


def local_date(at: datetime) -> date:
    """Clients stamp turns in UTC wherever the person is. Any other zone is taken to be theirs."""
    return (at if at.utcoffset() else at.astimezone()).date()


def without_dates(sentence: str) -> str:
    return _WRITTEN.sub(" ", _CHINESE.sub(" ", _ENGLISH.sub(" ", sentence)))


def resolve_dates(sentence: str, today: date) -> str:
    if _HABIT.search(sentence):  # "tokens expire in 3 days" names no date
        return sentence
    sentence = _ENGLISH.sub(lambda found: _in_english(found, today), sentence)
    return _CHINESE.sub(lambda found: _in_chinese(found, today), sentence)


def _in_english(found: re.Match[str], today: date) -> str:
    part = {name: (text or "").lower() for name, text in found.groupdict().items()}
    step, span = _STEPS.get(part["step"], 0), part["span"]
    if part["day"]:
        preposition, when = "on", str(today + timedelta(_DAYS[part["day"]]))
    elif part["coming"]:
        preposition, when = "on", str(today + timedelta((_WEEKDAYS.index(part["coming"]) - today.weekday()) % 7))
    elif span in _WEEKDAYS:
        preposition, when = "on", str(_weekday(today, step, _WEEKDAYS.index(span)))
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
    return (_COUNTS.get(count) or int(count)) * (7 if in_weeks else 1)


def _weekday(today: date, weeks: int, weekday: int) -> date:
    return today + timedelta(7 * weeks + weekday - today.weekday())


def _month(today: date, step: int) -> str:
    year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
    return f"{year}-{month + 1:02}"


def _chinese_date(day: date) -> str:
    return f"{day.year}年{day.month}月{day.day}日"
