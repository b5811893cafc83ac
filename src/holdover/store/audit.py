"""Who read or changed what, when, and through which interface. It holds ids, never text."""

from collections.abc import Iterable

from holdover.memory import AuditEntry
from holdover.store.database import Clock, Database, Table, to_time

# Changes are kept for good. Reads come with every prompt, so they go once this many entries have followed.
_READS_KEPT_FOR = 50_000
_READS = "('brief', 'context', 'recall', 'search history', 'list', 'get')"


class Audit(Table):
    def __init__(self, database: Database, user: str, clock: Clock, interface: str) -> None:
        super().__init__(database, user, clock)
        self._interface = interface

    def record(self, action: str, memory_ids: Iterable[str] = ()) -> None:
        number = self._advance("audit")
        values = {"number": number, "at": self._now(), "interface": self._interface}
        self._insert("audit", values | {"action": action, "memory_ids": " ".join(memory_ids)})
        self._rows(
            f"DELETE FROM audit WHERE user_id = :user AND number = :number AND action IN {_READS}",
            number=number - _READS_KEPT_FOR,
        )

    def entries(self, memory_id: str | None, limit: int) -> list[AuditEntry]:
        """Newest first."""
        rows = self._rows(
            "SELECT at, interface, action, memory_ids FROM audit WHERE user_id = :user AND memory_ids LIKE :pattern "
            "ORDER BY number DESC LIMIT :limit",
            pattern=f"%{memory_id or ''}%",
            limit=limit,
        )
        return [AuditEntry(to_time(at), interface, action, ids.split()) for at, interface, action, ids in rows]
