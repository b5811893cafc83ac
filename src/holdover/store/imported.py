"""Which entries of other programs have been imported. It holds digests, and outlives the memories that came of them."""

from collections.abc import Iterable

from holdover.store.database import Table, listed


class ImportedEntries(Table):
    def has_any(self, keys: Iterable[str]) -> bool:
        marks, values = listed(keys)
        return bool(self._rows(f"SELECT 1 FROM imported WHERE user_id = :user AND key IN ({marks})", **values))

    def became(self, keys: Iterable[str]) -> list[str]:
        """The ids of their memories, which may have been erased since."""
        marks, values = listed(keys)
        sql = f"SELECT DISTINCT became FROM imported WHERE user_id = :user AND key IN ({marks})"
        return [id for (id,) in self._rows(sql, **values) if id]

    def add(self, keys: Iterable[str], became: str = "") -> None:
        for key in keys:
            self._insert("imported", {"key": key, "became": became}, "ON CONFLICT DO NOTHING")
