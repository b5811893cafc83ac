"""The tokens that open the HTTP server. Only their digests are kept."""

from datetime import datetime
from typing import Any, NamedTuple

from holdover.store.database import Table, to_time

_COLUMNS = "id, holder, label, created_at, expires_at"


class Token(NamedTuple):
    id: str
    user: str
    label: str
    created_at: datetime
    expires_at: datetime | None


class TokenTable(Table):
    def add(self, digest: str, token: Token) -> None:
        values = token._asdict() | {"digest": digest}
        values["holder"] = values.pop("user")
        self._insert("tokens", values)

    def find(self, digest: str) -> Token | None:
        rows = self._rows(f"SELECT {_COLUMNS} FROM tokens WHERE user_id = :user AND digest = :digest", digest=digest)
        return _to_token(*rows[0]) if rows else None

    def all(self) -> list[Token]:
        """Oldest first."""
        rows = self._rows(f"SELECT {_COLUMNS} FROM tokens WHERE user_id = :user ORDER BY created_at, id")
        return [_to_token(*row) for row in rows]

    def delete(self, token_id: str) -> None:
        self._rows("DELETE FROM tokens WHERE user_id = :user AND id = :id", id=token_id)


def _to_token(id: str, user: str, label: str, created_at: float, expires_at: Any) -> Token:
    return Token(id, user, label, to_time(created_at), None if expires_at is None else to_time(expires_at))
