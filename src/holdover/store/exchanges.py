"""The prompts that an app has sent through the middleware, each with the text that was injected beside it."""

from typing import Any, NamedTuple

from holdover.store.database import Table


class Exchange(NamedTuple):
    id: str  # also that of the prompt's turn
    project: str
    session: str
    parent: str  # the exchange before it in its conversation, if any
    position: int  # of its prompt among the conversation's
    prompt_digest: str
    reply_digest: str  # of the first reply
    message_id: str  # of the latest reply
    content: str  # what was injected
    memory_ids: str  # of the memories in that, with spaces between
    at: float


_COLUMNS = ", ".join(Exchange._fields)
_HERE = "AND project = :project AND session = coalesce(:session, session)"


class Exchanges(Table):
    """In each search, a `session` of None stands for any."""

    def save(self, exchange: Exchange) -> None:
        changes = ", ".join(f"{name} = excluded.{name}" for name in Exchange._fields[1:])
        self._insert("exchanges", exchange._asdict(), f"ON CONFLICT (user_id, id) DO UPDATE SET {changes}")

    def answer(self, exchange_id: str, message_id: str, reply_digest: str | None) -> None:
        first = {} if reply_digest is None else {"reply_digest": reply_digest}
        self._update("exchanges", "id", exchange_id, {"message_id": message_id} | first)

    def likeliest(self, project: str, session: str | None, prompt: str, reply: str, position: int) -> Exchange | None:
        """With that prompt, and that reply or that place. An app may trim a reply, or drop its oldest messages."""
        order = "reply_digest = :reply_digest DESC, position = :position DESC, at DESC"
        return self._first(
            f"{_HERE} AND prompt_digest = :prompt_digest AND (reply_digest = :reply_digest OR position = :position) "
            f"ORDER BY {order}",
            project=project,
            session=session,
            prompt_digest=prompt,
            reply_digest=reply,
            position=position,
        )

    def following(self, project: str, session: str | None, parent: str, prompt: str) -> Exchange | None:
        tail = f"{_HERE} AND prompt_digest = :prompt_digest AND parent = :parent ORDER BY at DESC"
        return self._first(tail, project=project, session=session, parent=parent, prompt_digest=prompt)

    def answered_by(self, project: str, session: str | None, message_id: str) -> Exchange | None:
        tail = f"{_HERE} AND message_id = :message_id"
        return self._first(tail, project=project, session=session, message_id=message_id)

    def latest(self, project: str, session: str | None) -> Exchange | None:
        return self._first(f"{_HERE} ORDER BY at DESC", project=project, session=session)

    def recent_sessions(self, project: str, since: float) -> list[str]:
        """The latest first."""
        where = "user_id = :user AND project = :project AND at >= :since"
        sql = f"SELECT session FROM exchanges WHERE {where} GROUP BY session ORDER BY max(at) DESC LIMIT 20"
        return [session for (session,) in self._rows(sql, project=project, since=since)]

    def lineage(self, exchange_id: str, limit: int) -> list[Exchange]:
        """It and those before it in its conversation, newest first."""
        own = ", ".join(f"e.{name}" for name in Exchange._fields)
        rows = self._rows(
            f"WITH RECURSIVE line AS (SELECT 1 AS depth, {own} FROM exchanges e WHERE user_id = :user AND id = :id "
            f"UNION ALL SELECT depth + 1, {own} FROM line JOIN exchanges e ON e.user_id = :user AND e.id = line.parent "
            f"WHERE depth < :limit) SELECT {_COLUMNS} FROM line ORDER BY depth",
            id=exchange_id,
            limit=limit,
        )
        return list(map(Exchange._make, rows))

    def drop_before(self, at: float) -> None:
        self._rows("DELETE FROM exchanges WHERE user_id = :user AND at < :at", at=at)

    def _first(self, tail: str, **values: Any) -> Exchange | None:
        rows = self._rows(f"SELECT {_COLUMNS} FROM exchanges WHERE user_id = :user {tail} LIMIT 1", **values)
        return Exchange._make(rows[0]) if rows else None
