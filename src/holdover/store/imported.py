"""Which entries of other programs have been imported. It holds digests, and outlives the memories that came of them."""

from collections.abc import Iterable

from holdover.store.database import Table, listed


class ImportedEntries(Table):
    def has_any(self, keys: Iterable[str]) -> bool:
        marks, values = listed(keys)
        return bool(self._rows(f"SELECT 1 FROM imported WHERE user_id = :user AND key IN ({marks})", **values))

    def add(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._insert("imported", {"key": key}, "ON CONFLICT DO NOTHING")
