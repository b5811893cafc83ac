"""Who is in a project's team. An owner invites, and the person joins: no one is given memories without agreeing to."""

import os
import re

from holdover import teams
from holdover.errors import ForbiddenError, InputError, NotFoundError
from holdover.memory import one_of
from holdover.settings import RESERVED
from holdover.store.teams import Links, Member, Role
from holdover.teams import Team, TeamSpace
from holdover.workspace import Workspace

MOST_MEMBERS, MOST_TEAMS = 1_000, 100
_LONGEST_NAME_BYTES = 80


def require(space: Workspace) -> TeamSpace:
    if team := next(iter(teams.of(space)), None):
        return team
    raise NotFoundError(
        f"You are in no team for the project {_project(space)!r}. `holdover team create` starts one, "
        "and `holdover team join` takes up an invitation."
    )


def create(space: Workspace) -> Team:
    """It is safe to repeat."""
    with space.store.writing():
        if not teams.of(space):
            _link(space, team_id := os.urandom(8).hex())
            team = teams.opened(space, team_id, _project(space), create=True)
            assert team
            _save(team, Member(space.store.user, "owner", joined=True))
    return require(space).described()


def join(space: Workspace, team_id: str) -> Team:
    team_id = str(team_id).strip().lower()
    team = teams.opened(space, team_id, _project(space)) if re.fullmatch("[0-9a-f]{16}", team_id) else None
    # One answer for a team that is not there and one that has not asked them.
    uninvited = NotFoundError(f"You have no invitation to the team {team_id[:40]!r}. One of its owners can add you.")
    if not team:
        raise uninvited
    with space.store.writing(), team.space.store.writing():
        if not (invited := team.members.get(space.store.user)):
            raise uninvited
        if any(other.id != team_id for other in teams.of(space)):
            raise InputError(f"The project {space.project!r} already has a team. `holdover team leave` leaves it.")
        _link(space, team_id)
        _save(team, invited._replace(joined=True))
    space.store.after_edit()  # a store restored from before they first joined knows nothing of what they shared
    return team.described()


def add(space: Workspace, name: str, role: Role | None) -> Team:
    """Invites someone, or changes their role."""
    team, name = require(space), _checked(name)
    with team.space.store.writing():
        require_owner(team, space.store.user, "add members")
        if not (member := team.members.get(name)) and len(team.members.all()) >= MOST_MEMBERS:
            raise InputError(f"A team has at most {MOST_MEMBERS:,} members.")
        member = member or Member(name, "member", joined=False)
        _save(team, member._replace(role=one_of(role or member.role, Role, "The role")))
        _require_an_owner(team)
    return team.described()


def remove(space: Workspace, name: str) -> None:
    """Anyone may remove themselves. What they shared stays with the team, while there is one."""
    team, name, user = require(space), _checked(name), space.store.user
    with team.space.store.writing():
        if name != user:
            require_owner(team, user, "remove members")
        if not team.members.get(name):
            raise NotFoundError(f"{name!r} is not in this team.")
        team.members.remove(name)
        team.space.store.audit.record("remove member")
        _require_an_owner(team)
        _end_if_empty(team)
    if name == user:
        with space.store.writing():
            space.store.table(Links).save(team.id, None)
            space.store.audit.record("leave team")


def strike_off(team: TeamSpace, name: str) -> None:
    """For a person who is erased, which nothing may refuse: the longest-standing member takes over if need be."""
    with team.space.store.writing():
        team.members.remove(name)
        if (joined := _joined(team)) and all(member.role != "owner" for member in joined):
            _save(team, joined[0]._replace(role="owner"))
        _end_if_empty(team)


def require_owner(team: TeamSpace, user: str, action: str) -> None:
    if team.members.get(user) != Member(user, "owner", joined=True):
        raise ForbiddenError(f"Only an owner of the team can {action}.")


def _require_an_owner(team: TeamSpace) -> None:
    if (joined := _joined(team)) and all(member.role != "owner" for member in joined):
        raise InputError("The team would have no owner. First make one, with `holdover team add NAME --role owner`.")


def _end_if_empty(team: TeamSpace) -> None:
    if not _joined(team):
        for invited in team.members.all():
            team.members.remove(invited.name)
        for copy in team.space.store.memories.listing(None, None, None, None):
            team.space.store.memories.delete(copy.id)


def _joined(team: TeamSpace) -> list[Member]:
    return [member for member in team.members.all() if member.joined]


def _save(team: TeamSpace, member: Member) -> None:
    with team.space.store.writing():
        team.members.save(member)
        team.space.store.audit.record("set member")


def _link(space: Workspace, team_id: str) -> None:
    links = space.store.table(Links)
    if sum(bool(project) for team, project in links.all().items() if team != team_id) >= MOST_TEAMS:
        raise InputError(f"A person is in at most {MOST_TEAMS} teams.")
    links.save(team_id, _project(space))
    space.store.audit.record("join team")


def _project(space: Workspace) -> str:
    if not space.project:
        raise InputError("A team belongs to a project. Name one.")
    return space.project


def _checked(name: object) -> str:
    name = name.strip() if isinstance(name, str) else ""
    if not name.isprintable() or not 0 < len(name.encode()) <= _LONGEST_NAME_BYTES or name.startswith(RESERVED):
        raise InputError(f"A member is named as a user is: printable, and 1 to {_LONGEST_NAME_BYTES} bytes long.")
    return name
