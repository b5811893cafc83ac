"""Reads notes in Markdown or plain text, and the instruction files of coding agents."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from holdover.errors import InputError
from holdover.sources import repository, statements
from holdover.sources.found import Entry, Found, Home, Surroundings
from holdover.sources.inputs import Input
from holdover.sources.times import time_or_none

LONGEST_NOTES = 8 * 2**20
SUFFIXES = (".md", ".markdown", ".mdc", ".txt", ".text")

_INSTRUCTIONS = re.compile(r"(?:claude|agents|gemini)(?:\.local|\.override)?\.md(?:\.txt)?", re.I)
_CLIENT_FOLDERS = (".claude", ".codex", ".gemini")
_BINARY = re.compile(r"[\x00-\x08].{0,20}[\x00-\x08]|\A%PDF", re.S)
_INDENT = re.compile(r"^[ \t]++(?![-*•+] |\d+[.)] )", re.M)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def recognises(source: Input) -> bool:
    return source.place.suffix.lower() in ("", *SUFFIXES) and not _BINARY.search(source.start)


def recognises_instructions(source: Input) -> bool:
    is_rule = "/.claude/rules/" in str(source.place)
    return bool(_INSTRUCTIONS.fullmatch(source.place.name) or is_rule) and recognises(source)


def read(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    text = whole_text(source)
    if not re.search(r"\.(?:md|markdown)", source.place.name, re.I):  # only in Markdown does indenting mean code
        text = _INDENT.sub("", text)
    fields, _ = statements.front_matter(text)
    day = _DAY.fullmatch(source.place.stem)  # as daily notes are named
    at = time_or_none(fields.get("updated") or fields.get("date") or (day and day[0]))
    tags = re.findall(r"[^\[\],\"']+", fields.get("tags", ""))
    return statements.entries(text, Entry("", "", _home(source), tags=tags, said_at=at))


def whole_text(source: Input) -> str:
    with source.text() as file:
        if len(text := file.read(LONGEST_NOTES + 1)) > LONGEST_NOTES:
            raise InputError(f"{source.name} is too long for notes: the limit is {LONGEST_NOTES:,} characters.")
    return text


def _home(source: Input) -> Home:
    """Instructions are for the folder that they lie in. Other notes have a project only inside a repository."""
    folder = Path(source.place.parent)
    if not recognises_instructions(source):
        return folder if source.path and repository.inspect(folder).git_folder else None
    own = [os.environ.get(name) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME")]
    if any(each and folder.is_relative_to(Path(each).expanduser()) for each in own):
        return None
    client = folder.parent if folder.name == "rules" else folder
    folder = client.parent if client.name in _CLIENT_FOLDERS else folder
    if not source.path:  # in an archive, which is no place on this disk
        return Path(str(folder).lstrip("/"))
    return None if folder == Path.home() else folder
