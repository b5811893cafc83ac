"""The runs that are on record, and undoing one."""

from typing import NamedTuple, cast

from holdover.errors import InputError, NotFoundError
from holdover.store.tidyings import Tidied, Tidying, Tidyings
from holdover.upkeep.tidy.report import Action, Change, TidyReport
from holdover.upkeep.tidy.run import in_slices
from holdover.upkeep.tidy.steps import Steps
from holdover.workspace import Workspace


class Undone(NamedTuple):
    run: str
    undone: int
    left: int  # changes whose memories have been changed again since


def reports(space: Workspace) -> list[TidyReport]:
    """Newest first, and without their changes."""
    return [_report(run, []) for run in space.store.table(Tidyings).all()]


def report(space: Workspace, run_id: str) -> TidyReport:
    run = _find(space, run_id)
    return _report(run, [Change(cast(Action, each.action), each.memory_ids) for each in _changes(space, run)])


def undo(space: Workspace, run_id: str | None) -> Undone:
    """By default, the latest run that changed a memory."""
    store, log = space.store, space.store.table(Tidyings)
    undoable = (run for run in log.all() if run.report["counts"] and not run.report.get("undone"))
    if not (run := _find(space, run_id) if run_id else next(undoable, None)):
        raise NotFoundError("No tidy run is left to undo.")
    if run.report.get("undone"):
        raise InputError(f"Run {run.id} has already been undone.")
    steps, results = Steps(space), list[bool]()

    def take_back(change: Tidied) -> None:
        results.append(steps.take_back(change))
        if results[-1]:
            store.audit.record("undo tidy", change.memory_ids)

    in_slices(space, reversed(_changes(space, run)), take_back)
    with store.writing():
        log.save(run._replace(report=run.report | {"undone": True}))
    return Undone(run.id, sum(results), len(results) - sum(results))


def _changes(space: Workspace, run: Tidying) -> list[Tidied]:
    return [change for change in space.store.table(Tidyings).changes(run.id) if change.action != "kept"]


def _find(space: Workspace, run_id: str) -> Tidying:
    wanted = str(run_id).strip().lower()
    if run := next((run for run in space.store.table(Tidyings).all() if run.id == wanted), None):
        return run
    raise NotFoundError(f"No tidy run has the id {wanted[:40]!r}. `holdover tidy --log` lists them.")


def _report(run: Tidying, changes: list[Change]) -> TidyReport:
    return TidyReport(run.id, run.at, changes=changes, **run.report)
