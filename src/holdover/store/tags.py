"""The person's changes to the tag whitelist, and the tags that wait to join it."""

from datetime import datetime

from holdover.store.database import Table, to_time


class Tags(Table):
    def meanings(self) -> dict[str, str]:
        """What each name stands for: itself if approved, another tag if an alias, and '' if rejected."""
        return dict(sorted(self._rows("SELECT name, meaning FROM tags WHERE user_id = :user")))

    def set_meaning(self, name: str, meaning: str) -> None:
        """Its aliases follow it, and it stops waiting."""
        self._update("tags", "meaning", name, {"meaning": meaning})
        self._insert(
            "tags", {"name": name, "meaning": meaning}, "ON CONFLICT (user_id, name) DO UPDATE SET meaning = :meaning"
        )
        self._rows("DELETE FROM waiting_tags WHERE user_id = :user AND name = :name", name=name)

    def propose(self, name: str, memory_id: str) -> None:
        values = {"name": name, "memory_id": memory_id, "created_at": self._now()}
        self._insert("waiting_tags", values, "ON CONFLICT DO NOTHING")

    def waiting_names(self) -> list[str]:
        return sorted(name for (name,) in self._rows("SELECT DISTINCT name FROM waiting_tags WHERE user_id = :user"))

    def waiting(self) -> dict[str, list[tuple[str, datetime]]]:
        """For each name, the memories that it was proposed for and when, oldest first."""
        found: dict[str, list[tuple[str, datetime]]] = {}
        for at, name, memory_id in sorted(
            self._rows("SELECT created_at, name, memory_id FROM waiting_tags WHERE user_id = :user")
        ):
            found.setdefault(name, []).append((memory_id, to_time(at)))
        return found
