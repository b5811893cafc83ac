"""What is known of each client session: how far its transcript is read, and what it has been shown and told."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from holdover.store.database import Table, listed


class Session(NamedTuple):
    id: str
    project: str
    transcript: str | None
    read_to: int
    attended: bool | None  # none leaves it to the transcript
    paused: bool
    live: bool  # its transcript may still grow
    files: list[str]
    todos: dict[str, str]
    seen_at: float


class Sessions(Table):
    def get(self, session: str) -> Session | None:
        return next(iter(self._select("AND id = :id", id=session)), None)

    def is_paused(self, session: str | None) -> bool:
        return bool(session and (record := self.get(session)) and record.paused)

    def blank(self, session: str, project: str | None) -> Session:
        return Session(session, project or "", None, 0, None, False, False, [], {}, self._now())

    def live(self) -> list[Session]:
        """Those that are running, or whose last lines wait to be read. Newest first."""
        running = "SELECT id FROM sessions WHERE user_id = :user AND live = 1"
        waiting = "SELECT subject FROM jobs WHERE user_id = :user AND kind = 'read'"
        return self._select(f"AND id IN ({running} UNION {waiting}) ORDER BY seen_at DESC")

    def last_seen(self, project: str | None, other_than: str) -> Session | None:
        tail = "AND project = :project AND id <> :id ORDER BY seen_at DESC LIMIT 1"
        return next(iter(self._select(tail, project=project or "", id=other_than)), None)

    def save(self, session: str, project: str | None, **changes: Any) -> None:
        """A session stays in the project where it was first seen."""
        self._insert("sessions", self.blank(session, project)._asdict(), "ON CONFLICT DO NOTHING")
        self._update("sessions", "id", session, changes | {"seen_at": self._now()})

    def shown(self, session: str) -> set[str]:
        rows = self._rows("SELECT memory_id FROM shown WHERE user_id = :user AND session = :session", session=session)
        return {memory_id for (memory_id,) in rows}

    def mark_shown(self, session: str | None, memory_ids: Sequence[str]) -> None:
        marks, values = listed(memory_ids)
        self._rows(
            f"UPDATE memories SET shown_count = shown_count + 1 WHERE user_id = :user AND id IN ({marks})", **values
        )
        for memory_id in memory_ids if session else ():
            self._insert("shown", {"session": session, "memory_id": memory_id}, "ON CONFLICT DO NOTHING")

    def unused(self, session: str) -> list[str]:
        """What it was shown that no reply has drawn on yet."""
        sql = "SELECT memory_id FROM shown WHERE user_id = :user AND session = :session AND used = 0"
        return [memory_id for (memory_id,) in self._rows(sql, session=session)]

    def mark_used(self, session: str, memory_id: str) -> None:
        """Once for each showing."""
        where = "user_id = :user AND session = :session AND memory_id = :id AND used = 0"
        if self._rows(f"UPDATE shown SET used = 1 WHERE {where} RETURNING 1", session=session, id=memory_id):
            self._rows(
                "UPDATE memories SET used_count = used_count + 1, last_used_at = :now "
                "WHERE user_id = :user AND id = :id",
                id=memory_id,
                now=self._now(),
            )

    def clear_shown(self, session: str) -> None:
        self._rows("DELETE FROM shown WHERE user_id = :user AND session = :session", session=session)

    def show_again(self, memory_id: str) -> None:
        self._rows("DELETE FROM shown WHERE user_id = :user AND memory_id = :id", id=memory_id)

    def add_news(self, project: str | None, memory_id: str) -> None:
        self._insert("news", {"project": project, "memory_id": memory_id}, "ON CONFLICT DO NOTHING")

    def tell(self, session: str, memory_id: str) -> None:
        """As news, if it comes of a Claude Code session."""
        if (record := self.get(session)) and record.transcript:
            self.add_news(record.project, memory_id)

    def take_news(self, project: str | None) -> list[str]:
        """Memories that the person has not yet been told of. Each is given out once."""
        where = "FROM news WHERE user_id = :user AND project = :project"
        if not self._value(f"SELECT 1 {where} LIMIT 1", project=project or ""):
            return []
        with self._database.transaction(bookkeeping=True):
            return [row[0] for row in self._rows(f"DELETE {where} RETURNING memory_id", project=project or "")]

    def _select(self, tail: str, **values: Any) -> list[Session]:
        rows = self._rows(f"SELECT {', '.join(Session._fields)} FROM sessions WHERE user_id = :user {tail}", **values)
        return [_to_session(row) for row in rows]


def _to_session(row: tuple[Any, ...]) -> Session:
    values = dict(zip(Session._fields, row, strict=True))
    values |= {name: bool(values[name]) for name in ("attended", "paused", "live") if values[name] is not None}
    return Session(**values | {name: json.loads(values[name]) for name in ("files", "todos")})
