"""Reads Holdover's own Markdown, as a person or an editor may have left it."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import unquote

from holdover.capture import intake
from holdover.errors import InputError
from holdover.memory import MemoryType
from holdover.sources.export_lines import require_version
from holdover.sources.export_markdown import HEADER, TYPES, VERSION, fingerprint, unescaped
from holdover.sources.inputs import Input

_LONGEST_BULLET = 500_000

_MARK = re.compile(r"[ \t]?<!--\s*((?:id|importance|tags)\s*=[^<>]*?)-->", re.I)
_COMMENT = re.compile(r"[ \t]?<!--.*?-->", re.S)
_BULLET = re.compile(r"( *)((?:[-*+•]|\d{1,9}[.)])(?: +|$))(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*?)(?:\s+#+)?\s*")
_PROJECT = re.compile(r"(?:global|project\s*[:：]\s*(.+))", re.I)
_BOX = re.compile(r"\[([ xX✓✔]?)\](?:\s+|$)")
_STRUCK = re.compile(r"~~(.+)~~([.。]?)", re.S)
_INDENT = re.compile(r"^\t+")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *")


class Bullet(NamedTuple):
    line: int
    content: str
    project: str | None
    has_project: bool  # or it stands above every project's heading
    type: MemoryType | None
    is_ticked: bool
    is_struck: bool
    # From its comment.
    id: str | None = None
    importance: int | None = None
    tags: list[str] | None = None
    said: datetime | None = None
    was: str | None = None

    def fingerprint(self) -> str:
        return fingerprint(self._asdict())

    def is_as_exported(self) -> bool:
        return self.was == self.fingerprint()


class MarkdownFile:
    def __init__(self, source: Input) -> None:
        self._source = source
        self.stamp = ""  # when it was exported
        self.prose: list[int] = []  # the lines that belong to no bullet
        self._project: str | None = None
        self._has_project = False
        self._type: MemoryType | None = None

    def __iter__(self) -> Iterator[Bullet]:
        for number, lines, is_bullet in _blocks(self._source):
            try:
                if is_bullet:
                    yield self._bullet(number, "\n".join(line.rstrip() for line in lines))
                else:
                    self._read_other(number, "\n".join(lines))
            except InputError as error:
                raise self._source.error(f"line {number}", error) from None

    def _bullet(self, number: int, text: str) -> Bullet:
        if len(marks := _MARK.findall(text)) > 1:
            raise InputError("this bullet has the comments of two memories. Keep one of them")
        text = _COMMENT.sub("", _MARK.sub("", text)).strip()
        if "<!--" in text:
            raise InputError("a comment is opened here and never closed with -->")
        struck = _STRUCK.fullmatch(text)  # around the box, or inside it
        box = _BOX.match(text := "".join(struck.groups()) if struck else text)
        text = text[box.end() :] if box else text
        if not struck and (struck := _STRUCK.fullmatch(text)):
            text = "".join(struck.groups())
        type = self._type or ("todo" if box else None)
        is_ticked = bool(box and box[1].strip())
        place = self._project, self._has_project
        return Bullet(number, unescaped(text), *place, type, is_ticked, bool(struck), **_notes("".join(marks)))

    def _read_other(self, number: int, text: str) -> None:
        if header := HEADER.search(text):
            require_version(header[1], VERSION)
            self.stamp = header[2] or ""
        elif _MARK.search(text):
            raise InputError('a memory must be a bullet. Start the line with "- "')
        elif heading := _HEADING.fullmatch(_COMMENT.sub("", text)):
            self._read_heading(len(heading[1]), heading[2])
        elif _COMMENT.sub("", text).strip() and not _RULE.fullmatch(text):
            self.prose.append(number)

    def _read_heading(self, level: int, title: str) -> None:
        kind = re.sub(r"[\s:-]", "", title).capitalize().removesuffix("s") + "s"
        if project := _PROJECT.fullmatch(title):
            self._project, self._has_project, self._type = project[1] and unescaped(project[1]), True, None
        elif kind in TYPES:
            self._type = TYPES[kind]
        elif level in (2, 3) and self._has_project:
            raise InputError(
                f'a heading must be "Global", "Project: NAME" or one of {", ".join(TYPES)}, '
                f"not {intake.clean(title[:60])!r}. For a heading of your own, use ####"
            )


def _notes(comment: str) -> dict[str, Any]:
    _, *parts = re.split(r"(\w{1,20})\s{0,9}=", comment)
    given = {name.lower(): value.strip() for name, value in zip(parts[::2], parts[1::2], strict=True)}
    if unknown := given.keys() - {"id", "importance", "tags", "said", "was"}:
        raise InputError(f"a memory's comment has no {min(unknown)!r}. It takes importance and tags")
    notes: dict[str, Any] = {name: given[name].lower() for name in ("id", "was") if name in given}
    if "id" in notes and not re.fullmatch("[0-9a-f]{16}", notes["id"]):
        raise InputError("the id in its comment has been changed. Put it back, or remove the comment")
    if level := given.get("importance"):
        notes["importance"] = intake.importance(int(level) if re.fullmatch("[0-9]", level) else level)
    if "tags" in given:
        notes["tags"] = [unquote(tag.strip()) for tag in re.split("[,，]", given["tags"]) if tag.strip()]
    if "said" in given:
        notes["said"] = intake.moment(given["said"])
    return notes


def _blocks(source: Input) -> Iterator[tuple[int, list[str], bool]]:
    """Each bullet with its further lines, each comment or fenced block, and each other line, with its number."""
    start = size = margin = 0
    lines: list[str] = []
    closer = ""  # what ends the comment or the fence that is open
    for number, raw in source.lines():
        line = _INDENT.sub(lambda tabs: tabs[0].expandtabs(4), raw.removesuffix("\n"))
        body = line.lstrip()
        if closer or (margin and _goes_on(line, lines[-1], margin)):
            lines.append(line[min(margin, len(line) - len(line.lstrip(" "))) :])
            closer = "" if closer in line else closer
            if (size := size + len(line)) > _LONGEST_BULLET:
                raise source.error(f"line {start}", f"this goes on for more than {_LONGEST_BULLET:,} characters")
            continue
        if lines:
            yield start, lines, bool(margin)
        bullet = None if _RULE.fullmatch(line) else _BULLET.fullmatch(line)
        start, size, lines = number, 0, [bullet[3] if bullet else line]
        margin = len(bullet[1]) + max(2, len(bullet[2])) if bullet else 0
        closer = "" if bullet else "```" if body.startswith("```") else "-->" * (body.count("<!--") > body.count("-->"))
    if closer:
        raise source.error(f"line {start}", f"this is never closed with {closer}")
    if lines:
        yield start, lines, bool(margin)


def _goes_on(line: str, previous: str, margin: int) -> bool:
    """An indented line belongs to the bullet above it, as does one that was wrapped."""
    if not line.strip():
        return True
    if _BULLET.fullmatch(line) and _MARK.search(line):  # another memory, however it is indented
        return False
    starts_a_block = _BULLET.fullmatch(line) or _HEADING.fullmatch(line) or _RULE.fullmatch(line) or line[:3] == "```"
    return line.startswith(" " * margin) or (bool(previous.strip()) and not starts_a_block)
