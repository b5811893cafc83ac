"""When each kind of recurring work was last done."""

from datetime import datetime

from holdover.store.database import Table, to_time


class Rounds(Table):
    def last(self, work: str) -> datetime | None:
        seconds = self._counter(f"last {work}")
        return to_time(seconds) if seconds else None

    def mark(self, work: str, at: datetime | None = None) -> None:
        self._set_counter(f"last {work}", int(at.timestamp() if at else self._now()))

    def first_activity(self) -> datetime | None:
        seconds = self._value("SELECT at FROM audit WHERE user_id = :user ORDER BY number LIMIT 1")
        return None if seconds is None else to_time(seconds)
