"""Reads a Codex session: what the person typed and what the assistant answered."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from holdover.capture.intake import digest
from holdover.sources.claude_code import Said
from holdover.sources.found import Conversation, Found, Skipped, Surroundings
from holdover.sources.inputs import Input
from holdover.sources.json_records import has_keys, looks_like_json, mapping, sequence, string
from holdover.sources.wrappers import spoken

_KINDS = re.compile(r'"type"\s*:\s*"(?:session_meta|response_item|input_text)"')
_FOLDER = re.compile(r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.M)
_MACHINE_MADE = re.compile(r"# AGENTS\.md instructions|</?(?:image|skill|INSTRUCTIONS|permissions)\b")


def recognises(source: Input) -> bool:
    is_framed = has_keys(source, "timestamp", "payload|instructions")
    return looks_like_json(source) and is_framed and bool(_KINDS.search(source.start))


def read(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    broken: list[int] = []
    lines = _lines(source, broken)
    meta: dict[str, Any] = {}
    folder = origin = ""
    for line in lines:
        if line.get("type") == "session_meta" or ("instructions" in line and "id" in line):
            meta = meta or line
            # A fork starts with a copy of its parent, whose turns must keep their ids.
            origin = string(line, "forked_from_id") or string(line, "id")
        folder = folder or string(line, "cwd") or _folder_in(line)
        if _words(line):
            lines = chain([line], lines)
            break
    if "subagent" in mapping(meta, "source"):
        yield Skipped("subagent's session", "line 1")
        return
    session = string(meta, "id") or digest(source.place.name)
    home = Path(folder.replace("\0", "")) if folder else None
    yield Conversation(session, _said(lines, origin or session, meta), home)
    if broken:
        yield Skipped("line that is not a JSON object", f"line {broken[0]}", len(broken))


def _lines(source: Input, broken: list[int]) -> Iterator[dict[str, Any]]:
    """Each is the payload, with its time. The oldest sessions have no frame around it."""
    for number, text in source.lines():
        try:
            line = json.loads(text) if text.strip() else {}
        except ValueError, RecursionError:
            line = None
        if not isinstance(line, dict):
            broken.append(number)
        elif line.get("type") != "event_msg":  # which repeats the messages
            yield line | mapping(line, "payload")


def _said(lines: Iterator[dict[str, Any]], turn_id: str, meta: dict[str, Any]) -> Iterator[Said]:
    """Messages have no ids, so each is known by all that was said up to it."""
    is_attended = meta.get("source") not in ("exec", "mcp") and meta.get("originator") != "codex_exec"
    folder = None
    for line in lines:
        folder = string(line, "cwd").replace("\0", "") or folder
        if text := _words(line):
            turn_id = digest(turn_id, line["role"], text)
            yield Said(turn_id, line["role"], text, line.get("timestamp") or meta.get("timestamp"), folder, is_attended)


def _words(line: dict[str, Any]) -> str:
    if line.get("type") != "message" or line.get("role") not in ("user", "assistant"):
        return ""
    texts = (string(block, "text").strip() for block in sequence(line, "content"))
    return "\n".join(filter(None, texts if line["role"] == "assistant" else map(_typed, texts)))


def _typed(text: str) -> str:
    """An editor puts the open files first, and the request last."""
    return "" if _MACHINE_MADE.match(text) else spoken(_REQUEST.split(text)[-1] if text.startswith("# ") else text)


def _folder_in(line: dict[str, Any]) -> str:
    found = (_FOLDER.match(string(block, "text")) for block in sequence(line, "content"))
    return next((each[1].strip() for each in found if each), "")
