"""What it takes to undo the last answers to reviews. It holds ids, numbers and tags, and no memory's words."""

import json
import os
from typing import Any

from holdover.memory import Review
from holdover.store.database import Table

KEPT_SECONDS = 86_400


class Answers(Table):
    def add(self, review: Review, undo: dict[str, Any]) -> str:
        self._rows("DELETE FROM answers WHERE user_id = :user AND at < :at", at=self._now() - KEPT_SECONDS)
        about = {"first_id": review.memory_ids[0], "last_id": review.memory_ids[-1]}  # by which erasure finds it
        self._insert("answers", about | {"id": (answer_id := os.urandom(8).hex()), "at": self._now(), "undo": undo})
        return answer_id

    def take(self, answer_id: str) -> dict[str, Any] | None:
        sql = "DELETE FROM answers WHERE user_id = :user AND id = :id AND at >= :at RETURNING undo"
        undo = self._value(sql, id=answer_id, at=self._now() - KEPT_SECONDS)
        return json.loads(undo) if undo else None

    def last_change(self) -> int:
        return self._counter("change")

    def changed_since(self, change: int) -> list[str]:
        rows = self._rows("SELECT id FROM memories WHERE user_id = :user AND change > :change", change=change)
        return [memory_id for (memory_id,) in rows]

    def reopen(self, review_id: str, kind: str, memory_ids: list[str], created_at: float) -> None:
        """Under its old id, and in its old place."""
        values = {"id": review_id, "kind": kind, "first_id": memory_ids[0], "last_id": memory_ids[-1]}
        self._insert("reviews", values | {"created_at": created_at}, "ON CONFLICT DO NOTHING")

    def uncheck(self, memory_id: str) -> None:
        self._rows("DELETE FROM checked WHERE user_id = :user AND memory_id = :id", id=memory_id)

    def drop_wording(self, wording_id: str) -> None:
        """Not as an erasure, which would follow these words into the memory that has them again."""
        self._rows("DELETE FROM memories WHERE user_id = :user AND id = :id", id=wording_id)
        self._rows("DELETE FROM sources WHERE user_id = :user AND memory_id = :id", id=wording_id)
        self._advance("removals")

    def reopen_tag(self, name: str, meaning: str | None, proposals: list[tuple[str, float]]) -> None:
        self._rows("DELETE FROM tags WHERE user_id = :user AND name = :name", name=name)
        if meaning is not None:
            self._insert("tags", {"name": name, "meaning": meaning})
        for memory_id, at in proposals:
            values = {"name": name, "memory_id": memory_id, "created_at": at}
            self._insert("waiting_tags", values, "ON CONFLICT DO NOTHING")
