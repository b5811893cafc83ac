"""A large table's nearest neighbours on PostgreSQL, from an HNSW index on the signs of its vectors.

An entry names a row by its change number, and goes when the row changes. Entries are added in the order of those
numbers, by a job, so no write waits for the index, and all the rows that it lacks come after its last entry.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.store.database import Clock, Database, Table

# An index has one width, so an embedder's signs are padded to the next of these, or cut to the last.
WIDTHS = (512, 1_024, 2_048, 4_096)
_ADDED_AT_ONCE = 50  # the user's other writes wait meanwhile
_OWN = "user_id = :user AND source = :source"


class Found(NamedTuple):
    changes: list[int]  # of the nearest rows
    read_to: int  # later rows are not in the index


class Graph(Table):
    def __init__(
        self, database: Database, user: str, clock: Clock, source: str, least: int, mask: Callable[[str, int], bytes]
    ) -> None:
        super().__init__(database, user, clock)
        self._source, self._least, self._mask = source, least, mask

    def serves(self, rows: int) -> bool:
        return rows >= self._least

    def is_behind(self) -> bool:
        """By a whole batch, or with no entries yet, by as many rows as make the index worth having."""
        if self._counter("change") < self._least:
            return False
        read_to = self._read_to()
        enough = _ADDED_AT_ONCE if read_to else self._least
        return bool(self._rows(f"SELECT 1 {self._unread()} LIMIT 1 OFFSET :skipped", to=read_to, skipped=enough - 1))

    def extend(self) -> None:
        with self._database.transaction(bookkeeping=True):
            select = f"SELECT change, embedder, vector, more_vectors {self._unread()} LIMIT {_ADDED_AT_ONCE}"
            for change, embedder, vector, more in self._rows(select, to=self._read_to()):
                chunks = np.frombuffer(vector + (more or b""), np.int8).reshape(-1, len(vector))
                for chunk, values in enumerate(chunks):
                    entry = {"source": self._source, "change": change, "chunk": chunk, "embedder": embedder}
                    self._insert("neighbours", entry | {"signs": self._signs(embedder, values > 0)})

    def nearest(self, embedder: str, are_positive: NDArray[np.bool_], count: int) -> Found:
        if not (read_to := self._read_to()):
            return Found([], 0)
        signs = self._signs(embedder, are_positive)
        rows = self._rows(
            f"SELECT change FROM neighbours WHERE {_OWN} AND embedder = :embedder AND length(signs) = {len(signs)} "
            f"ORDER BY signs::bit({len(signs)}) <~> :signs LIMIT :limit",
            source=self._source,
            embedder=embedder,
            signs=signs,
            limit=count,
        )
        return Found([change for (change,) in rows], read_to)

    def _signs(self, embedder: str, are_positive: NDArray[np.bool_]) -> str:
        """Flipped by a secret mask. That keeps their distances from each other, and puts everyone else's far off."""
        width = next((width for width in WIDTHS if width >= len(are_positive)), WIDTHS[-1])
        bits = np.unpackbits(np.frombuffer(self._mask(f"{self._source} {embedder}", width // 8), np.uint8))
        bits[: len(are_positive)] ^= are_positive[:width]
        return (bits + ord("0")).tobytes().decode()

    def _read_to(self) -> int:
        last = f"SELECT change FROM neighbours WHERE {_OWN} ORDER BY change DESC LIMIT 1"
        return int(self._value(last, source=self._source) or 0)

    def _unread(self) -> str:
        return f"FROM {self._source} WHERE user_id = :user AND change > :to AND vector IS NOT NULL ORDER BY change"
