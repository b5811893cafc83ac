"""The way from a person's workspace to their teams'.

A team's members and shared memories are in the store of a pseudo-user of its own, so no statement crosses users and
the same code ranks them. Access takes two rows: the person's link, which is their consent, and the team's record of
them, which is read afresh at every call.
"""

from contextlib import suppress
from typing import NamedTuple

from holdover.errors import ForbiddenError, NotFoundError
from holdover.memory import Memory
from holdover.settings import Reserved
from holdover.store.teams import Links, Member, Members
from holdover.workspace import Workspace

# Each member has their own name for the project, so the team's store files everything under this one.
SHARED = "shared"


class Team(NamedTuple):
    id: str
    project: str
    members: list[Member]


class TeamSpace(NamedTuple):
    id: str
    project: str  # as the person names it
    space: Workspace

    @property
    def members(self) -> Members:
        return self.space.store.table(Members)

    def includes(self, user: str) -> bool:
        return bool((member := self.members.get(user)) and member.joined)

    def described(self) -> Team:
        return Team(self.id, self.project, self.members.all())

    def outward(self, copy: Memory) -> Memory:
        return copy._replace(project=self.project)


def has_any(space: Workspace) -> bool:
    return bool(space.store.table(Links).all())


def of(space: Workspace, all_projects: bool = False) -> list[TeamSpace]:
    """Those that the person may read now."""
    wanted = space.scope(all_projects)
    links = [link for link in space.store.table(Links).all().items() if link[1] and (not wanted or link[1] in wanted)]
    return [team for link in links if (team := opened(space, *link)) and team.includes(space.store.user)]


def ever_joined(space: Workspace) -> list[TeamSpace]:
    """Only for taking back the person's own words."""
    return [team for link in space.store.table(Links).all().items() if (team := opened(space, *link))]


def own(space: Workspace, memory_id: str) -> Memory:
    """The memory that the person is about to change. They see their teammates' ids too, and may well give one."""
    try:
        return space.store.memories.get(memory_id)
    except NotFoundError:
        for team in of(space, all_projects=True):
            with suppress(NotFoundError):
                copy = team.space.store.memories.get(memory_id)
                raise ForbiddenError(
                    f"{copy.short_id} was shared by {copy.author}, and only its author can change it. To correct it, "
                    f"share a newer statement. An owner of the team can run `holdover unshare {copy.short_id}`."
                ) from None
        raise


def opened(space: Workspace, team: str, project: str, *, create: bool = False) -> TeamSpace | None:
    store = space.store.beside(Reserved(f"team-{team}"), create=create)
    return TeamSpace(team, project, space._replace(store=store, project=SHARED)) if store else None
