"""The caller's store as a whole."""

from typing import Annotated

from fastapi import APIRouter, Query

from holdover.interfaces.http.access import AllMine, Name, ProjectName, Retried
from holdover.interfaces.http.errors import without_places
from holdover.interfaces.http.shapes import Body, PageSize, page_of, shape
from holdover.memory import AuditEntry, Project
from holdover.recall.paging import Page
from holdover.store.backups import Backup
from holdover.upkeep.doctor.findings import Finding, findings_of
from holdover.upkeep.status import StoreStatus

router = APIRouter(tags=["upkeep"])

_OF_THE_MACHINE = ("Hooks", "Key")  # checks that read the log and the key, which all users share


class Move(Body):
    old: ProjectName
    new: ProjectName


@router.get("/status", response_model=shape(StoreStatus))
def status(memory: AllMine) -> StoreStatus:
    """Whom the token names, what they have stored, and what is waiting."""
    found = memory.status()
    return found._replace(failures=[without_places(each, memory.home) for each in found.failures])


@router.get("/doctor", response_model=shape(list[Finding]))
def doctor(memory: AllMine) -> list[Finding]:
    """What is wrong with the caller's memory, and the fix for each. Faults come first."""
    found = findings_of([check for check in memory.checkup() if check.topic not in _OF_THE_MACHINE])
    return [Finding(is_fault, *(without_places(text, memory.home) for text in texts)) for is_fault, *texts in found]


@router.get("/audit", response_model=page_of(AuditEntry))
def audit(
    memory: AllMine,
    memory_id: Name | None = None,
    action: Name | None = None,
    interface: Name | None = None,
    since: Name | None = None,
    limit: PageSize = 50,
    cursor: Annotated[str | None, Query(pattern="^[0-9]{1,18}$", description="The `next` of the page before.")] = None,
) -> Page[AuditEntry]:
    """Who read or changed what, newest first. It holds ids, never text."""
    before = int(cursor) if cursor else None
    found = memory.audit(memory_id, limit + 1, action=action, interface=interface, since=since, before=before)
    return Page(found[:limit], str(found[limit - 1].number) if len(found) > limit else None)


@router.get("/backups", response_model=shape(list[Backup]))
def backups(memory: AllMine) -> list[Backup]:
    """Newest first. On PostgreSQL, backups are the database's own, and this is empty."""
    return [] if memory.settings.database else memory.backups()


@router.get("/projects", response_model=shape(list[Project]))
def projects(memory: AllMine) -> list[Project]:
    return memory.projects()


@router.post("/projects/move", status_code=204)
def move_project(move: Move, memory: AllMine, attempt: Retried) -> None:
    """Rename a project. If `new` exists, the two become one."""
    memory.once(attempt, lambda: memory.move_project(move.old, move.new))


@router.delete("/projects", status_code=204)
def erase_project(name: Annotated[ProjectName, Query()], memory: AllMine, attempt: Retried) -> None:
    """Destroy its memories and history, in the backups too. This cannot be undone."""

    def erase() -> None:
        memory.erase_project(name)

    memory.once(attempt, erase)
