"""What memories and turns have in common: rows that carry their terms and vectors, and a change counter."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from holdover.store.database import Shared, Table, listed

_SEPARATOR = "\x1f"
_PAGE_ROWS = 500


class Encoded(NamedTuple):
    """A text as the index reads it."""

    terms: bytes
    vector: bytes | None = None
    embedder: str | None = ""  # '' waits for a vector; none has nothing to embed
    more_vectors: bytes | None = None  # of a long text's further chunks


class Facet(NamedTuple):
    """What a search filters on. Many rows share one."""

    state: str  # a memory's status, or a turn's role
    reason: str
    kind: str  # a memory's type, or a turn's speaker
    tags: list[str]
    project: str

    @classmethod
    def parse(cls, name: str) -> Facet:
        state, reason, kind, tags, project = name.split(_SEPARATOR, 4)
        return cls(state, reason, kind, json.loads(tags), project)


class Filter(NamedTuple):
    projects: tuple[str, ...] | None  # none is all of them
    states: tuple[str, ...]  # statuses, roles, or reasons for being archived
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()  # any of them
    since: float | None = None
    until: float | None = None

    def allows(self, facet: Facet) -> bool:
        return (
            (facet.state in self.states or facet.reason in self.states)
            and (self.projects is None or facet.project in self.projects)
            and (not self.kinds or facet.kind in self.kinds)
            and (not self.tags or any(tag in self.tags for tag in facet.tags))
        )


class IndexRows(NamedTuple):
    """Column by column."""

    changes: Sequence[int]
    keys: Sequence[str]
    facets: Sequence[str]
    sessions: Sequence[str]
    positions: Sequence[int]
    times: Sequence[float]
    traits: Sequence[int]
    terms: Sequence[bytes]
    vectors: Sequence[bytes]
    embedders: Sequence[str | None]
    more_vectors: Sequence[bytes | None]


class Lacking(NamedTuple):
    key: str
    change: int
    content: str


class SearchableTable(Table):
    _name: str
    _key: str
    _facet_columns: tuple[str, ...]
    _session_columns: tuple[str, ...]
    _number_columns: str  # position, time and traits

    def is_empty(self) -> bool:
        return not self._value(f"SELECT 1 FROM {self._name} WHERE user_id = :user LIMIT 1")

    def changed_since(self, change: int, limit: int) -> IndexRows | None:
        """Each group of columns becomes one string. SQL is much quicker at that, but cannot join sealed text."""
        is_sealed, groups = isinstance(self._database, Shared), (self._facet_columns, self._session_columns)
        grouped = ", ".join((", " if is_sealed else f" || '{_SEPARATOR}' || ").join(group) for group in groups)
        rows = self._rows(
            f"SELECT change, {self._key}, {grouped}, {self._number_columns}, terms, coalesce(vector, :none), embedder, "
            f"more_vectors FROM {self._name} WHERE user_id = :user AND change > :change ORDER BY change LIMIT :limit",
            none=b"",
            change=change,
            limit=limit,
        )
        if not rows:
            return None
        columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
        for place, group in enumerate(groups if is_sealed else (), 2):
            span = slice(place, place + len(group))
            columns[span] = [list(map(_SEPARATOR.join, zip(*columns[span], strict=True)))]
        return IndexRows._make(columns)

    def removals(self) -> int:
        """Changes when rows vanish or move in bulk, which the change counter cannot show."""
        count = self._counter("removals")  # first, as it may be what finds the connection lost
        return count + (self._database.losses << 32 if isinstance(self._database, Shared) else 0)

    def pages(self, columns: str, where: str = "") -> Iterator[list[Any]]:
        """Every row, for searching text in Python. The first column of each is its change number."""
        select = f"SELECT change, {columns} FROM {self._name} WHERE user_id = :user {where}"
        after = 0
        while rows := self._rows(f"{select} AND change > :after ORDER BY change LIMIT {_PAGE_ROWS}", after=after):
            yield rows
            after = rows[-1][0]

    def lacking_vectors(
        self, embedder: str, limit: int, most_bytes: int = 2**62, skipped_projects: Sequence[str] = ()
    ) -> list[Lacking]:
        """Rows with no vector from this embedder, as many as both limits allow."""
        marks, skipped = listed(skipped_projects)
        where = "user_id = :user" + f" AND project NOT IN ({marks})" * bool(skipped_projects)
        # Two ranges can use the index, and `<>` cannot.
        select = f"SELECT {self._key}, change, content FROM {self._name} WHERE {where} AND embedder"
        sql = f"{select} < :name UNION ALL {select} > :name LIMIT :limit"
        rows = self._rows(sql, name=embedder, limit=limit, **skipped)
        fitting = []
        for row in map(Lacking._make, rows):
            if (size := len(row.content.encode())) <= most_bytes:
                fitting.append(row)
                most_bytes -= size
        return fitting

    def count_lacking_vectors(self, embedder: str) -> int:
        sql = f"SELECT count(*) FROM {self._name} WHERE user_id = :user AND embedder <> :name"
        return int(self._value(sql, name=embedder))

    def set_vectors(self, row: Lacking, encoded: Encoded) -> None:
        """Does nothing if the row has changed since it was read: the vectors may be of erased text."""
        self._rows(
            f"UPDATE {self._name} SET vector = :vector, more_vectors = :more, embedder = :embedder, change = :next "
            f"WHERE user_id = :user AND {self._key} = :key AND change = :change",
            key=row.key,
            change=row.change,
            embedder=encoded.embedder,
            vector=encoded.vector,
            more=encoded.more_vectors,
            next=self._advance("change"),
        )

    def _changed(self, values: dict[str, Any]) -> dict[str, Any]:
        if (change := self._advance("change")) == 1:
            # An index that was read before this user was erased must not take the new rows for its own.
            self._set_counter("removals", int.from_bytes(os.urandom(6)))
        return values | {"change": change}
