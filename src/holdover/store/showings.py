"""Which session was first given which memory, and when. Unlike `shown`, it outlasts a compaction."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from holdover.store.database import Table, listed, to_time

_SELECT = "SELECT memory_id, session, at, used_at FROM showings WHERE user_id = :user"


class Showing(NamedTuple):
    memory_id: str
    session: str
    at: datetime
    used_at: datetime | None  # when a reply first drew on it


class Showings(Table):
    def add(self, session: str | None, memory_ids: Iterable[str]) -> None:
        for memory_id in memory_ids if session else ():
            values = {"session": session, "memory_id": memory_id, "at": self._now()}
            self._insert("showings", values, "ON CONFLICT DO NOTHING")

    def note_use(self, session: str, memory_id: str) -> None:
        where = "user_id = :user AND session = :session AND memory_id = :id AND used_at IS NULL"
        self._rows(f"UPDATE showings SET used_at = :now WHERE {where}", session=session, id=memory_id, now=self._now())

    def of_memory(self, memory_id: str, limit: int) -> list[Showing]:
        """Newest first."""
        rows = self._rows(f"{_SELECT} AND memory_id = :id ORDER BY at DESC LIMIT :limit", id=memory_id, limit=limit)
        return [_to_showing(*row) for row in rows]

    def of_session(self, session: str) -> list[Showing]:
        """Oldest first."""
        rows = self._rows(f"{_SELECT} AND session = :session", session=session)
        return sorted((_to_showing(*row) for row in rows), key=lambda showing: showing.at)

    def counts(self, sessions: Iterable[str]) -> dict[str, int]:
        """Of the person's own memories, and of a team's, whose keys are the only ones with an @."""
        marks, values = listed(sessions)
        stored = "SELECT 1 FROM memories WHERE memories.user_id = :user AND memories.id = showings.memory_id"
        where = f"user_id = :user AND session IN ({marks}) AND (memory_id LIKE '%@%' OR EXISTS ({stored}))"
        return dict(self._rows(f"SELECT session, count(*) FROM showings WHERE {where} GROUP BY session", **values))

    def times_since(self, moment: datetime) -> list[tuple[float, float | None]]:
        """When each was given, and used."""
        sql = "SELECT at, used_at FROM showings WHERE user_id = :user AND (at >= :at OR used_at >= :at)"
        return self._rows(sql, at=moment.timestamp())


def _to_showing(memory_id: str, session: str, at: float, used_at: Any) -> Showing:
    return Showing(memory_id, session, to_time(at), None if used_at is None else to_time(used_at))
