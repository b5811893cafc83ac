"""What waits for the language model: prompts to read, and memories to judge. A row goes once it has been dealt with."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from holdover.store.database import Table, listed, to_time


class Exchange(NamedTuple):
    """One of the person's turns as the model is to see it. It has its own text, as history may be off."""

    key: str
    id: str
    project: str | None
    session: str
    at: datetime
    day: str  # the date where the person was
    said: str
    reply_to: str  # the end of what the assistant had just said
    is_explicit: bool  # it asked to have something remembered, which is to stay in its words


_EXCHANGES = (
    "SELECT turns.key, turns.id, turns.project, turns.session, turns.at, day, said, reply_to, is_explicit "
    "FROM unread "
    "JOIN turns ON turns.user_id = unread.user_id AND turns.key = unread.turn_key WHERE unread.user_id = :user"
)


class Unread(Table):
    """A row is open until it is sealed into a batch. Each batch is a job of its own, and fails on its own."""

    def add(self, exchange: Exchange) -> None:
        own = {name: getattr(exchange, name) for name in ("session", "day", "said", "reply_to", "is_explicit")}
        self._insert("unread", own | {"turn_key": exchange.key, "batch": ""}, "ON CONFLICT DO NOTHING")

    def in_project(self, project: str | None) -> list[Exchange]:
        return self._select("AND turns.project = :project", project=project or "")

    def clear(self) -> None:
        self._rows("DELETE FROM unread WHERE user_id = :user")

    def open_in(self, session: str) -> list[Exchange]:
        return self._select("AND batch = '' AND unread.session = :session", session=session)

    def in_batch(self, batch: str) -> list[Exchange]:
        return self._select("AND batch = :batch", batch=batch)

    def seal(self, turn_keys: Sequence[str], batch: str) -> None:
        marks, values = listed(turn_keys)
        self._rows(
            f"UPDATE unread SET batch = :batch WHERE user_id = :user AND turn_key IN ({marks})", batch=batch, **values
        )

    def take(self, turn_key: str) -> bool:
        """Removes it. True for the first caller only."""
        return bool(
            self._rows("DELETE FROM unread WHERE user_id = :user AND turn_key = :key RETURNING 1", key=turn_key)
        )

    def drop_replies_after(self, turn_key: str) -> None:
        """Replies may repeat a turn that is being erased."""
        session = "SELECT session FROM turns WHERE user_id = :user AND key = :key"
        self._rows(f"UPDATE unread SET reply_to = '' WHERE user_id = :user AND session = ({session})", key=turn_key)

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM unread WHERE user_id = :user"))

    def _select(self, where: str, **values: Any) -> list[Exchange]:
        rows = map(Exchange._make, self._rows(f"{_EXCHANGES} {where} ORDER BY turns.position", **values))
        return [row._replace(project=row.project or None, at=to_time(row.at)) for row in rows]  # type: ignore[arg-type]


class Unjudged(Table):
    def add(self, memory_id: str, session: str) -> None:
        self._insert("unjudged", {"memory_id": memory_id, "session": session}, "ON CONFLICT DO NOTHING")

    def of(self, session: str, limit: int) -> list[str]:
        sql = "SELECT memory_id FROM unjudged WHERE user_id = :user AND session = :session LIMIT :limit"
        return [memory_id for (memory_id,) in self._rows(sql, session=session, limit=limit)]

    def take(self, memory_id: str) -> bool:
        """Removes it. True for the first caller only."""
        return bool(
            self._rows("DELETE FROM unjudged WHERE user_id = :user AND memory_id = :id RETURNING 1", id=memory_id)
        )
