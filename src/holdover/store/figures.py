"""Numbers about the store as a whole."""

from datetime import datetime
from typing import get_args

from holdover.memory import Status
from holdover.store.database import Table

_KEPT = "FROM memories WHERE user_id = :user AND status IN ('active', 'pending', 'archived')"


class Figures(Table):
    def version(self) -> str:
        """Differs once a memory or a turn has been written, moved or removed."""
        return f"{self._counter('change')}.{self._counter('removals')}"

    def open_questions(self) -> int:
        about_memories = self._value("SELECT count(*) FROM reviews WHERE user_id = :user")
        return int(about_memories + self._value("SELECT count(DISTINCT name) FROM waiting_tags WHERE user_id = :user"))

    def project_names(self) -> list[str]:
        """Of those that hold a memory. It leaps through an index, so it costs by the project and not by the memory."""
        where = "user_id = :user AND status = :status AND project > :after"
        sql, names = f"SELECT project FROM memories WHERE {where} ORDER BY project LIMIT 1", set()
        for status in get_args(Status):
            name = ""
            while name := self._value(sql, status=status, after=name):
                names.add(name)
        return sorted(names)

    def stored_before(self, moment: datetime) -> int:
        return int(self._value(f"SELECT count(*) {_KEPT} AND created_at < :at", at=moment.timestamp()))

    def stored_since(self, moment: datetime) -> list[float]:
        return [at for (at,) in self._rows(f"SELECT created_at {_KEPT} AND created_at >= :at", at=moment.timestamp())]

    def spend_since(self, day: str) -> dict[str, int]:
        return dict(self._rows("SELECT day, tokens FROM spend WHERE user_id = :user AND day >= :day", day=day))
