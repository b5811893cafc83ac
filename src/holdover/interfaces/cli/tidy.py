"""`holdover tidy`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from holdover import Holdover, InputError
from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import bold, dim, memory_row, print_json, say
from holdover.text.lines import counted

if TYPE_CHECKING:
    from holdover.upkeep.tidy.report import TidyReport

_LISTED = 10  # of each kind of change


def tidy(
    run: Annotated[str | None, typer.Argument(help="A past run to show in full, or to undo.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back a run, by default the latest.")] = False,
    log: Annotated[bool, typer.Option("--log", help="List the past runs.")] = False,
    llm: Annotated[
        bool | None, typer.Option("--llm/--no-llm", help="Whether to ask the language model. By default, when due.")
    ] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Archive what has aged, merge duplicates, flag what is stale and summarise topics. It also runs daily."""
    if dry_run + log + (undo or run is not None) > 1:
        raise InputError("Give only one of --dry-run, --log, and a run to show or undo.")
    with open_store(user, model="local") as memory:
        if undo:
            _undo(memory, run, as_json)
        elif log:
            _log(memory.tidy_reports(), as_json)
        else:
            report = memory.tidy_report(run) if run is not None else memory.tidy(dry_run=dry_run, llm=llm)
            if as_json:
                print_json(report)
            else:
                _show(memory, report, in_full=dry_run or run is not None)


def _undo(memory: Holdover, run: str | None, as_json: bool) -> None:
    result = memory.undo_tidy(run)
    if as_json:
        print_json(result)
        return
    left = f" {result.left:,} stay, as their memories have been changed again since." * bool(result.left)
    say(f"Undid {counted(result.undone, 'change')} of run {result.run}.{left}")


def _log(reports: list[TidyReport], as_json: bool) -> None:
    if as_json:
        print_json(reports)
        return
    for report in reports:
        say(f"{dim(f'{report.id}  {report.at.astimezone():%Y-%m-%d %H:%M}')}  {_outcome(report)}")
    say(dim("`holdover tidy RUN` shows one, and --undo takes it back.") if reports else "No run is on record yet.")


def _show(memory: Holdover, report: TidyReport, *, in_full: bool) -> None:
    seen: Counter[str] = Counter()
    changes = [each for each in report.changes if seen.update([each.action]) or in_full or seen[each.action] <= _LISTED]
    memories = memory.get_many([memory_id for change in changes for memory_id in change.memory_ids])
    rows = {each.id: memory_row(each, with_project=True) for each in memories}
    for change in changes:
        for place, row in enumerate(rows[each] for each in change.memory_ids if each in rows):
            say(f"{bold(('' if place else change.action).ljust(10))}  {row}")
    say(("Dry run, which changes nothing: " if report.id is None else "") + _outcome(report))
    if report.tiers:
        say(dim("Active: " + ", ".join(f"{count:,} {tier}" for tier, count in report.tiers.items()) + "."))
    if report.llm_problem:
        typer.echo(f"The language model's part waits for later. {report.llm_problem}", err=True)
    if report.id and report.changes and not report.undone:
        more = f" `holdover tidy {report.id}` lists every change." * (len(changes) < len(report.changes))
        say(dim(f"`holdover tidy --undo {report.id}` takes it back.{more}"))


def _outcome(report: TidyReport) -> str:
    from holdover.upkeep.tidy.report import in_words

    done = "; ".join(in_words(report.counts, report.turns_dropped)) or "Nothing to tidy"
    return f"{done}{' (undone)' * report.undone}."
