"""`holdover import`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdover import Holdover, InputError
from holdover.interfaces.claude_code.folders import claude_folder
from holdover.interfaces.cli.model import fetch_model
from holdover.interfaces.cli.options import Json, User, open_store, project_given
from holdover.interfaces.cli.output import dim, print_json, progress_bars, say
from holdover.text.lines import counted

if TYPE_CHECKING:
    from holdover.upkeep.importing.files import Imported

_PROJECTS_NAMED = 8


def import_(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Files, folders or ZIPs, or - for standard input. By default, Claude Code's sessions and memory.",
        ),
    ] = None,
    project: Annotated[str | None, typer.Option(help="Put it all in this project, not where it came from.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count, and change nothing.")] = False,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Bring in past sessions, chat exports, notes and other stores. It is safe to repeat or interrupt."""
    if not paths and not (claude_folder() / "projects").exists():
        raise InputError(f"{claude_folder() / 'projects'} does not exist, so Claude Code has no past sessions here.")
    if missing := [path for path in paths or () if path != "-" and not Path(path).expanduser().exists()]:
        raise InputError(f"{missing[0]} does not exist.")
    sources = [sys.stdin.buffer if path == "-" else path for path in paths or [str(claude_folder() / "projects")]]
    with open_store(user, None if project is None else project_given(project)) as memory:
        if not dry_run:
            fetch_model(memory.settings)
        with progress_bars() as bars:
            task = bars.add_task("Checking", total=None)
            report = memory.import_from(
                *sources,
                dry_run=dry_run,
                progress=lambda done, total: bars.update(
                    task, description="Importing", completed=100 * done // max(total, 1), total=100
                ),
            )
        print_json(report) if as_json else _describe(report, dry_run)
        for error in report.errors:
            typer.echo(f"Not read: {error}", err=True)
        if not dry_run and memory.has_work():
            finish_work(memory)


def _describe(report: Imported, dry_run: bool) -> None:
    formats = ", ".join(name if report.files == 1 else f"{count:,} × {name}" for name, count in report.formats.items())
    read = f"Read {counted(report.files, 'file')} ({formats})"
    turns, memories = counted(report.turns, "turn"), counted(report.memories, "memory", "memories")
    changed = counted(report.changed, "memory", "memories")
    if dry_run:
        memories += f", and change {changed}" * bool(report.changed)
        captured = ", and whatever is captured from the turns" * bool(report.turns)
        say(f"{read}. Importing would add {turns} and up to {memories}{captured}. Nothing was changed.")
    else:
        memories += f", and changed {changed}" * bool(report.changed)
        say(f"{read}, and added {turns} and {memories}. See them with `holdover list --all`.")
    if names := [name or "global" for name in report.projects]:
        more = f" and {len(names) - _PROJECTS_NAMED:,} more" * (len(names) > _PROJECTS_NAMED)
        say(f"Into: {', '.join(names[:_PROJECTS_NAMED])}{more}")
    for reason, count in report.skipped.items():
        place = f" ({'first: ' * (count > 1)}{report.places[reason]})" if reason in report.places else ""
        say(dim(f"Passed over: {count:,} × {reason}{place}"))


def finish_work(memory: Holdover) -> None:
    def left() -> int:
        state = memory.status()
        return state.without_vectors + state.llm.unread * memory.settings.has_llm

    if not (total := left()):
        memory.work()
    else:
        with progress_bars() as bars:
            doing = (
                "Indexing, and reading with the language model" if memory.settings.has_llm else "Indexing by meaning"
            )
            task = bars.add_task(f"{doing} (Ctrl-C leaves the rest for later)", total=total)
            while memory.work(seconds=1):
                bars.update(task, completed=total - left())
            bars.update(task, completed=total - left())
    for failure in memory.sessions.failures():
        typer.echo(failure, err=True)
