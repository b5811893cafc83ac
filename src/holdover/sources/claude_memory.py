"""Reads Claude Code's own memory: `projects/<folder's name>/memory/`, with MEMORY.md and a file for each topic."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from holdover.capture.intake import clean
from holdover.errors import InputError
from holdover.sources import notes, statements
from holdover.sources.claude_code import Transcript
from holdover.sources.found import Entry, Found, Home, Surroundings
from holdover.sources.inputs import Input
from holdover.sources.thoughts import plain
from holdover.sources.times import time_or_none

_LONGEST_TOPIC = 1_200  # up to this, a topic is one rule with its reason, and is kept together
_HAS_PARTS = re.compile(r"^\s*(?:#|```|~~~|\||<!--|[-*+] |\d+\. )", re.M)
_SPELLED_FOLDER = re.compile(r"(?:[A-Za-z]-)?-.*")
_LONGEST_NAME = 150


def recognises(source: Input) -> bool:
    return source.place.suffix.lower() == ".md" and bool(_project_folder(source)) and notes.recognises(source)


def read(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    text = clean(notes.whole_text(source))
    fields, body = statements.front_matter(text)
    kind, home = fields.get("type", "").lower(), _home(source, fields.get("originsessionid"), surroundings)
    like = Entry(
        "",
        "",
        home,
        scope="global" if kind == "user" else None,
        type="preference" if kind == "feedback" else None,
        said_at=time_or_none(fields.get("modified")),
    )
    description = fields.get("description", "").lstrip("|>-")
    if fields and len(body) <= _LONGEST_TOPIC and not _HAS_PARTS.search(body):
        yield like._replace(place="line 1", content=plain(body) or description, is_note=True)
        return
    if description:
        yield like._replace(place="line 1", content=description, is_note=True)
    is_index = source.place.name.upper() == "MEMORY.MD"
    title = "" if is_index else re.sub("[-_]", " ", fields.get("name") or source.place.stem)
    yield from statements.entries(text, like, title=title, is_index=is_index)


def _project_folder(source: Input) -> Path | None:
    folders = (each.parent for each in source.place.parents if each.name == "memory")
    return next((Path(each) for each in folders if _SPELLED_FOLDER.fullmatch(each.name)), None)


def _home(source: Input, session: str | None, surroundings: Surroundings) -> Home:
    """The name has a dash for all but letters and digits, so `a/b`, `a-b` and most Chinese names come out alike.

    The sessions beside it know the folder, or else the disk may. Failing that, it is a project of its own.
    """
    folder = _project_folder(source) or Path()
    ran_in = surroundings.once((__name__, folder), lambda: _sessions(folder, source, surroundings))
    if session in ran_in:
        return ran_in[session]
    fitting = set(ran_in.values()) or surroundings.once((__name__, folder.name), lambda: _on_disk(folder.name))
    return next(iter(fitting)) if len(fitting) == 1 else folder.name[-_LONGEST_NAME:].lstrip("-") or "root"


def _sessions(folder: Path, source: Input, surroundings: Surroundings) -> dict[str | None, Path]:
    """The folder that each ran in."""
    packed = (each for each in surroundings.inputs if Path(each.place.parent) == folder)
    transcripts = (
        [Transcript(path) for path in folder.glob("*.jsonl*")]
        if source.path
        else [Transcript(Path(each.name), opener=each.open) for each in packed if each.place.suffix == ".jsonl"]
    )
    found = {}
    for transcript in transcripts:
        with suppress(InputError):
            session, ran_in = transcript.start()
            if ran_in and _spelled(ran_in) == folder.name:
                found[session] = Path(ran_in)
    return found


def _on_disk(name: str) -> set[Path]:
    found, open_ends = set(), [Path(f"{name[0]}:/" if name[0] != "-" else "/")]
    while open_ends:
        with suppress(OSError):
            for child in open_ends.pop().iterdir():
                if f"{name}-".startswith(f"{(spelled := _spelled(str(child)))}-") and child.is_dir():
                    found.add(child) if spelled == name else open_ends.append(child)
    return found


def _spelled(folder: str) -> str:
    """As Claude Code does it, in JavaScript, where an emoji is two characters."""
    return re.sub("[^A-Za-z0-9]", lambda found: "-" * (1 + (ord(found[0]) > 0xFFFF)), folder)
