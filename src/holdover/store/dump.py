"""Reads whole tables for an export, as they all stood at one moment."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from holdover.store.database import to_time
from holdover.store.store import Store

Row = dict[str, Any]

# Each follows an index, so that the database has nothing to sort.
_ORDER = {
    "memories": "status, project, type, said_at",
    "turns": "project, session, position",
    "sources": "memory_id, turn_key",
    "audit": "number",
    "reviews": "id",
    "sessions": "id",
}
_ITS_MEMORIES = "(SELECT id FROM memories WHERE user_id = :user AND project = :project)"
_SWITCHES = ("sensitive", "unconfirmed", "attended", "captured", "kept", "paused")


class Dump:
    def __init__(self, stream: Callable[[str, Mapping[str, Any]], Iterator[Any]], user: str, project: str | None):
        self._stream, self._user, self._project = stream, user, project

    def rows(self, table: str, columns: Iterable[str], *, only_active: bool = False) -> Iterator[Row]:
        """With the values that records have: times, switches and lists, and no project for what is global."""
        names = list(columns)
        values = {"user": self._user}
        where = "user_id = :user" + " AND status = 'active'" * only_active
        if self._project is not None:
            if (belongs := _belonging(table, names)) is None:
                return
            where, values = where + belongs, values | ({"project": self._project} if belongs else {})
        order = f" ORDER BY {_ORDER[table]}" if table in _ORDER else ""
        readers = [(name, reader) for name in names if (reader := _reader(name))]
        for found in self._stream(f"SELECT {', '.join(names)} FROM {table} WHERE {where}{order}", values):
            row = dict(zip(names, found, strict=True))
            yield row | {name: read(row[name]) for name, read in readers if row[name] is not None}


@contextmanager
def dumping(store: Store, project: str | None) -> Iterator[Dump]:
    """Of one project, or with none of everything."""
    with store.database.snapshot() as stream:
        yield Dump(stream, store.user, project)


def _belonging(table: str, columns: list[str]) -> str | None:
    """What makes a row part of one project. None for a table that is the user's as a whole."""
    if "project" in columns:
        return " AND project = :project"
    links = [name for name in ("memory_id", "first_id", "last_id") if name in columns]
    return "".join(f" AND {name} IN {_ITS_MEMORIES}" for name in links) if links or table == "tags" else None


def _reader(column: str) -> Callable[[Any], Any] | None:
    if column == "at" or column.endswith("_at"):
        return to_time
    if column in _SWITCHES:
        return bool
    if column in ("tags", "files", "todos"):
        return json.loads
    if column == "project":
        return lambda name: name or None
    return str.split if column == "memory_ids" else None
