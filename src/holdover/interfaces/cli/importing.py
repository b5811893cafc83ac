"""`holdover import`."""

from pathlib import Path
from typing import Annotated

import typer

from holdover import Holdover, InputError
from holdover.interfaces.claude_code.folders import claude_folder
from holdover.interfaces.cli.model import fetch_model
from holdover.interfaces.cli.options import Json, User, open_store, project_given
from holdover.interfaces.cli.output import dim, print_json, progress_bars, say
from holdover.text.lines import counted


def import_(
    path: Annotated[
        Path | None, typer.Argument(help="A transcript or a folder. By default, all your past sessions.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Put it all in this project, not where each session ran.")] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Learn from past Claude Code sessions. It is safe to repeat or interrupt."""
    source = path or claude_folder() / "projects"
    if not source.expanduser().exists():
        raise InputError(f"{source} does not exist" + ("." if path else ", so Claude Code has no past sessions here."))
    with open_store(user, None if project is None else project_given(project)) as memory:
        fetch_model(memory.settings)
        with progress_bars() as bars:
            reading = bars.add_task("Reading sessions", total=None)
            report = memory.import_transcripts(
                source, lambda done, total: bars.update(reading, completed=done, total=total)
            )
        if as_json:
            print_json(report)
        else:
            added = f"{counted(report.turns, 'turn')} and {counted(report.memories, 'memory', 'memories')}"
            say(f"Read {counted(report.files, 'file')}, and added {added}. See them with `holdover list --all`.")
            for reason, count in report.skipped.items():
                say(dim(f"Passed over: {count:,} × {reason}"))
        for error in report.errors:
            typer.echo(f"Not read: {error}", err=True)
        if memory.has_work():
            finish_work(memory)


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
