"""Walks the memories from newest to oldest, at a cost that does not grow with how far along the walk is."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from holdover.memory import MemoryType, Status
from holdover.store.database import Table, listed


class Place(NamedTuple):
    """Neither part ever changes, so a memory cannot move past a reader who is between pages."""

    created_at: float
    id: str


class Pages(Table):
    def after(
        self, place: Place, projects: Sequence[str] | None, status: Status | None, type: MemoryType | None, limit: int
    ) -> list[Place]:
        where, values = "", dict[str, Any](place._asdict())
        if projects is not None:
            marks, items = listed(projects)
            # The `||` keeps the planner on the index of age, which needs no sorting.
            where, values = f"AND project || '' IN ({marks})", values | items
        sql = (
            "SELECT created_at, id FROM memories WHERE user_id = :user AND status = :status "
            f"AND (created_at, id) < (:created_at, :id) {where} {'AND type = :type' if type else ''} "
            "ORDER BY created_at DESC, id DESC LIMIT :limit"
        )
        rows = [
            row
            for each in ([status] if status else get_args(Status))
            for row in self._rows(sql, status=each, type=type, limit=limit, **values)
        ]
        return sorted(map(Place._make, rows), reverse=True)[:limit]

    def tags(self, places: Sequence[Place]) -> dict[str, list[str]]:
        marks, values = listed(place.id for place in places)
        rows = self._rows(f"SELECT id, tags FROM memories WHERE user_id = :user AND id IN ({marks})", **values)
        return {memory_id: json.loads(tags) for memory_id, tags in rows}
