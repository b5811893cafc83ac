"""Which teams a person has joined, which their own store holds, and who is in a team, which the team's store holds."""

from typing import Literal, NamedTuple

from holdover.store.database import Table

Role = Literal["owner", "member"]


class Member(NamedTuple):
    name: str
    role: Role
    joined: bool  # until then they are only invited


class Links(Table):
    """A link to no project is to a team that the person has left. Erasing must still reach what they shared there."""

    def all(self) -> dict[str, str]:
        """The project of each team."""
        return dict(self._rows("SELECT team, project FROM teams WHERE user_id = :user ORDER BY team"))

    def save(self, team: str, project: str | None) -> None:
        self.remove(team)
        self._insert("teams", {"team": team, "project": project})

    def remove(self, team: str) -> None:
        self._rows("DELETE FROM teams WHERE user_id = :user AND team = :team", team=team)


class Members(Table):
    def all(self) -> list[Member]:
        """In the order that they were added."""
        rows = self._rows("SELECT member, role, joined FROM members WHERE user_id = :user ORDER BY created_at, member")
        return [Member(name, role, bool(joined)) for name, role, joined in rows]

    def get(self, name: str) -> Member | None:
        rows = self._rows("SELECT role, joined FROM members WHERE user_id = :user AND member = :member", member=name)
        return next((Member(name, role, bool(joined)) for role, joined in rows), None)

    def save(self, member: Member) -> None:
        values = {"member": member.name, "role": member.role, "joined": member.joined, "created_at": self._now()}
        self._insert("members", values, "ON CONFLICT (user_id, member) DO UPDATE SET role = :role, joined = :joined")

    def remove(self, name: str) -> None:
        self._rows("DELETE FROM members WHERE user_id = :user AND member = :member", member=name)


class Copies(Table):
    """The team's copies are ordinary memories, with an author."""

    def ids(self, author: str | None = None) -> list[str]:
        by = "author IS NOT NULL" if author is None else "author = :author"
        rows = self._rows(f"SELECT id FROM memories WHERE user_id = :user AND {by}", author=author)
        return [memory_id for (memory_id,) in rows]
