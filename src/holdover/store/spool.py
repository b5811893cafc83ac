"""Turns that wait for capture. Writing one here is quick, and it then outlives the process."""

from typing import Literal, NamedTuple

from holdover.store.database import Table


class Spooled(NamedTuple):
    number: int
    project: str
    session: str
    id: str
    role: Literal["user", "assistant"]
    content: str
    at: float


class Spool(Table):
    def add(self, turn: Spooled) -> None:
        self._insert("spool", turn._asdict() | {"number": self._advance("spool")})

    def first(self, limit: int) -> list[Spooled]:
        sql = f"SELECT {', '.join(Spooled._fields)} FROM spool WHERE user_id = :user ORDER BY number LIMIT :limit"
        return list(map(Spooled._make, self._rows(sql, limit=limit)))

    def prompts(self, project: str, session: str, limit: int) -> list[str]:
        """The session's latest, newest first."""
        where = "user_id = :user AND project = :project AND session = :session AND role = 'user'"
        sql = f"SELECT content FROM spool WHERE {where} ORDER BY number DESC LIMIT :limit"
        return [content for (content,) in self._rows(sql, project=project, session=session, limit=limit)]

    def remove(self, number: int) -> None:
        self._rows("DELETE FROM spool WHERE user_id = :user AND number = :number", number=number)
