"""The counts that `doctor` judges by. Summaries are left out: they only repeat other memories."""

from datetime import datetime

from holdover.store.database import Table, to_time

_OWN = "FROM memories WHERE user_id = :user AND origin <> 'summary'"


class Vitals(Table):
    def try_writing(self) -> None:
        """It changes nothing, and fails as a real write would."""
        self._rows("UPDATE counters SET value = value WHERE user_id = :user AND name = 'removals'")

    def active_by(self, column: str) -> dict[str, int]:
        return dict(self._rows(f"SELECT {column}, count(*) {_OWN} AND status = 'active' GROUP BY {column}"))

    def sample(self, size: int) -> list[str]:
        """Ids are random, so the first few are a fair sample, and the same one each time."""
        rows = self._rows(f"SELECT id {_OWN} AND status = 'active' ORDER BY id LIMIT :size", size=size)
        return [memory_id for (memory_id,) in rows]

    def superseded(self) -> int:
        return int(self._value(f"SELECT count(*) {_OWN} AND reason = 'replaced'"))

    def added(self, since: datetime, until: datetime) -> int:
        """An import is no growth to worry about."""
        sql = f"SELECT count(*) {_OWN} AND origin <> 'import' AND created_at > :since AND created_at <= :until"
        return int(self._value(sql, since=since.timestamp(), until=until.timestamp()))

    def last_capture(self) -> datetime | None:
        return self._time(f"SELECT max(created_at) {_OWN} AND origin IN ('capture', 'model')")

    def prompts_since(self, moment: datetime | None) -> int:
        where = "user_id = :user AND role = 'user' AND kept = 1 AND attended = 1 AND captured = 1 AND at > :at"
        return int(self._value(f"SELECT count(*) FROM turns WHERE {where}", at=moment.timestamp() if moment else 0.0))

    def last_change(self) -> datetime | None:
        return self._time(f"SELECT max(updated_at) {_OWN}")

    def last_session(self) -> datetime | None:
        return self._time("SELECT max(seen_at) FROM sessions WHERE user_id = :user AND transcript IS NOT NULL")

    def jobs_due_before(self, moment: datetime, kinds: tuple[str, ...]) -> int:
        sql = f"SELECT count(*) FROM jobs WHERE user_id = :user AND due_at < :at AND kind IN {kinds}"
        return int(self._value(sql, at=moment.timestamp()))

    def _time(self, sql: str) -> datetime | None:
        return None if (seconds := self._value(sql)) is None else to_time(seconds)
