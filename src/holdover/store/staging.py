"""Holds an export's records on disk while they are imported, so that links can be followed in flat memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from holdover.store.database import listed
from holdover.store.scratch import scratch
from holdover.store.sqlite import Sqlite

_SCHEMA = """
    CREATE TABLE records (line INTEGER PRIMARY KEY, kind TEXT, key TEXT, link TEXT, other TEXT, body TEXT);
    CREATE INDEX records_by_kind ON records (kind);
    CREATE UNIQUE INDEX records_by_key ON records (kind, key) WHERE key IS NOT NULL;
    CREATE INDEX records_by_link ON records (kind, link) WHERE link IS NOT NULL;
    CREATE INDEX records_by_other ON records (kind, other) WHERE other IS NOT NULL;
    CREATE TABLE chained (place INTEGER PRIMARY KEY, line INTEGER UNIQUE)
"""
_IS_A_MEMORY = "EXISTS (SELECT 1 FROM records known WHERE known.kind = 'memory' AND known.key = records.{})"
_PAGE_ROWS = 50


class Staged(NamedTuple):
    line: int
    body: str


class Staging:
    """A record has a `key` that no other of its kind has, and up to two links to memories."""

    def __init__(self, database: Sqlite) -> None:
        self._database = database

    def add(self, line: int, kind: str, key: str | None, link: str | None, other: str | None, body: str) -> bool:
        """Whether its key was free."""
        sql = "INSERT INTO records VALUES (:line, :kind, :key, :link, :other, :body) ON CONFLICT DO NOTHING RETURNING 1"
        return bool(self._rows(sql, line=line, kind=kind, key=key, link=link, other=other, body=body))

    def find(self, kind: str, column: str, wanted: Sequence[str]) -> list[Staged]:
        """`column` is "key", "link" or "other"."""
        marks, values = listed(wanted)
        source = f"records INDEXED BY records_by_{column} WHERE kind = :kind AND {column} IS NOT NULL"
        rows = self._rows(f"SELECT line, body FROM {source} AND {column} IN ({marks})", kind=kind, **values)
        return list(map(Staged._make, rows))

    def remove_one(self, kind: str, link: str) -> None:
        first = "SELECT line FROM records WHERE kind = :kind AND link = :link LIMIT 1"
        self._rows(f"DELETE FROM records WHERE line = ({first})", kind=kind, link=link)

    def of_kind(self, kind: str) -> Iterator[Staged]:
        """In the file's order."""
        return self._paged("SELECT line, line, body FROM records WHERE kind = :kind AND line > :after", kind=kind)

    def successors_first(self) -> Iterator[Staged]:
        """The memories, each after the one that replaced it. `chain` works that order out."""
        return self._paged("SELECT place, line, body FROM chained JOIN records USING (line) WHERE place > :after")

    def chain(self) -> int | None:
        """Returns the line of a memory whose links go round in a circle, if there is one."""
        memories = "SELECT line FROM records WHERE kind = 'memory'"
        self._rows(f"INSERT INTO chained (line) {memories} AND NOT {_IS_A_MEMORY.format('link')}")
        done = 0
        while (placed := self._rows("SELECT coalesce(max(place), 0) FROM chained")[0][0]) > done:
            self._rows(
                "INSERT INTO chained (line) SELECT older.line FROM chained CROSS JOIN records newer USING (line) "
                "CROSS JOIN records older INDEXED BY records_by_link "
                "WHERE place > :done AND older.kind = 'memory' AND older.link = newer.key",
                done=done,
            )
            done = placed
        left = self._rows(f"{memories} AND line NOT IN (SELECT line FROM chained) LIMIT 1")
        return int(left[0][0]) if left else None

    def orphans(self, kind: str) -> tuple[int, int | None]:
        """How many are about a memory that the file does not hold, and the line of the first."""
        sql = f"SELECT count(*), min(line) FROM records WHERE kind = :kind AND NOT {_IS_A_MEMORY.format('link')}"
        count, line = self._rows(sql, kind=kind)[0]
        return count, line

    def _paged(self, select: str, **values: Any) -> Iterator[Staged]:
        after = 0
        while rows := self._rows(f"{select} ORDER BY 1 LIMIT {_PAGE_ROWS}", after=after, **values):
            yield from (Staged(line, body) for _, line, body in rows)
            after = rows[-1][0]

    def _rows(self, sql: str, /, **values: Any) -> list[Any]:
        return self._database.rows(sql, values)


@contextmanager
def staging() -> Iterator[Staging]:
    with scratch(_SCHEMA) as database:
        yield Staging(database)
