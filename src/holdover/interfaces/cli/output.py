"""Printing. Stored text is never read as markup."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import typer

from holdover import Memory
from holdover.memory import PINNED, to_plain
from holdover.text.lines import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

TURN_CHARACTERS = 400
_TYPE_COLOURS = {"decision": "cyan", "preference": "magenta", "fact": "green", "todo": "yellow"}


def say(text: str = "") -> None:
    typer.echo(text)


def dim(text: str) -> str:
    return typer.style(text, dim=True)


def bold(text: str) -> str:
    return typer.style(text, bold=True)


def print_json(value: object) -> None:
    print(json.dumps(to_plain(value), indent=2))


def day(moment: datetime) -> str:
    return str(moment.astimezone().date())


def memory_row(memory: Memory, *, with_project: bool = False) -> str:
    notes = [memory.project] if with_project and memory.project else []
    notes += ["global"] * (memory.project is None) + ["pinned"] * (memory.importance == PINNED)
    notes += [memory.reason or memory.status] * (memory.status != "active")
    notes += [f"summary of {len(memory.summarises)}"] * bool(memory.summarises)
    notes += [f"shared by {memory.author}"] * bool(memory.author)
    kind = typer.style(f"{memory.type:<10}", fg=_TYPE_COLOURS[memory.type])
    tail = dim(f"  ({', '.join(notes)})") if notes else ""
    return f"{dim(memory.short_id)}  {dim(day(memory.said_at))}  {kind}  {one_line(memory.content)}{tail}"


def print_memory(verb: str, memory: Memory, as_json: bool) -> None:
    if as_json:
        print_json(memory)
    else:
        say(f"{bold(verb)}  {memory_row(memory, with_project=True)}")


def print_memories(memories: Iterable[Memory], *, with_project: bool = False) -> None:
    say("\n".join(memory_row(memory, with_project=with_project) for memory in memories))


def print_fields(fields: Sequence[tuple[str, object]]) -> None:
    """Leaves out the empty ones."""
    width = max(len(name) for name, _ in fields)
    say("\n".join(f"{dim(name.ljust(width))}  {value}" for name, value in fields if value not in (None, "")))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """On standard error, so that standard output holds only the result."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        yield progress
