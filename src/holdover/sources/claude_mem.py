"""Reads claude-mem's database. Observations become memories; prompts and session summaries become history."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from holdover.capture.intake import clean, digest
from holdover.errors import InputError
from holdover.sources import databases, homemade
from holdover.sources.claude_code import Said
from holdover.sources.found import Conversation, Entry, Found, Home, Surroundings
from holdover.sources.inputs import Input
from holdover.sources.json_records import string
from holdover.sources.times import time_or_none
from holdover.sources.wrappers import spoken
from holdover.text.prose import joined

Row = dict[str, Any]

# A session has two ids, Claude Code's and claude-mem's own. Each column was renamed once.
_CLIENT_ID, _OWN_ID = ("content_session_id", "claude_session_id"), ("memory_session_id", "sdk_session_id")
_OWN_TABLES = {"observations", "sdk_sessions"}
_OUTLINE = ("id", *_CLIENT_ID, *_OWN_ID, "project", "merged_into_project", "created_at_epoch", "created_at")
_FILES = ("files_read", "files_modified")
_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_PASSING_IMPORTANCE = 2  # most observations say what one tool call did


def recognises(source: Input) -> bool:
    if not databases.is_database(source):
        return False
    with databases.opened(source, Surroundings("")) as database:
        return database.tables >= _OWN_TABLES


def read(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    """Also any database with a table of `memories`, which claude-mem too had before it had observations."""
    with databases.opened(source, surroundings) as database:
        if database.tables >= _OWN_TABLES:
            homes = _Homes(database)
            yield from (_entry(row, homes) for row in database.rows("observations"))
            yield from _conversations(database, homes)
        elif "memories" not in database.tables:
            raise InputError(f"{source.name} is not claude-mem's database, and has no table named `memories`.")
        yield from homemade.in_table(source, database, surroundings)


class _Homes:
    """A row's project is only the last part of a folder's name. Its session's tool calls and files show the rest."""

    def __init__(self, database: databases.Foreign) -> None:
        sessions = list(database.rows("sdk_sessions", (*_CLIENT_ID, *_OWN_ID, "project")))
        self._client_ids = {_first(row, _OWN_ID): _first(row, _CLIENT_ID) for row in sessions if _first(row, _OWN_ID)}
        self._names = {_first(row, _CLIENT_ID): string(row, "project") for row in sessions}
        self._folders: dict[tuple[str, str], str] = {}
        for row in database.rows("tool_uses", (*_CLIENT_ID, "project", "cwd")):
            if folder := string(row, "cwd"):
                self._folders.setdefault(self._key(row), _up_to(folder, self._key(row)[1]) or folder)
        for row in database.rows("observations", (*_OWN_ID, "project", *_FILES)):
            files = (file for column in _FILES for file in _listed(row.get(column)))
            if folder := next(filter(None, (_up_to(file, self._key(row)[1]) for file in files)), ""):
                self._folders.setdefault(self._key(row), folder)
        self._by_name = defaultdict(set)
        for (_, name), folder in self._folders.items():
            self._by_name[name].add(folder)

    def session(self, row: Row) -> str:
        return _first(row, _CLIENT_ID) or self._client_ids.get(_first(row, _OWN_ID)) or _first(row, _OWN_ID)

    def of(self, row: Row) -> Home:
        session, name = self._key(row)
        name = string(row, "merged_into_project") or name
        folders = {own} if (own := self._folders.get((session, name))) else self._by_name.get(name, set())
        if len(folders) == 1:
            return Path(next(iter(folders)).replace("\0", ""))
        return f"{name} (claude-mem)" if folders else name or None

    def _key(self, row: Row) -> tuple[str, str]:
        return self.session(row), string(row, "project") or self._names.get(self.session(row), "")


def _entry(row: Row, homes: _Homes) -> Entry:
    body = string(row, "narrative") or string(row, "text") or string(row, "subtitle")
    content = ""
    for part in map(clean, (string(row, "title"), body, *_listed(row.get("facts")))):
        if part.rstrip(".。") not in content:
            content = joined(content, part) if content else part
    is_decision, at = row.get("type") == "decision", _time(row)
    return Entry(
        f"observation {row.get('id')}",
        content,
        homes.of(row),
        type="decision" if is_decision else "fact",
        tags=_listed(row.get("concepts")),
        importance=None if is_decision else _PASSING_IMPORTANCE,
        source="claude-mem",
        created_at=at,
        said_at=at,
    )


def _conversations(database: databases.Foreign, homes: _Homes) -> Iterator[Conversation]:
    """Only the rows' outlines are sorted in memory. Their text is fetched as it is needed."""
    tables = ("user_prompts", "session_summaries")
    rows = [row | {"table": name} for name in tables for row in database.rows(name, _OUTLINE)]
    rows.sort(key=lambda row: (homes.session(row), at.timestamp() if (at := _time(row)) else 0))
    for session, group in groupby(rows, homes.session):
        own = list(group)
        home = homes.of(next((row for row in own if row.get("merged_into_project")), own[0]))
        said = [_said(session, whole) for row in own for whole in database.rows(row["table"], id=row.get("id"))]
        yield Conversation(f"claude-mem:{session}", said, home, copy_of=session)


def _said(session: str, row: Row) -> Said:
    at = _time(row)
    if "prompt_text" in row:
        text = spoken(string(row, "prompt_text"))
        return Said(digest(session, "prompt", row.get("id")), "user", text, at, None, True)
    text = "\n".join(f"{name.replace('_', ' ').capitalize()}: {row[name]}" for name in _SUMMARY if row.get(name))
    return Said(digest(session, "summary", row.get("id")), "assistant", text, at, None, True)


def _time(row: Row) -> datetime | None:
    return time_or_none(row.get("created_at_epoch")) or time_or_none(row.get("created_at"))


def _first(row: Row, columns: tuple[str, ...]) -> str:
    return next((str(row[name]) for name in columns if row.get(name)), "")


def _listed(value: object) -> list[str]:
    try:
        items = json.loads(value) if isinstance(value, str) else []
    except ValueError, RecursionError:
        items = [value]
    return [item for item in (items if isinstance(items, list) else [items]) if isinstance(item, str)]


def _up_to(path: str, name: str) -> str:
    """The start of an absolute path, as far as the folder of that name."""
    found = name and re.match(rf"(?:[A-Za-z]:)?(?=[/\\]).*?[/\\]{re.escape(name)}(?=[/\\]|$)", path)
    return found[0] if found else ""
