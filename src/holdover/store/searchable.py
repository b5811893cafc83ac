"""What memories and turns have in common: rows that carry their terms and vector, and a change counter."""

from typing import Any, NamedTuple

from holdover.store.database import Table


class Encoded(NamedTuple):
    """A text as the index reads it."""

    terms: bytes
    vector: bytes | None = None
    embedder: str | None = ""  # '' waits for a vector; none has nothing to embed


class IndexRow(NamedTuple):
    change: int
    key: str
    project: str
    state: str  # what a search filters on
    group: str  # rows of one group are each other's neighbours, in order of position
    position: int
    terms: bytes
    embedder: str | None
    vector: bytes | None


class SearchableTable(Table):
    _name: str
    _key: str
    _index_columns: str  # state, group and position

    def is_empty(self) -> bool:
        return not self._value(f"SELECT 1 FROM {self._name} WHERE user_id = :user LIMIT 1")

    def changed_since(self, change: int, limit: int) -> list[IndexRow]:
        rows = self._rows(
            f"SELECT change, {self._key}, project, {self._index_columns}, terms, embedder, vector FROM {self._name} "
            "WHERE user_id = :user AND change > :change ORDER BY change LIMIT :limit",
            change=change,
            limit=limit,
        )
        return list(map(IndexRow._make, rows))

    def removals(self) -> int:
        """Rises when rows vanish or move in bulk, which the change counter cannot show."""
        return int(self._value("SELECT value FROM counters WHERE user_id = :user AND name = 'removals'") or 0)

    def lacking_vectors(self, embedder: str, limit: int) -> list[tuple[str, int, str]]:
        """The key, change and text of rows with no vector from this embedder."""
        # Two ranges can use the index, and `<>` cannot.
        select = f"SELECT {self._key}, change, content FROM {self._name} WHERE user_id = :user AND embedder"
        return self._rows(f"{select} < :name UNION ALL {select} > :name LIMIT :limit", name=embedder, limit=limit)

    def count_lacking_vectors(self, embedder: str) -> int:
        sql = f"SELECT count(*) FROM {self._name} WHERE user_id = :user AND embedder <> :name"
        return int(self._value(sql, name=embedder))

    def set_vector(self, key: str, change: int, embedder: str, vector: bytes) -> None:
        """Does nothing if the row has changed since it was read: the vector may be of erased text."""
        self._rows(
            f"UPDATE {self._name} SET vector = :vector, embedder = :embedder, change = :next "
            f"WHERE user_id = :user AND {self._key} = :key AND change = :change",
            key=key,
            change=change,
            embedder=embedder,
            vector=vector,
            next=self._advance("change"),
        )

    def _changed(self, values: dict[str, Any]) -> dict[str, Any]:
        return values | {"change": self._advance("change")}
