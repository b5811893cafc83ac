"""The reads and writes that only the import of an export needs."""

from collections.abc import Mapping, Sequence
from typing import Any

from holdover.store.database import Table, listed


class Arrivals(Table):
    def add(self, table: str, values: Mapping[str, Any]) -> bool:
        """Whether it was new. A row that is here already stays as it is."""
        return bool(self._insert(table, values, "ON CONFLICT DO NOTHING RETURNING 1"))

    def erased(self, ids: Sequence[str]) -> set[str]:
        marks, values = listed(ids)
        return {
            id for (id,) in self._rows(f"SELECT id FROM erased WHERE user_id = :user AND id IN ({marks})", **values)
        }

    def projects(self) -> set[str]:
        """Even those of which only blank turns are left."""
        selects = (f"SELECT DISTINCT project FROM {table} WHERE user_id = :user" for table in ("memories", "turns"))
        return {name for select in selects for (name,) in self._rows(select) if name}

    def time_of_turn(self, key: str) -> float | None:
        at: float | None = self._value("SELECT at FROM turns WHERE user_id = :user AND key = :key", key=key)
        return at

    def add_audit(self, entry: Mapping[str, Any]) -> None:
        self._insert("audit", {**entry, "number": self._advance("audit"), "memory_ids": " ".join(entry["memory_ids"])})

    def raise_spend(self, day: str, tokens: int, calls: int) -> None:
        """The higher of the two counts, as adding them would count a repeated import twice."""
        changes = ", ".join(f"{name} = {_higher(f'spend.{name}', f':{name}')}" for name in ("tokens", "calls"))
        values = {"day": day, "tokens": tokens, "calls": calls}
        self._insert("spend", values, f"ON CONFLICT (user_id, day) DO UPDATE SET {changes}")

    def set_use(self, memory_id: str, use: Mapping[str, Any]) -> None:
        """Being shown or used is no edit, and no index reads it."""
        self._update("memories", "id", memory_id, use)

    def changed_memories(self, after: int, limit: int) -> list[tuple[int, str]]:
        sql = "SELECT change, id FROM memories WHERE user_id = :user AND change > :after ORDER BY change LIMIT :limit"
        return self._rows(sql, after=after, limit=limit)

    def last_change(self) -> int:
        return self._counter("change")


def _higher(one: str, other: str) -> str:
    return f"CASE WHEN {one} > {other} THEN {one} ELSE {other} END"
