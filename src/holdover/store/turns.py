"""The history table.

A turn whose text is not kept (erased, paused, history off) still has a row, so that reading it again adds nothing.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from holdover.memory import Turn
from holdover.store.database import listed, to_time
from holdover.store.searchable import Encoded, SearchableTable
from holdover.text.traits import traits_of

_LONGEST_REPLY_TURNS = 300
_UPGRADED_AT_ONCE = 200
_SELECT = f"SELECT {', '.join(Turn._fields)} FROM turns WHERE user_id = :user"
_IN_SESSION = "AND project = :project AND session = :session"
_NO_TEXT: dict[str, Any] = {"content": "", "name": None, "kept": 0, "traits": 0} | Encoded(b"", None, None)._asdict()


class Turns(SearchableTable):
    _name, _key = "turns", "key"
    _facet_columns = ("CASE kept WHEN 1 THEN role ELSE 'blank' END", "''", "coalesce(name, '')", "'[]'", "project")
    _session_columns = ("session", "project")
    _number_columns = "position, at, coalesce(traits, 0)"

    def add(self, turn: Turn, encoded: Encoded | None) -> bool:
        """Whether it was new. With no `encoded`, its text is not kept."""
        text = _searchable(turn.content, encoded) if encoded else _NO_TEXT
        values = self._changed(turn._asdict() | {"captured": 0, "kept": 1} | text)
        return bool(
            self._insert("turns", values | {"position": values["change"]}, "ON CONFLICT DO NOTHING RETURNING 1")
        )

    def claim_for_capture(self, key: str) -> bool:
        """True for the first caller only."""
        sql = "UPDATE turns SET captured = 1 WHERE user_id = :user AND key = :key AND captured = 0 RETURNING 1"
        return bool(self._rows(sql, key=key))

    def captured(self, keys: Sequence[str]) -> dict[str, bool]:
        """For each key that is stored, whether capture has seen it."""
        marks, values = listed(keys)
        rows = self._rows(f"SELECT key, captured FROM turns WHERE user_id = :user AND key IN ({marks})", **values)
        return {key: bool(captured) for key, captured in rows}

    def by_keys(self, keys: Sequence[str]) -> list[Turn]:
        marks, values = listed(keys)
        found = {turn.key: turn for turn in self._select(f"AND key IN ({marks})", **values) if turn.content}
        return [found[key] for key in keys if key in found]

    def latest(self, project: str | None, session: str, limit: int, role: str | None = None) -> list[Turn]:
        """A session's last turns, oldest first."""
        tail = f"{_IN_SESSION} {'AND role = :role' if role else ''} ORDER BY position DESC LIMIT :limit"
        return self._select(tail, project=project or "", session=session, role=role, limit=limit)[::-1]

    def around(self, turn: Turn, each_side: int) -> list[Turn]:
        before, after = self._beside(turn, "<", "DESC", each_side), self._beside(turn, ">", "ASC", each_side)
        return [each for each in [*reversed(before), turn, *after] if each.content]

    def before(self, turn: Turn) -> list[Turn]:
        """The one just before it, if there is one."""
        return self._beside(turn, "<", "DESC", 1)

    def replies_to(self, prompt: Turn) -> list[Turn]:
        """The assistant's turns up to the next prompt."""
        return list(
            takewhile(lambda turn: turn.role == "assistant", self._beside(prompt, ">", "ASC", _LONGEST_REPLY_TURNS))
        )

    def prompt_before(self, key: str) -> Turn | None:
        """In the same session. It has no content if that is not kept."""
        sql = "SELECT project, session, position FROM turns WHERE user_id = :user AND key = :key"
        tail = f"{_IN_SESSION} AND role = 'user' AND position < :position ORDER BY position DESC LIMIT 1"
        for project, session, position in self._rows(sql, key=key):
            return next(iter(self._select(tail, project=project, session=session, position=position)), None)
        return None

    def latest_prompts(self, project: str | None, *, attended: bool, limit: int) -> list[Turn]:
        """A project's last prompts in any session, newest first."""
        where = "AND project = :project AND kept = 1 AND role = 'user' AND attended = :attended"
        tail = f"{where} ORDER BY at DESC, position DESC LIMIT :limit"
        return self._select(tail, project=project or "", attended=int(attended), limit=limit)

    def counts(self) -> list[tuple[str, int]]:
        return self._rows("SELECT project, count(*) FROM turns WHERE user_id = :user AND kept = 1 GROUP BY project")

    def blank(self, key: str) -> None:
        self._update("turns", "key", key, self._changed(_NO_TEXT | {"captured": 1}))

    def identities(self, project: str) -> list[tuple[str, str, str]]:
        """The key, session and id of each of a project's turns, kept or not."""
        return self._rows(
            "SELECT key, session, id FROM turns WHERE user_id = :user AND project = :project", project=project
        )

    def rekey(self, old: str, new: str) -> None:
        """Does nothing if a turn already has the new key."""
        if not self.captured([new]):
            self._update("turns", "key", old, {"key": new})
            for table in ("sources", "unread"):
                self._update(table, "turn_key", old, {"turn_key": new})

    def rewrite(self, key: str, content: str, encoded: Encoded) -> None:
        self._update("turns", "key", key, self._changed({"captured": 1} | _searchable(content, encoded)))

    def bring_up_to_format(self) -> int:
        """Gives a few turns from before format 3 their traits, and has long ones embedded again. Returns how many."""
        select = "SELECT key, content FROM turns WHERE user_id = :user AND traits IS NULL"
        if not self._rows(f"{select} LIMIT 1"):
            return 0
        from holdover.text.chunks import chunks

        with self._database.transaction(bookkeeping=True):
            for key, content in (rows := self._rows(f"{select} LIMIT {_UPGRADED_AT_ONCE}")):
                stale = {"embedder": ""} if len(chunks(content)) > 1 else {}
                self._update("turns", "key", key, self._changed({"traits": traits_of(content)} | stale))
        return len(rows)

    def count_prompts(self, project: str | None, session: str) -> int:
        sql = f"SELECT count(*) FROM turns WHERE user_id = :user {_IN_SESSION} AND role = 'user'"
        return int(self._value(sql, project=project or "", session=session))

    def _beside(self, turn: Turn, side: str, order: str, limit: int) -> list[Turn]:
        here = "(SELECT position FROM turns WHERE user_id = :user AND key = :key)"
        tail = f"{_IN_SESSION} AND position {side} {here} ORDER BY position {order} LIMIT :limit"
        return self._select(tail, project=turn.project or "", session=turn.session, key=turn.key, limit=limit)

    def _select(self, tail: str, **values: Any) -> list[Turn]:
        return [_to_turn(row) for row in self._rows(f"{_SELECT} {tail}", **values)]


def _searchable(content: str, encoded: Encoded) -> dict[str, Any]:
    return {"content": content, "traits": traits_of(content)} | encoded._asdict()


def _to_turn(row: tuple[Any, ...]) -> Turn:
    values = dict(zip(Turn._fields, row, strict=True))
    values |= {"at": to_time(values["at"]), "project": values["project"] or None, "attended": bool(values["attended"])}
    return Turn(**values)
