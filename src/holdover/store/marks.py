"""The prompts for which the person has marked the right memories."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from holdover.store.database import Table


class Mark(NamedTuple):
    prompt: str
    memory_ids: list[str]  # none: nothing should be shown


class Marks(Table):
    """A row for each memory, so that erasing one takes its row along."""

    def all(self, project: str | None) -> list[Mark]:
        """Oldest first."""
        sql = "SELECT content, memory_id FROM marks WHERE user_id = :user AND project = :project ORDER BY at, memory_id"
        found: dict[str, dict[str, None]] = {}
        for prompt, memory_id in self._rows(sql, project=project or ""):
            found.setdefault(prompt, {})[memory_id] = None
        return [Mark(prompt, list(filter(None, ids))) for prompt, ids in found.items()]

    def add(self, project: str | None, prompt: str, memory_ids: Sequence[str]) -> None:
        values = {"project": project, "content": prompt, "at": self._now()}
        for memory_id in memory_ids or [""]:
            self._insert("marks", values | {"id": os.urandom(8).hex(), "memory_id": memory_id})

    def remove(self, project: str | None, prompt: str) -> None:
        sql = "DELETE FROM marks WHERE user_id = :user AND project = :project AND content = :content"
        self._rows(sql, project=project or "", content=prompt)
