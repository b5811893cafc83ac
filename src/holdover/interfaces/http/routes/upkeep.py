"""The caller's store as a whole."""

import re

from fastapi import APIRouter

from holdover.interfaces.http.access import AllMine, Name, ProjectName, Retried
from holdover.interfaces.http.shapes import Body, PageSize, shape
from holdover.memory import AuditEntry, Project
from holdover.upkeep.doctor import Finding
from holdover.upkeep.status import StoreStatus

router = APIRouter(tags=["upkeep"])

_PLACE = re.compile(r"(?:\b[a-z][\w+]*://|(?<![\w/])(?:~?/|[A-Za-z]:\\))[^\s`'\"]*[^\s`'\".,:;)]")


class Move(Body):
    old: ProjectName
    new: ProjectName


@router.get("/status", response_model=shape(StoreStatus))
def status(memory: AllMine) -> StoreStatus:
    """Whom the token names, what they have stored, and what is waiting."""
    found = memory.status()
    return found._replace(failures=list(map(_without_places, found.failures)))


@router.get("/doctor", response_model=shape(list[Finding]))
def doctor(memory: AllMine) -> list[Finding]:
    """What is wrong, and the fix for each."""
    return [
        each._replace(problem=_without_places(each.problem), fix=_without_places(each.fix)) for each in memory.doctor()
    ]


@router.get("/audit", response_model=shape(list[AuditEntry]))
def audit(memory: AllMine, memory_id: Name | None = None, limit: PageSize = 100) -> list[AuditEntry]:
    """Who read or changed what, newest first. It holds ids, never text."""
    return memory.audit(memory_id, limit)


@router.get("/projects", response_model=shape(list[Project]))
def projects(memory: AllMine) -> list[Project]:
    return memory.projects()


@router.post("/projects/move", status_code=204)
def move_project(move: Move, memory: AllMine, attempt: Retried) -> None:
    """Rename a project. If `new` exists, the two become one."""
    memory.once(attempt, lambda: memory.move_project(move.old, move.new))


def _without_places(text: str) -> str:
    """These sentences are written for whoever runs the server, and name its files and addresses."""
    return _PLACE.sub("[on the server]", text)
