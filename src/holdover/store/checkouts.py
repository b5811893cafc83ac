"""Which folders belong to which project."""

from typing import NamedTuple

from holdover.store.database import Table


class Checkout(NamedTuple):
    folder: str
    stamp: str = ""  # tells one repository from another, wherever it moves
    git_folder: str = ""  # shared by a repository's worktrees; empty for a plain folder
    remote: str = ""
    lineage: str = ""  # survives a copy that loses the stamp
    project: str = ""


class Checkouts(Table):
    def all(self) -> list[Checkout]:
        rows = self._rows(f"SELECT {', '.join(Checkout._fields)} FROM checkouts WHERE user_id = :user")
        return sorted(map(Checkout._make, rows))

    def has_project(self, name: str) -> bool:
        name = name.encode(errors="replace").decode()
        return bool(self._value("SELECT 1 FROM checkouts WHERE user_id = :user AND project = :name LIMIT 1", name=name))

    def save(self, checkout: Checkout) -> None:
        self.remove(checkout)
        self._insert("checkouts", checkout._asdict())

    def remove(self, checkout: Checkout) -> None:
        sql = "DELETE FROM checkouts WHERE user_id = :user AND folder = :folder AND stamp = :stamp"
        self._rows(sql, folder=checkout.folder, stamp=checkout.stamp)

    def move_project(self, old: str, new: str) -> None:
        self._rows("DELETE FROM news WHERE user_id = :user AND project = :old", old=old)
        for table in ("checkouts", "memories", "turns", "sessions", "teams", "exchanges", "spool", "marks"):
            self._rows(f"UPDATE {table} SET project = :new WHERE user_id = :user AND project = :old", old=old, new=new)
        self._advance("removals")
