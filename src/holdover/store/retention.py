"""What has been held for long enough: old history, and what long-finished sessions were shown."""

from datetime import datetime

from holdover.store.database import Table


class Retention(Table):
    def turns_before(self, moment: datetime) -> list[str]:
        """The keys of those that still have their text. A file's copy is how search finds it, and stays with it."""
        of_files = "SELECT turn_key FROM files WHERE user_id = :user"
        sql = f"SELECT key FROM turns WHERE user_id = :user AND kept = 1 AND at < :at EXCEPT {of_files}"
        return [key for (key,) in self._rows(sql, at=moment.timestamp())]

    def has_leftovers(self) -> bool:
        """Whether the store's pages may still hold some of what was dropped."""
        return bool(self._counter("leftovers"))

    def set_leftovers(self, *, remain: bool) -> None:
        self._set_counter("leftovers", int(remain))

    def clear_sessions(self, before: datetime) -> None:
        """The files and todos of those in which nothing has been said since, and the record of what was given."""
        said_since = (
            "SELECT 1 FROM turns WHERE turns.user_id = :user AND turns.project = sessions.project "
            "AND turns.session = sessions.id AND turns.kept = 1 AND turns.at >= :at"
        )
        sql = f"UPDATE sessions SET files = :files, todos = :todos WHERE user_id = :user AND NOT EXISTS ({said_since})"
        self._rows(sql, files="[]", todos="{}", at=before.timestamp())
        self._rows("DELETE FROM showings WHERE user_id = :user AND at < :at", at=before.timestamp())

    def prune_shown(self, before: datetime) -> None:
        """A row is dated here, not as it is written: that is on every prompt's path."""
        self._rows("UPDATE shown SET noted_at = :now WHERE user_id = :user AND noted_at IS NULL", now=self._now())
        recent = "SELECT session FROM shown WHERE user_id = :user AND noted_at >= :at"
        self._rows(f"DELETE FROM shown WHERE user_id = :user AND session NOT IN ({recent})", at=before.timestamp())
