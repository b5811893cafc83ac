"""Tidy runs. One runs by itself each day, and the language model's part is only ever done there."""

from fastapi import APIRouter

from holdover.interfaces.http.access import AllMine, Name
from holdover.interfaces.http.shapes import Body, shape
from holdover.upkeep.tidy.past import Undone
from holdover.upkeep.tidy.report import TidyReport

router = APIRouter(tags=["upkeep"])


class Tidying(Body):
    dry_run: bool = False


@router.post("/tidy", response_model=shape(TidyReport))
def tidy(memory: AllMine, tidying: Tidying | None = None) -> TidyReport:
    """Archive, merge and summarise now, in all of the caller's projects."""
    return memory.tidy(dry_run=bool(tidying and tidying.dry_run), llm=False)


@router.get("/tidy", response_model=shape(list[TidyReport]))
def tidy_reports(memory: AllMine) -> list[TidyReport]:
    """The runs on record, newest first and without their changes."""
    return memory.tidy_reports()


@router.get("/tidy/{run}", response_model=shape(TidyReport))
def tidy_report(run: Name, memory: AllMine) -> TidyReport:
    return memory.tidy_report(run)


@router.post("/tidy/{run}/undo", response_model=shape(Undone))
def undo_tidy(run: Name, memory: AllMine) -> Undone:
    """A run is undone only once."""
    return memory.undo_tidy(run)
