"""Open questions for the person."""

import os

from holdover.memory import Review, ReviewKind
from holdover.store.database import Table, to_time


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

    def close_about(self, memory_id: str) -> list[str]:
        """Returns the newer memories that those questions were also about."""
        self._rows("DELETE FROM reviews WHERE user_id = :user AND last_id = :id", id=memory_id)
        rows = self._rows(
            "DELETE FROM reviews WHERE user_id = :user AND first_id = :id RETURNING last_id", id=memory_id
        )
        return [other for (other,) in rows]
