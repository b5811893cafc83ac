"""Finds each file's format, and has it checked and then taken in."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from holdover.errors import InputError
from holdover.sources.inputs import Input
from holdover.upkeep.importing.formats import FORMATS
from holdover.upkeep.importing.run import Run
from holdover.workspace import Workspace


class Imported(NamedTuple):
    files: int
    turns: int
    memories: int
    skipped: dict[str, int]
    errors: list[str]


def import_from(space: Workspace, path: Path, dry_run: bool, progress: Callable[[int, int], None] | None) -> Imported:
    run, source = (
        Run(space, dry_run=dry_run),
        Input(str(path), lambda: path.open("rb"), path.stat().st_size, None, path),
    )
    if not (format := next((each for each in FORMATS if each.recognises(source)), None)):
        raise InputError(f"{path} is in no format that Holdover reads.")
    format.check(run, source)
    format.take(run, source)
    return Imported(1, run.turns, run.memories, dict(run.skipped), [])
