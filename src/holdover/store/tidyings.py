"""The record of each tidy run, with what it takes to undo it. It holds ids and numbers, and no memory's words."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from holdover.store.database import Table, listed, to_time


class Tidying(NamedTuple):
    id: str
    at: datetime
    report: dict[str, Any]


class Tidied(NamedTuple):
    action: str
    memory_ids: list[str]
    undo: dict[str, Any]


class Tidyings(Table):
    def save(self, run: Tidying) -> None:
        self._insert("tidyings", run._asdict(), "ON CONFLICT (user_id, id) DO UPDATE SET report = excluded.report")

    def all(self) -> list[Tidying]:
        """Newest first."""
        rows = self._rows("SELECT id, at, report FROM tidyings WHERE user_id = :user ORDER BY at DESC")
        return [Tidying(id, to_time(at), json.loads(report)) for id, at, report in rows]

    def add(self, run: str, change: Tidied) -> None:
        first, *others = change.memory_ids
        values = {"run": run, "number": self._advance("tidied"), "action": change.action, "undo": change.undo}
        self._insert("tidied", values | {"memory_id": first, "other_id": " ".join(others)})

    def changes(self, run: str) -> list[Tidied]:
        """In the order that they were made."""
        sql = "SELECT action, memory_id, other_id, undo FROM tidied WHERE user_id = :user AND run = :run"
        return [
            Tidied(action, [first, *others.split()], json.loads(undo))
            for action, first, others, undo in self._rows(f"{sql} ORDER BY number", run=run)
        ]

    def memory_ids(self, action: str) -> set[str]:
        sql = "SELECT memory_id FROM tidied WHERE user_id = :user AND action = :action"
        return {memory_id for (memory_id,) in self._rows(sql, action=action)}

    def delete(self, runs: Iterable[str]) -> None:
        for run in runs:
            self._rows("DELETE FROM tidied WHERE user_id = :user AND run = :run", run=run)
            self._rows("DELETE FROM tidyings WHERE user_id = :user AND id = :run", run=run)

    def remove_sources(self, memory_id: str, turn_keys: Sequence[str]) -> None:
        marks, values = listed(turn_keys)
        sql = f"DELETE FROM sources WHERE user_id = :user AND memory_id = :id AND turn_key IN ({marks})"
        self._rows(sql, id=memory_id, **values)

    def imported_since(self, moment: datetime) -> set[str]:
        sql = "SELECT memory_ids FROM audit WHERE user_id = :user AND action = 'import' AND at > :at"
        return {memory_id for (ids,) in self._rows(sql, at=moment.timestamp()) for memory_id in ids.split()}

    def active_ids(self) -> list[str]:
        rows = self._rows("SELECT id FROM memories WHERE user_id = :user AND status = 'active'")
        return [memory_id for (memory_id,) in rows]
