"""Open questions for the person, and which memories they have looked at."""

import os
from datetime import datetime
from typing import Any

from holdover.memory import Review, ReviewKind
from holdover.store.database import Table, to_time

_UNCHECKED = (
    "SELECT id FROM memories WHERE user_id = :user AND status = 'active' "
    "AND id NOT IN (SELECT memory_id FROM checked WHERE user_id = :user) "
    "AND id NOT IN (SELECT last_id FROM reviews WHERE user_id = :user)"
)


class Reviews(Table):
    def add(self, kind: ReviewKind, *memory_ids: str) -> None:
        """About one memory, or two with the older first."""
        values = {"id": os.urandom(6).hex(), "kind": kind, "first_id": memory_ids[0], "last_id": memory_ids[-1]}
        self._insert("reviews", values | {"created_at": self._now()}, "ON CONFLICT DO NOTHING")

    def all(self) -> list[Review]:
        rows = self._rows(
            "SELECT id, kind, first_id, last_id, created_at FROM reviews WHERE user_id = :user ORDER BY created_at, id"
        )
        return [Review(id, kind, list(dict.fromkeys(ids)), to_time(at)) for id, kind, *ids, at in rows]

    def close(self, review_id: str) -> None:
        self._rows("DELETE FROM reviews WHERE user_id = :user AND id = :id", id=review_id)

    def close_about(self, memory_id: str, *, only_pairs: bool = False) -> list[str]:
        """Returns the newer memories that those questions were also about."""
        where = "user_id = :user AND (first_id = :id OR last_id = :id)" + " AND first_id <> last_id" * only_pairs
        rows = self._rows(f"DELETE FROM reviews WHERE {where} RETURNING last_id", id=memory_id)
        return [newer for (newer,) in rows if only_pairs or newer != memory_id]

    def close_between(self, one: str, other: str) -> None:
        both = "first_id IN (:one, :other) AND last_id IN (:one, :other) AND kind IN ('conflict', 'duplicate')"
        self._rows(f"DELETE FROM reviews WHERE user_id = :user AND {both}", one=one, other=other)

    def mark_checked(self, memory_id: str) -> None:
        self._insert("checked", {"memory_id": memory_id}, "ON CONFLICT DO NOTHING")

    def is_checked(self, memory_id: str) -> bool:
        return bool(self._value("SELECT 1 FROM checked WHERE user_id = :user AND memory_id = :id", id=memory_id))

    def unchecked_captures(self, below: float, limit: int) -> list[str]:
        return self._unchecked("origin = 'capture' AND confidence < :below ORDER BY said_at DESC", limit, below=below)

    def unchecked_since(self, moment: datetime, limit: int) -> list[str]:
        return self._unchecked("created_at > :at ORDER BY created_at DESC", limit, at=moment.timestamp())

    def unchecked_before(self, moment: datetime, from_id: str, limit: int) -> list[str]:
        return self._unchecked("created_at <= :at ORDER BY id < :id, id", limit, at=moment.timestamp(), id=from_id)

    def _unchecked(self, tail: str, limit: int, **values: Any) -> list[str]:
        return [
            memory_id for (memory_id,) in self._rows(f"{_UNCHECKED} AND {tail} LIMIT :limit", limit=limit, **values)
        ]
