"""`holdover export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from holdover.interfaces.cli.options import User, open_store, project_given
from holdover.interfaces.cli.output import print_json, say
from holdover.text.lines import counted


def export(
    format: Annotated[
        Literal["jsonl", "json", "markdown", "md"] | None,
        typer.Option(
            "--format",
            "-f",
            case_sensitive=False,
            metavar="jsonl|markdown",
            help="jsonl loses nothing, and is the default. markdown holds the active memories, to edit.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write this file. A name that ends in .md means Markdown.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Only this project: a name or a folder.")] = None,
    user: User = None,
    as_json: Annotated[bool, typer.Option("--json", help="With --output, print what was written as JSON.")] = False,
) -> None:
    """Write out all your memories and history. `holdover import` reads them back."""
    path = None if str(output) == "-" else output
    with open_store(user, None, "none") as memory:
        counts = memory.export(
            path or sys.stdout.buffer,
            format=format and ("markdown" if format in ("markdown", "md") else "jsonl"),
            project=None if project is None else project_given(project),
        )
    if path and as_json:
        print_json(counts)
    elif path:
        held = counted(counts.get("memory", 0), "memory", "memories")
        held += f" and {counted(counts['turn'], 'turn')}" if "turn" in counts else ""
        say(f"Wrote {held} to {path}. It is not encrypted.")
