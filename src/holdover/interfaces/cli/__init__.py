"""The command line."""

import io
import sys
from collections.abc import Callable

import typer

from holdover import HoldoverError, __version__
from holdover.interfaces.cli import (
    audit,
    background,
    backup,
    demo,
    doctor,
    erase,
    evaluation,
    export,
    importing,
    key,
    memories,
    review,
    search,
    serving,
    setup,
    store,
    tags,
    team,
    tidy,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _group(heading: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=heading)(command)


_group("Start", demo.demo, setup.install, setup.uninstall, importing.import_, store.status)
_group("Read", search.recall, memories.list_, memories.show, export.export)
_group("Change", memories.remember, memories.edit, memories.forget, memories.restore, erase.erase, memories.done)
_group(
    "Look after",
    review.review,
    tidy.tidy,
    tags.tags,
    store.projects,
    store.pause,
    store.resume,
    setup.config,
    backup.backup,
    key.key,
    background.work,
)
_group("Share", team.share, team.unshare, team.team)
_group("Check", doctor.doctor, audit.audit, search.why, evaluation.eval_)
_group("Serve", serving.serve, serving.token)
_group("Run by clients", background.mcp, background.hook)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"holdover {__version__}")
        raise typer.Exit


@app.callback()
def _root(version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version.")) -> None:
    """Long-term memory for Claude. Try `holdover demo`, then `holdover install`."""


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a legacy code page cannot hold what people write
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="holdover")
    except (HoldoverError, OSError) as error:
        sys.exit(f"Error: {error}")
