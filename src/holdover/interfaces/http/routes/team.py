"""The project's team, and what is shared with it. Repeating any of these changes nothing more."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from holdover import Memory
from holdover.interfaces.http.access import AllMine, Mine, Name
from holdover.interfaces.http.routes.memories import MemoryId
from holdover.interfaces.http.shapes import Body, Cursor, PageSize, page_of, shape
from holdover.recall.paging import Page, page_among
from holdover.store.teams import Role
from holdover.teams import Team

router = APIRouter(tags=["team"])


class Offer(Body):
    sensitive: bool = Field(False, description="Share it even if it is about health or money.")


class Invitation(Body):
    member: Name = Field(description="The user to invite, or whose role to change.")
    role: Role | None = None


class Acceptance(Body):
    team: Name = Field(description="The team's id, which whoever invited you can give.")


@router.post("/memories/{id}/share", response_model=shape(Memory))
def share(id: MemoryId, memory: AllMine, offer: Offer | None = None) -> Memory:
    """Give the team of its project a copy. That is superseded if a member has shared a later statement against it."""
    return memory.share(id, sensitive=bool(offer and offer.sensitive))


@router.post("/memories/{id}/unshare", response_model=shape(Memory))
def unshare(id: MemoryId, memory: AllMine) -> Memory:
    """Destroy the team's copy. Its author or an owner may."""
    return memory.unshare(id)


@router.get("/team/memories", response_model=page_of(Memory))
def shared(memory: Mine, limit: PageSize = 50, cursor: Cursor = None) -> Page[Memory]:
    """What stands in the project's team, the first shared first, each with its author."""
    return page_among(memory.shared(), cursor, limit)


@router.get("/teams", response_model=shape(list[Team]))
def teams(memory: Mine, all_projects: bool = False) -> list[Team]:
    """The project's team, if the caller is in one."""
    return memory.teams(all_projects=all_projects)


@router.post("/team", response_model=shape(Team))
def create_team(memory: Mine) -> Team:
    """For the project, with the caller as its owner."""
    return memory.create_team()


@router.post("/team/members", response_model=shape(Team))
def add_member(invitation: Invitation, memory: Mine) -> Team:
    """For owners. The user has no access until they join."""
    return memory.add_member(invitation.member, role=invitation.role)


@router.delete("/team/members", status_code=204)
def remove_member(member: Annotated[Name, Query()], memory: Mine) -> None:
    """For owners. Access ends at once, on every server."""
    memory.remove_member(member)


@router.post("/team/join", response_model=shape(Team))
def join_team(acceptance: Acceptance, memory: Mine) -> Team:
    """Take up an invitation, for the project."""
    return memory.join_team(acceptance.team)


@router.post("/team/leave", status_code=204)
def leave_team(memory: Mine) -> None:
    memory.leave_team()
