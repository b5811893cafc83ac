"""Reads one entry of a home-made store or of mem0, under the names and in the spellings that such stores use."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from holdover.capture.intake import clean
from holdover.errors import InputError
from holdover.memory import PINNED, MemoryType
from holdover.sources.found import Entry, Home, Skipped, Standing
from holdover.sources.times import read_time, time_or_none


def _by_word[Meaning](words: dict[Meaning, str]) -> dict[str, Meaning]:
    return {word: meaning for meaning, listed in words.items() for word in listed.split()}


# Of two names for a field, the earlier counts.
_FIELDS = _by_word({
    "content": "content memory text body statement fact note 内容 记忆",
    "id": "id uuid 编号",
    "title": "title 标题",
    "type": "type memorytype kind category 类型",
    "tags": "tags tag tagsjson categories labels keywords 标签",
    "project": "project projectname projectpath projectid 项目",
    "scope": "scope",
    "importance": "importance 重要性 重要度",
    "status": "status state 状态",
    "source": "source 来源",
    "user": "userid",
    "created": "createdat created createtime createdtime createddate datecreated timestamp date time at "
    "创建时间 时间 日期",
    "updated": "updatedat updated updatetime modifiedat modified lastupdated lastmodified saidat 更新时间",
    "expires": "expiresat expires expiry expirationdate 过期时间",
    "deleted": "deleted isdeleted deletedat",
    "archived": "archived isarchived archivedat",
    "successor": "supersededby replacedby",
})  # fmt: skip
_TYPES: dict[str, MemoryType] = _by_word({
    "decision": "decision decisions choice 决策 决定",
    "preference": "preference preferences pref convention rule feedback 偏好",
    "fact": "fact facts knowledge 事实",
    "todo": "todo todos task tasks 待办",
})  # fmt: skip
_STANDINGS: dict[str, Standing] = _by_word({
    "active": "active current open new todo inprogress doing blocked approved accepted confirmed verified valid live "
    "enabled published 有效 活跃 进行中",
    "pending": "pending pendingreview review draft proposed unconfirmed 待确认 待审核",
    "done": "done complete completed finished closed resolved 完成 已完成",
    "forgotten": "archived archive forgotten inactive disabled paused expired stale rejected cancelled canceled "
    "归档 已归档",
    "replaced": "superseded replaced outdated obsolete deprecated merged 已替代 过时",
})  # fmt: skip
_IMPORTANCES = _by_word({2: "low minor 低", 3: "medium normal 中", 4: "high important critical 高"})
_DELETED = ("deleted", "removed", "erased", "已删除")
_NOTHING = ("", "null", "none", "nan", "nat", "n/a", "na", "#n/a", "-", "—", "\\n")
_RANKS = {name: rank for rank, name in enumerate(_FIELDS)}
_FOLDER = re.compile(r"~?[/\\]|[A-Za-z]:[/\\]")
_SCALES = (PINNED, 10, 100)


class Habits(NamedTuple):
    """How a file writes what one entry alone leaves open."""

    top_importance: float = PINNED
    day_first: bool | None = None


def field_of(name: object) -> str | None:
    return _FIELDS.get(_word(str(name)))


def named(record: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that it has, by their usual names. An empty one is None."""
    inner = record.get("metadata")
    with suppress(ValueError, RecursionError):
        inner = json.loads(inner) if isinstance(inner, str) else inner
    fields = named(inner | {"metadata": None}) if isinstance(inner, dict) else {}
    fields = {name: value for name, value in fields.items() if _fits(name, value)}
    for name in sorted(filter(field_of, record), key=lambda name: -_RANKS[_word(name)]):
        value, field = record[name], _FIELDS[_word(name)]
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        is_empty = isinstance(value, str | float) and str(value).strip().lower() in _NOTHING
        fields[field] = fields.get(field) if is_empty or value is None else value
    return fields


def entry(place: str, fields: dict[str, Any], habits: Habits) -> Entry | Skipped:
    content, title = fields["content"], fields.get("title")
    if isinstance(content, dict | list | bool):
        raise InputError("its content is not text")
    status = _word(str(fields.get("status") or "active"))
    deleted = "entry that was deleted" * (status in _DELETED or _is_set(fields.get("deleted")))
    if content is None:
        return Skipped(deleted or "entry with no text", place)
    if isinstance(title, str) and title.strip().rstrip(".…") not in str(content):
        content = f"{title.strip()}: {content}"
    kind = str(fields.get("type") or "")
    type = _TYPES.get(_word(kind))
    created, updated, expires = (
        read_time(fields[name], habits.day_first) if _is_set(fields.get(name)) else None
        for name in ("created", "updated", "expires")
    )
    is_global = "global" in (_word(str(fields.get(name))) for name in ("scope", "project"))
    return Entry(
        place,
        str(content),
        home=None if is_global else _home(fields.get("project")),
        scope="global" if is_global else None,
        type=type,
        tags=[*_tags(fields.get("tags")), *([] if type else [kind])],
        importance=_importance(fields.get("importance"), habits.top_importance),
        standing="forgotten" if deleted else _standing(status, type, fields),
        source=str(fields["source"]) if isinstance(fields.get("source"), str | int) else None,
        created_at=created,
        said_at=updated or created,
        expires_at=expires,
        passed_over=deleted,
    )


def type_named(name: str | None) -> MemoryType | None:
    return _TYPES.get(_word(name or ""))


def number_in(value: object) -> float | None:
    with suppress(ValueError):
        number = float(str(value).strip().lstrip("'").replace(",", ".").removesuffix("%"))
        return number if math.isfinite(number) else None
    return None


def scale_of(numbers: set[float]) -> float:
    """The top of the scale that these importances are on."""
    if numbers and max(numbers) <= 1 and not numbers <= {0, 1}:
        return 1
    return next((top for top in _SCALES if max(numbers, default=0) <= top), _SCALES[-1])


@lru_cache(maxsize=1024)
def _word(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _fits(field: str, value: object) -> bool:
    """Metadata is free-form, so its "status" or "time" may be about something else, and is then no fault."""
    if field == "status":
        return _word(str(value)) in (*_STANDINGS, *_DELETED)
    if field == "importance":
        return _word(str(value)) in _IMPORTANCES or number_in(value) is not None
    if field in ("created", "updated", "expires"):
        return bool(time_or_none(value))
    return field != "content"


def _is_set(value: object) -> bool:
    return bool(value) and str(value).strip().lower() not in ("0", "false", "no")


def _home(project: object) -> Home:
    if isinstance(project, dict | list):
        raise InputError("its project is not a name or a folder")
    name = "" if project is None else str(project).strip().replace("\0", "")
    if not _FOLDER.match(name):
        return unicodedata.normalize("NFC", name) or None
    return Path(name).expanduser() if name.startswith("~/") else Path(name)


def _tags(value: object) -> list[str]:
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except ValueError, RecursionError:
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                value = ast.literal_eval(str(value).strip())  # as Python prints a list
    if isinstance(value, str):
        value = re.split(r"[,，、;；|\n]|\s(?=#)", value.strip().strip("[]{}"))
    items = value if isinstance(value, list) else [] if value is None else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return [str(name).strip(" \"'") for name in names if isinstance(name, str | int | float)]


def _importance(value: object, top: float) -> int | None:
    """Another scale is fitted to 2 to 4: its ends do not mean "temporary" and "pinned"."""
    if value is None or (by_word := _IMPORTANCES.get(_word(str(value)))):
        return None if value is None else by_word
    if (number := number_in(value)) is None or not 0 <= number <= top:
        raise InputError(f"cannot read {clean(str(value))[:40]!r} as an importance. Write a number from 1 to {PINNED}")
    return (int(number + 0.5) or None) if top == PINNED else 2 + (number / top >= 0.4) + (number / top >= 0.75)


def _standing(status: str, type: MemoryType | None, fields: dict[str, Any]) -> Standing:
    if status not in _STANDINGS:
        raise InputError(
            f"the status {clean(str(fields['status']))[:40]!r} is unknown. "
            "Write active, pending, done, archived, superseded or deleted"
        )
    if _is_set(fields.get("successor")):
        return "replaced"
    if _is_set(fields.get("archived")):
        return "forgotten"
    standing = _STANDINGS[status]
    # A pending todo is an open one, and a decision that has been carried out still holds.
    is_in_force = type == "todo" if standing == "pending" else standing == "done" and type not in ("todo", None)
    return "active" if is_in_force else standing
