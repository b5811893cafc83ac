"""Who read or changed what, when, and through which interface. It holds ids, never text."""

from collections.abc import Iterable
from datetime import datetime

from holdover.memory import AuditEntry
from holdover.store.database import Clock, Database, Table, to_time

# Changes are kept for good. Reads come with every prompt, so they go once this many entries have followed.
_READS_KEPT_FOR = 50_000
READS = ("brief", "context", "recall", "search history", "list", "get", "view file")


class Audit(Table):
    def __init__(self, database: Database, user: str, clock: Clock, interface: str) -> None:
        super().__init__(database, user, clock)
        self._interface = interface

    def record(self, action: str, memory_ids: Iterable[str] = ()) -> None:
        number = self._advance("audit")
        values = {"number": number, "at": self._now(), "interface": self._interface}
        self._insert("audit", values | {"action": action, "memory_ids": " ".join(memory_ids)})
        self._rows(
            f"DELETE FROM audit WHERE user_id = :user AND number = :number AND action IN {READS}",
            number=number - _READS_KEPT_FOR,
        )

    def entries(
        self,
        memory_id: str | None,
        limit: int,
        *,
        action: str | None = None,
        interface: str | None = None,
        since: datetime | None = None,
        before: int | None = None,
    ) -> list[AuditEntry]:
        """Newest first. The `memory_id` may be the start of one, and `before` is an entry's number."""
        conditions = {
            "id": ("' ' || memory_ids LIKE :id", memory_id and f"% {memory_id}%"),
            "action": ("action = :action", action),
            "interface": ("interface = :interface", interface),
            "since": ("at >= :since", since and since.timestamp()),
            "before": ("number < :before", before),
        }
        given = {name: value for name, (_, value) in conditions.items() if value not in (None, "")}
        where = "".join(f" AND {conditions[name][0]}" for name in given)
        rows = self._rows(
            f"SELECT at, interface, action, memory_ids, number FROM audit WHERE user_id = :user{where} "
            "ORDER BY number DESC LIMIT :limit",
            limit=limit,
            **given,
        )
        return [
            AuditEntry(to_time(at), interface, action, ids.split(), self._user, number)
            for at, interface, action, ids, number in rows
        ]
