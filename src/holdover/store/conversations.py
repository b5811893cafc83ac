"""History, read a session at a time."""

from datetime import datetime
from typing import NamedTuple

from holdover.store.database import Table, to_time

_IN_SESSION = "turns.user_id = :user AND turns.project = :project AND turns.session = :session"


class Span(NamedTuple):
    project: str
    session: str
    turns: int
    at: datetime  # of the last turn


class Conversations(Table):
    def spans(self) -> list[Span]:
        """The grouping reads only an index, and then one row for each session."""
        grouped = (
            "SELECT project, session, count(*) AS size, max(position) AS latest FROM turns "
            "WHERE user_id = :user GROUP BY project, session"
        )
        at = (
            "SELECT max(at) FROM turns WHERE user_id = :user AND project = each_one.project "
            "AND session = each_one.session AND position = each_one.latest"
        )
        rows = self._rows(f"SELECT project, session, size, ({at}) FROM ({grouped}) each_one")
        return [Span(project, session, size, to_time(at)) for project, session, size, at in rows if session]

    def project_of(self, session: str) -> str:
        """Empty if it has none. This reads through the whole index."""
        sql = "SELECT project FROM turns WHERE user_id = :user AND session = :session ORDER BY project LIMIT 1"
        return str(self._value(sql, session=session) or "")

    def keys(self, project: str, session: str, after: int, limit: int) -> list[tuple[int, str]]:
        """The position and key of each turn whose text is kept, in order."""
        sql = f"SELECT position, key FROM turns WHERE {_IN_SESSION} AND position > :after AND kept + 0 = 1"
        return self._rows(
            f"{sql} ORDER BY position LIMIT :limit", project=project, session=session, after=after, limit=limit
        )

    def taught(self, project: str, session: str) -> list[str]:
        """The ids of the memories that its turns said, less earlier wordings, in the order that they were said."""
        # CROSS JOIN holds SQLite to this order. By itself it may begin with all of the user's memories.
        rows = self._rows(
            "SELECT memories.id FROM turns CROSS JOIN sources CROSS JOIN memories "
            f"WHERE {_IN_SESSION} AND sources.user_id = :user AND sources.turn_key = turns.key "
            "AND memories.user_id = :user AND memories.id = sources.memory_id "
            "AND coalesce(memories.reason, '') <> 'reworded' ORDER BY turns.position",
            project=project,
            session=session,
        )
        return list(dict.fromkeys(memory_id for (memory_id,) in rows))
