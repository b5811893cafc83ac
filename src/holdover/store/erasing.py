"""The SQL of erasure. It finds tables by their columns, so one that a later format adds cannot be missed."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from functools import cache
from itertools import batched
from typing import Any

import apsw

from holdover.store.database import Shared, Table, listed
from holdover.store.migrations import MIGRATIONS

# A row belongs to a project if it has one of these columns, and that names the project or something in it.
PROJECT_COLUMN, MEMORY_COLUMNS, TURN_COLUMN = "project", ("memory_id", "first_id", "last_id"), "turn_key"

_WITH_STEPS_OF_THEIR_OWN = ("memories", "turns", "files", "exchanges")
_GUARDS = {"receipts"}  # hashes, without which a request that is sent again would bring the memory back
_AT_ONCE = 500
_NO_TURN: dict[str, Any] = {
    "id": "", "project": "", "session": "", "role": "user", "name": None, "at": 0.0, "attended": 1, "captured": 1,
    "kept": 0, "content": "", "traits": 0, "terms": b"", "embedder": None, "vector": None, "more_vectors": None,
}  # fmt: skip


def every_user(database: Shared) -> list[str]:
    return database.survey("SELECT DISTINCT user_id FROM counters", {})


@cache
def schema() -> dict[str, list[str]]:
    """Each table that holds users' rows, with its columns. Both databases are built from the same migrations."""
    with closing(apsw.Connection(":memory:")) as database:
        database.execute(";".join(MIGRATIONS)).fetchall()
        names = [str(name) for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        tables = {name: [str(row[1]) for row in database.execute(f"PRAGMA table_info({name})")] for name in names}
    return {name: columns for name, columns in tables.items() if "user_id" in columns}


def tables_with(column: str) -> list[str]:
    return [name for name, columns in schema().items() if column in columns]


def free_text() -> list[tuple[str, str, str]]:
    """The table, a column to find its rows by, and the column of text."""
    others = [table for table in tables_with("content") if table not in _WITH_STEPS_OF_THEIR_OWN]
    named = [("unread", "turn_key", "said"), ("unread", "turn_key", "reply_to"), ("jobs", "subject", "error")]
    return named + [(table, schema()[table][1], "content") for table in others]  # the column after the user's


class Erasing(Table):
    def note(self, ids: Iterable[str]) -> None:
        """That these were erased, so that no import or restore brings them back."""
        for erased in ids:
            self._insert("erased", {"id": erased}, "ON CONFLICT DO NOTHING")

    def is_noted(self, erased: str) -> bool:
        return bool(self._value("SELECT 1 FROM erased WHERE user_id = :user AND id = :id", id=erased))

    def saying(self, project: str, content: str) -> list[str]:
        sql = "SELECT id FROM memories WHERE user_id = :user AND project = :project AND content = :content"
        return self._column(sql, project=project, content=content)

    def ids_in(self, table: str, project: str) -> list[str]:
        return self._column(f"SELECT id FROM {table} WHERE user_id = :user AND project = :project", project=project)

    def has_project(self, project: str) -> bool:
        return any(
            self._value(f"SELECT 1 FROM {table} WHERE user_id = :user AND project = :project LIMIT 1", project=project)
            for table in tables_with(PROJECT_COLUMN)
        )

    def linked_out_of(self, projects: Collection[str]) -> list[str]:
        """The earlier wordings, held elsewhere, of these projects' memories."""
        marks, values = listed(projects)
        inside = f"SELECT id FROM memories WHERE user_id = :user AND project IN ({marks})"
        where = f"reason = 'reworded' AND project NOT IN ({marks}) AND replaced_by IN ({inside})"
        return self._column(f"SELECT id FROM memories WHERE user_id = :user AND {where}", **values)

    def texts(self, table: str, key: str, column: str) -> Iterator[tuple[Any, str]]:
        """Each row's key and text, a page at a time."""
        select = f"SELECT {key}, {column} FROM {table} WHERE user_id = :user AND {key} IN"
        for marks, values in _pages(self._column(f"SELECT DISTINCT {key} FROM {table} WHERE user_id = :user")):
            yield from self._rows(f"{select} ({marks})", **values)

    def rewrite(self, change: Callable[[str], str]) -> None:
        """All free text that is not a memory, a turn or a file."""
        for table, key, column in free_text():
            for found, old in self.texts(table, key, column):
                if old and (new := change(old)) != old:
                    where = f"user_id = :user AND {key} = :found AND {column} = :old"
                    self._rows(f"UPDATE {table} SET {column} = :new WHERE {where}", found=found, old=old, new=new)

    def rewrite_work(self, change: Callable[[str], str], erased_sessions: Collection[str]) -> None:
        """The files and todos of sessions, which are not tied to any one turn."""
        for column, empty in (("files", "[]"), ("todos", "{}")):
            for session, text in self.texts("sessions", "id", column):
                items = json.loads(text)
                said = items.values() if isinstance(items, dict) else items
                if items and (session in erased_sessions or any(change(item) != item for item in said)):
                    self._update("sessions", "id", session, {column: empty})

    def drop_copies_of_context(self) -> None:
        """What the middleware injected is kept to be sent again, and words memories in its own way."""
        self._rows("UPDATE exchanges SET content = '', memory_ids = '' WHERE user_id = :user")

    def drop_spooled(self, is_erased: Callable[[str, str, str], bool]) -> None:
        """It is asked about each waiting turn's project, session and id."""
        rows = self._rows("SELECT number, project, session, id FROM spool WHERE user_id = :user")
        self._delete("spool", "number", [number for number, *turn in rows if is_erased(*turn)])

    def drop_member(self, member: str) -> None:
        self._delete("members", "member", [member])

    def drop_job(self, subject: str) -> None:
        self._delete("jobs", "subject", [subject])

    def keep_out(self, turn_keys: Collection[str]) -> None:
        """A turn that has a row is never read again."""
        first = self._advance("change")
        self._set_counter("change", first + len(turn_keys))
        for number, key in enumerate(turn_keys, first):
            self._insert(
                "turns", _NO_TURN | {"key": key, "change": number, "position": number}, "ON CONFLICT DO NOTHING"
            )

    def delete_about(self, memory_ids: Collection[str]) -> None:
        for column in MEMORY_COLUMNS:
            for table in set(tables_with(column)) - _GUARDS:
                self._delete(table, column, memory_ids)

    def delete_project(self, project: str) -> None:
        """Of each turn only the key stays, which is a hash."""
        memories, sessions = self.ids_in("memories", project), self.ids_in("sessions", project)
        mine = "WHERE user_id = :user AND project = :project"
        turns = self._column(f"SELECT key FROM turns {mine}", project=project)
        batches = self._column(
            f"SELECT DISTINCT batch FROM unread WHERE user_id = :user AND turn_key IN (SELECT key FROM turns {mine})",
            project=project,
        )
        self.note([*memories, *sessions])
        self.delete_about(memories)
        for table in tables_with(TURN_COLUMN):
            self._delete(table, TURN_COLUMN, turns)
        self._delete("jobs", "subject", [subject for subject in (*sessions, *batches) if subject])
        # An app may use one session's name in several projects.
        spoken_in = "SELECT DISTINCT session FROM turns WHERE user_id = :user AND project {} :project"
        here, elsewhere = (self._column(spoken_in.format(side), project=project) for side in ("=", "<>"))
        for table in set(tables_with("session")) - set(tables_with(PROJECT_COLUMN)):
            self._delete(table, "session", {*sessions, *here} - {*elsewhere})
        self._update("teams", "project", project, {"project": None})  # the way to what was shared must stay
        for table in tables_with(PROJECT_COLUMN):
            self._rows(f"DELETE FROM {table} {mine}", project=project)
        for marks, values in _pages(memories):  # one that moved to another project may have replaced something there
            self._rows(
                f"UPDATE memories SET replaced_by = NULL WHERE user_id = :user AND replaced_by IN ({marks})", **values
            )
        self.keep_out(turns)
        self._advance("removals")

    def delete_user(self) -> None:
        """Other servers' indexes notice, as the count of removals that they saw started at random."""
        for table in schema():
            self._rows(f"DELETE FROM {table} WHERE user_id = :user")

    def _delete(self, table: str, column: str, wanted: Collection[Any]) -> None:
        # Few of these columns have an index, so the table is read once, not once for each page.
        present = self._column(f"SELECT DISTINCT {column} FROM {table} WHERE user_id = :user")
        for marks, values in _pages(set(present).intersection(wanted)):
            self._rows(f"DELETE FROM {table} WHERE user_id = :user AND {column} IN ({marks})", **values)

    def _column(self, sql: str, /, **values: Any) -> list[str]:
        return [value for (value,) in self._rows(sql, **values)]


def _pages(items: Iterable[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    return map(listed, batched(items, _AT_ONCE, strict=False))
