"""The methods about the project's team, and what is shared with it. None is offered to a model."""

from holdover import teams
from holdover.facade.opened import Opened
from holdover.memory import Memory
from holdover.recall import lookup, shared
from holdover.store.teams import Role
from holdover.teams import Team


class Sharing(Opened):
    def share(self, memory_id: str, *, sensitive: bool = False) -> Memory:
        """Give the team of its project a copy, and return that. A health or money fact needs `sensitive=True`."""
        from holdover.capture import sharing

        return sharing.share(self._space, memory_id, sensitive=sensitive)

    def unshare(self, memory_id: str) -> Memory:
        """Destroy the team's copy. The author's own memory stays."""
        from holdover.capture import sharing

        return sharing.unshare(self._space, memory_id)

    def shared(self, limit: int | None = None) -> list[Memory]:
        """What stands in this project's team, newest first, each with its `author`."""
        return shared.listing(self._space, None if limit is None else lookup.checked_limit(limit, 10**9))

    def was_shared(self, memory_id: str) -> bool:
        """Whether the person has ever shared it."""
        from holdover.capture import sharing

        return sharing.was_shared(self._space, memory_id)

    def teams(self, *, all_projects: bool = False) -> list[Team]:
        """This project's team, if the person is in one."""
        return [team.described() for team in teams.of(self._space, all_projects)]

    def create_team(self) -> Team:
        """For this project, with the person as its owner."""
        from holdover.capture import membership

        return membership.create(self._space)

    def add_member(self, name: str, *, role: Role | None = None) -> Team:
        """Invite a user, who then joins with the team's id, or change a member's role."""
        from holdover.capture import membership

        return membership.add(self._space, name, role)

    def join_team(self, team_id: str) -> Team:
        """Take up an invitation, for this project."""
        from holdover.capture import membership

        return membership.join(self._space, team_id)

    def remove_member(self, name: str) -> None:
        """Their access ends at once."""
        from holdover.capture import membership

        membership.remove(self._space, name)

    def leave_team(self) -> None:
        self.remove_member(self._store.user)
