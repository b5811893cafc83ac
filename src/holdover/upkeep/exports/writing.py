"""Writes an export, from one snapshot of the store."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import batched
from pathlib import Path
from typing import IO, Any, Literal

from holdover.errors import InputError, NotFoundError
from holdover.files import replacing
from holdover.memory import one_of
from holdover.sources import export_markdown
from holdover.sources.export_lines import FORMAT, VERSION
from holdover.sources.records import RECORDS, MemoryRecord, check_of
from holdover.store.dump import Dump, Row, dumping
from holdover.store.erasing import Erasing
from holdover.store.files import SESSION
from holdover.store.keys import key_file
from holdover.upkeep.projects import ProjectGiven, resolve
from holdover.workspace import Workspace

ExportFormat = Literal["jsonl", "markdown"]
Destination = str | os.PathLike[str] | IO[bytes]

_LINES_AT_ONCE = 50
# Some programs break lines at these too.
_LINE_BREAKS = {"\u2028": "\\u2028", "\u2029": "\\u2029"}
_to_json = json.JSONEncoder(ensure_ascii=False, default=lambda at: datetime.isoformat(at)).encode


def export(space: Workspace, to: Destination, format: str | None, given: ProjectGiven) -> dict[str, int]:
    """Returns how many records there are of each kind."""
    store, counts = space.store, Counter[str]()
    format = one_of(format, ExportFormat, "The format") if format else format_of(to)
    project = None if given is None else _project(space, given)
    with writer_to(to) as write, dumping(store, project) as dump:
        lines = (_json_lines if format == "jsonl" else _markdown)(dump, store.now(), project, counts)
        try:
            for some in batched(lines, _LINES_AT_ONCE, strict=False):
                write("".join(some).encode())
        finally:  # what has gone down a pipe has left, even if the rest did not follow
            store.record_read("export")
    return dict(counts)


def _project(space: Workspace, given: ProjectGiven) -> str:
    """What was stored before a project was excluded is still the person's to take."""
    store = space.store
    name = resolve(store, space.settings._replace(exclude=()), given) or ""
    if not store.table(Erasing).has_project(name):
        raise NotFoundError(f"No project is named {name!r}. `holdover projects` lists them.")
    return name


def format_of(to: Destination) -> ExportFormat:
    is_markdown = isinstance(to, str | os.PathLike) and Path(to).suffix.lower() in (".md", ".markdown")
    return "markdown" if is_markdown else "jsonl"


@contextmanager
def writer_to(to: Destination) -> Iterator[Callable[[bytes], object]]:
    if not isinstance(to, str | os.PathLike):
        yield to.write
        to.flush()
        return
    path = Path(to).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.suffix.lower() == ".db" or path.resolve() == key_file().resolve():
        raise InputError(f"{path} is named like a store or its key, which an export must not replace.")
    try:
        # A device or a pipe cannot be replaced, only written to.
        with open(path, "wb") if path.exists() and not path.is_file() else replacing(path) as file:
            yield file.write
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _json_lines(dump: Dump, now: datetime, project: str | None, counts: Counter[str]) -> Iterator[str]:
    yield _line("header", {"format": FORMAT, "version": VERSION, "at": now, "of_project": project})
    used_tags: set[str] = set()
    for kind, model in RECORDS.items():
        for row in dump.rows(model.table, model.columns()):
            if kind == "memory":
                row["check"] = check_of(row["id"], row["type"], row["status"], row["content"])
                used_tags.update(row["tags"])
            elif kind == "tag" and project and row["meaning"] not in used_tags:
                continue  # it may tell of another project
            elif kind == "turn" and row["session"] == SESSION:
                continue  # a file's copy for search, which is made again
            counts[kind] += 1
            yield _line(kind, row)
    yield _line("end", {"records": counts.total()})


def _line(kind: str, fields: dict[str, Any]) -> str:
    line = _to_json({"record": kind} | fields)
    for character, escape in _LINE_BREAKS.items():
        line = line.replace(character, escape)
    return line + "\n"


def _markdown(dump: Dump, now: datetime, project: str | None, counts: Counter[str]) -> Iterator[str]:
    def shown() -> Iterator[Row]:
        for row in dump.rows("memories", MemoryRecord.columns(), only_active=True):
            if row["origin"] != "summary":
                counts["memory"] += 1
                yield row

    return export_markdown.written(shown(), now, project)
