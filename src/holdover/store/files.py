"""The files of Anthropic's memory tool. A folder has a row only while it is empty, and its path ends in a slash."""

from typing import NamedTuple

from holdover.store.database import Table

SESSION = "/memories"  # of the turns that make files searchable


class Entry(NamedTuple):
    project: str
    key: str
    path: str  # within /memories
    size: int
    turn_key: str
    updated_at: float


_ONE = "user_id = :user AND project = :project AND key = :key"


class Files(Table):
    def entries(self, project: str | None) -> list[Entry]:
        """With None, those of every project."""
        where = "user_id = :user" if project is None else "user_id = :user AND project = :project"
        rows = self._rows(f"SELECT {', '.join(Entry._fields)} FROM files WHERE {where}", project=project)
        return sorted(map(Entry._make, rows))

    def content(self, entry: Entry) -> str:
        return self._value(f"SELECT content FROM files WHERE {_ONE}", project=entry.project, key=entry.key) or ""

    def add(self, entry: Entry, content: str) -> None:
        self._insert("files", entry._asdict() | {"content": content})

    def remove(self, entry: Entry, version: str) -> None:
        self._insert("erased", {"id": version}, "ON CONFLICT DO NOTHING")  # so that an old export does not return it
        self._rows(f"DELETE FROM files WHERE {_ONE}", project=entry.project, key=entry.key)
