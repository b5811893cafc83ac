"""Holdover's own Markdown, as it is written: a heading for each project and type, and a bullet for each memory."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from holdover.capture import intake
from holdover.memory import MemoryType
from holdover.sources.inputs import Input

VERSION = 1

_TOP = """# Holdover memories

<!-- holdover-markdown version={version} at={at}
Edit this file, then run: holdover import FILE
Reword a bullet, or move it under another heading, to revise that memory. Add a bullet to add one.
Tick a todo [x] to close it. Strike a bullet through, ~~like this~~, to forget it. Removing a line changes nothing.
In the comment after a bullet you may change importance (1 to 5) and tags. Leave the rest of it as it is.
-->
"""
TYPES: dict[str, MemoryType] = {"Decisions": "decision", "Facts": "fact", "Preferences": "preference", "Todos": "todo"}
_HEADINGS = {type: heading for heading, type in TYPES.items()}

HEADER = re.compile(r"<!--\s*holdover-markdown\b(?:\s+version=(\S+))?(?:\s+at=(\S+))?", re.I)
_EXPORTED_MARK = re.compile(r"<!--\s*id=[0-9a-f]{16} [^<>\n]*was=", re.I)
_ENTITY = re.compile(r"&(?:amp|lt|#\d{1,7});")
# What would be read as something else: an entity, a comment, a box, a strike, and space that editors remove.
_SPECIAL = re.compile(rf"(?={_ENTITY.pattern})&|<(?=!--)|\A[\[~\s]|[^\S\n]$|^\t|\s\Z|\A[-*_](?=[-*_ ]*$)", re.M)


def fingerprint(memory: Mapping[str, Any]) -> str:
    """Of all that can be edited. It tells an edit in the file from one made in the store since."""
    return intake.digest(*itemgetter("content", "project", "type", "importance", "tags")(memory))[:8]


def written(memories: Iterable[Mapping[str, Any]], now: datetime, project: str | None) -> Iterator[str]:
    """The memories come grouped by project, and within that by type."""
    yield _TOP.format(version=VERSION, at=now.isoformat())
    is_empty = True
    for name, of_project in groupby(memories, itemgetter("project")):
        yield _project_heading(name)
        is_empty = False
        for type, of_type in groupby(of_project, itemgetter("type")):
            yield f"\n### {_HEADINGS[type]}\n\n"
            yield from map(_bullet, of_type)
    if is_empty:
        yield _project_heading(project)


def _project_heading(name: str | None) -> str:
    spelled = re.sub(r"#$|\n", _entity, _escaped(name or ""))
    return f"\n## Project: {spelled}\n" if name else "\n## Global\n"


def _bullet(memory: Mapping[str, Any]) -> str:
    first, *rest = _escaped(memory["content"]).split("\n")
    tags = ",".join(re.sub(r"[%,<>=\s]", lambda found: quote(found[0]), tag) for tag in memory["tags"])
    said = memory["said_at"].astimezone().date()
    notes = f"id={memory['id']} importance={memory['importance']} tags={tags} said={said} was={fingerprint(memory)}"
    box = "[ ] " * (memory["type"] == "todo")
    return "\n".join([f"- {box}{first} <!-- {notes} -->", *(line and f"  {line}" for line in rest), ""])


def _entity(found: re.Match[str]) -> str:
    return {"&": "&amp;", "<": "&lt;"}.get(found[0]) or f"&#{ord(found[0])};"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(_entity, text)


def unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        named = {"&amp;": "&", "&lt;": "<"}.get(found[0])
        return named or (chr(code) if (code := int(found[0][2:-1])) <= sys.maxunicode else found[0])

    return _ENTITY.sub(character, text)


def is_export(source: Input) -> bool:
    """Not JSON that merely quotes it, nor a note that shows it in a code block."""
    before_code = source.start.partition("```")[0]
    is_text = not source.start.startswith(("{", "[", "SQLite format"))
    return is_text and bool(HEADER.search(before_code) or _EXPORTED_MARK.search(before_code))
