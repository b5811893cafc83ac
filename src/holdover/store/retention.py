"""What has been held for long enough: old history, and what long-finished sessions were shown."""

from datetime import datetime

from holdover.store.database import Table


class Retention(Table):
    def turns_before(self, moment: datetime) -> list[str]:
        """The keys of those that still have their text."""
        sql = "SELECT key FROM turns WHERE user_id = :user AND kept = 1 AND at < :at"
        return [key for (key,) in self._rows(sql, at=moment.timestamp())]

    def clear_sessions(self, before: datetime) -> None:
        """The files and todos of those in which nothing has been said since, and the record of what was given."""
        said_since = (
            "SELECT 1 FROM turns WHERE turns.user_id = :user AND turns.project = sessions.project "
            "AND turns.session = sessions.id AND turns.kept = 1 AND turns.at >= :at"
        )
        sql = f"SELECT id FROM sessions WHERE user_id = :user AND NOT EXISTS ({said_since})"
        for (session,) in self._rows(sql, at=before.timestamp()):
            self._update("sessions", "id", session, {"files": [], "todos": {}})
        self._rows("DELETE FROM showings WHERE user_id = :user AND at < :at", at=before.timestamp())

    def prune_shown(self, before: datetime) -> None:
        """A row is dated here, not as it is written: that is on every prompt's path."""
        self._rows("UPDATE shown SET noted_at = :now WHERE user_id = :user AND noted_at IS NULL", now=self._now())
        recent = "SELECT session FROM shown WHERE user_id = :user AND noted_at >= :at"
        self._rows(f"DELETE FROM shown WHERE user_id = :user AND session NOT IN ({recent})", at=before.timestamp())
