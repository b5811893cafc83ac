"""Imports files, folders, archives and streams. Every file is checked before any is taken in."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from holdover.errors import InputError
from holdover.sources import gathering
from holdover.sources.inputs import Input, of_file
from holdover.upkeep.importing.choosing import Collection, format_of_named
from holdover.upkeep.importing.entries import propose_tags
from holdover.upkeep.importing.run import FOR_THE_SERVER, Format, Run
from holdover.workspace import Workspace

Importable = str | os.PathLike[str] | IO[bytes]
Progress = Callable[[int, int], None]  # bytes done, of how many


class Imported(NamedTuple):
    """What an import added, or in a dry run, would add."""

    files: int
    turns: int
    memories: int
    skipped: dict[str, int]  # by reason
    errors: list[str]  # one for each file in a folder that could not be read
    formats: dict[str, int]  # the number of files in each
    projects: list[str | None]  # those that gained something; None is global
    places: dict[str, str]  # for each reason, where it first applied
    changed: int  # memories that were here already


class _Lot(NamedTuple):
    """What is taken whole or not at all: one file, or one archive."""

    inputs: list[Input]
    collection: Collection | None  # none for a file that was asked for by name
    is_named: bool


def import_from(
    space: Workspace,
    given: Sequence[Importable],
    dry_run: bool,
    progress: Progress | None,
    conversations_only: bool = False,
) -> Imported:
    if not given:
        raise InputError("Name a file, a folder or a stream to import.")
    errors: list[str] = []
    with ExitStack() as stack:
        lots = [lot for each in given for lot in _lots(each, stack, errors)]
        run = Run(space, dry_run=dry_run, inputs=[source for lot in lots for source in lot.inputs])
        run.conversations_only, chosen = conversations_only, []
        for lot in lots:
            try:
                chosen += _checked(run, lot)
            except InputError as error:
                if lot.is_named:
                    raise
                errors.append(str(error))
        if not chosen:
            raise InputError(" ".join(errors[:3]) or _nothing_in(given, run))
        try:
            _take(run, chosen, errors, progress or (lambda done, total: None))
        finally:
            if not dry_run and run.new_tags:
                with space.store.writing():
                    propose_tags(run)
            run.finish()
    formats = dict(Counter(format.name for _, format in chosen))
    projects = sorted(run.projects, key=lambda name: name or "")
    counts = len(chosen), run.turns, run.memories
    return Imported(*counts, dict(run.skipped), errors, formats, projects, run.places, run.changed)


def _lots(given: Importable, stack: ExitStack, errors: list[str]) -> list[_Lot]:
    if not isinstance(given, str | os.PathLike):
        return [_named(gathering.of_stream(getattr(given, "buffer", given), "standard input", stack), stack)]
    if not (path := Path(given).expanduser()).exists() or not os.fspath(given):
        raise InputError(f"{given} does not exist.")
    if path.is_file():
        return [_named(of_file(path), stack)]
    if not path.is_dir():  # a pipe, which can be read only once
        return [_named(gathering.of_pipe(path, stack), stack)]
    inputs = list(gathering.in_folder(path, errors))
    collection, lots = Collection(PurePosixPath(Path(os.path.abspath(path)).as_posix()), inputs), []
    for source in inputs:
        try:
            is_archive = source.place.suffix.lower() == ".zip" and not collection.is_a_programs(source)
            lots.append(_unpacked(source, stack) if is_archive else _Lot([source], collection, False))
        except InputError as error:
            errors.append(str(error))
    return lots


def _named(source: Input, stack: ExitStack) -> _Lot:
    lot = _unpacked(source, stack) if gathering.is_archive(source) else _Lot([source], None, True)
    return lot._replace(is_named=True)


def _unpacked(archive: Input, stack: ExitStack) -> _Lot:
    members = gathering.in_archive(archive, stack)
    return _Lot(members, Collection(PurePosixPath(archive.name.replace("\\", "/")), members), False)


def _checked(run: Run, lot: _Lot) -> list[tuple[Input, Format]]:
    chosen = []
    for source in lot.inputs:
        format = lot.collection.choose(source) if lot.collection else format_of_named(source)
        if isinstance(format, str):
            run.skip(format, source.name)
        elif run.conversations_only and not format.is_of_conversations:
            run.skip(f"file of memories, {FOR_THE_SERVER}", source.name)
        else:
            format.check(run, source)
            chosen.append((source, format))
    return chosen


def _take(run: Run, chosen: list[tuple[Input, Format]], errors: list[str], progress: Progress) -> None:
    def report(before: int, size: int, share: float) -> None:
        progress(before + int(share * size), total)

    total, done = sum(source.size for source, _ in chosen), 0
    for source, format in sorted(chosen, key=lambda each: each[0].modified or run.began):
        run.advance = partial(report, done, source.size)
        try:
            format.take(run, source)
        except InputError as error:  # it has changed or gone since it was checked
            if len(chosen) == 1:
                raise
            errors.append(str(error))
        progress(done := done + source.size, total)


def _nothing_in(given: Sequence[Importable], run: Run) -> str:
    names = ", ".join(os.fspath(each) if isinstance(each, str | os.PathLike) else "standard input" for each in given)
    reasons = "".join(f" Passed over: {count:,} × {reason}." for reason, count in run.skipped.items())
    return f"{names} holds nothing that Holdover can import.{reasons}"
