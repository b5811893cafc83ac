"""Reads a Claude Code transcript: what the person and the assistant said, the files changed, and the open todos."""

import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from holdover.errors import InputError

MAX_LINE_BYTES = 64 * 2**20

_BOOKKEEPING = frozenset(
    """system summary attachment progress queue-operation file-history-snapshot last-prompt cost-state mode
    permission-mode tools-used call-started atis-latch api-request api-request-blob api-request-shape api-request-route
    worktree-state agent-name custom-title ai-title pr-link""".split()  # noqa: SIM905
)
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_NOTICES = ("[Request interrupted", "This session is being continued from a previous", "Caveat: The messages below")
# The client's own elements may stand anywhere. At the start, any tag of their style is taken for a new one.
_WRAPPER = (
    r"<(system-reminder|ide_\w{1,30}|(?:local-)?command-\w{1,30}|bash-\w{1,30}|task-notification|teammate-message"
    r"|pasted_content|user-prompt-submit-hook)(?:\s[^<>]{0,300})?>"
)
_LEADING_WRAPPER = r"\s*<([a-z]{1,30}[-_][\w-]{1,40})(?:\s[^<>]{0,300})?>"


class Said(NamedTuple):
    id: str | None
    role: Literal["user", "assistant"]
    text: str
    at: object
    folder: str | None
    attended: bool


class Transcript:
    """Reads whole lines from an offset, and keeps its place, so that the next reading starts where this one ended."""

    def __init__(
        self, path: Path, offset: int = 0, files: list[str] | None = None, todos: dict[str, str] | None = None
    ) -> None:
        self.path, self.offset = path, offset
        self.files, self.todos = list(files or ()), dict(todos or {})
        self.skipped: Counter[str] = Counter()
        self.records = 0

    def start(self) -> tuple[str | None, str | None]:
        """The session's id and folder. It reads no further than the first record that names both."""
        for record in Transcript(self.path)._records():
            if (folder := _string(record, "cwd")) and (session := _string(record, "sessionId")):
                return session, folder
        return None, None

    def read(self) -> Iterator[Said]:
        for record in self._records():
            kind = _string(record, "type")
            if kind not in ("user", "assistant") and kind not in _BOOKKEEPING:
                self.skipped["unknown record type"] += 1
                continue
            self.records += 1
            self._follow_work(record)
            role: Literal["user", "assistant"] = "assistant" if kind == "assistant" else "user"
            if text := _words(record):
                at, folder = record.get("timestamp"), _string(record, "cwd")
                yield Said(_string(record, "uuid"), role, text, at, folder, _is_attended(record))

    def _records(self) -> Iterator[dict[str, Any]]:
        try:
            with self._open() as file:
                file.seek(self.offset)
                yield from self._parse(file)
        except EOFError:
            self.skipped["cut last line"] += 1
        except (OSError, zlib.error) as error:
            raise InputError(f"Cannot read {self.path}: {getattr(error, 'strerror', None) or error}.") from error

    def _open(self) -> io.BufferedIOBase:
        if self.path.suffix.lower() != ".gz":
            return self.path.open("rb")
        import gzip

        return gzip.open(self.path)

    def _parse(self, file: io.BufferedIOBase) -> Iterator[dict[str, Any]]:
        while line := file.readline(MAX_LINE_BYTES):
            if not self.offset and line.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise InputError(f"{self.path} is UTF-16. Save it as UTF-8.")
            record, is_whole = _record(line), line.endswith(b"\n")
            is_too_long = len(line) == MAX_LINE_BYTES and not is_whole
            while len(line) == MAX_LINE_BYTES and not is_whole:
                is_whole = (line := file.readline(MAX_LINE_BYTES)).endswith(b"\n")
            if record is None and not is_whole and line.strip():
                self.skipped["cut last line"] += 1  # perhaps still being written: the offset stays before it
                return
            self.offset = file.tell()
            if record is not None:
                yield record
            elif is_too_long or line.strip():
                self.skipped["line over 64 MiB" if is_too_long else "line that is not a JSON object"] += 1

    def _follow_work(self, record: dict[str, Any]) -> None:
        """Only names are taken from tool calls, never their output."""
        result = _mapping(record, "toolUseResult")  # an edit that was refused or failed has none
        if (path := _string(result, "filePath") or _string(result, "notebook_path")) and (
            "structuredPatch" in result or "new_source" in result
        ):
            self.files = [*(other for other in self.files if other != path), path]
        if record.get("isSidechain"):
            return
        task = _mapping(result, "task")
        if task.keys() == {"id", "subject"}:
            self.todos[str(task["id"])] = str(task["subject"])
        for block in _blocks(_mapping(record, "message").get("content"), "tool_use"):
            self._follow_todos(block.get("name"), _mapping(block, "input"))

    def _follow_todos(self, tool: object, given: dict[str, Any]) -> None:
        if tool == "TodoWrite" and isinstance(items := given.get("todos"), list):
            still_open = (item for item in items if isinstance(item, dict) and item.get("status") != "completed")
            self.todos = {str(number): str(item.get("content")) for number, item in enumerate(still_open)}
        elif tool == "TaskUpdate" and given.get("status") in ("completed", "deleted"):
            self.todos.pop(str(given.get("taskId")), None)


def spoken(text: str) -> str:
    """A prompt without what the client wrapped around it."""
    if text.lstrip().startswith(_NOTICES):
        return ""
    if "<" not in text:
        return text.strip()
    if text.lstrip().startswith("<command-"):
        name, arguments = (
            text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0] for tag in ("command-name", "command-args")
        )
        return f"/{name.lstrip('/')} {arguments.strip()}" if arguments.strip() else ""
    wrapper, leading = re.compile(_WRAPPER), re.compile(_LEADING_WRAPPER)
    kept: list[str] = []
    place = 0
    while tag := (not kept and leading.match(text, place)) or wrapper.search(text, place):
        if words := text[place : tag.start()]:
            kept.append(words)
        end = text.find(closing := f"</{tag[1]}>", tag.end())
        place = len(text) if end < 0 else end + len(closing)
    return ("".join(kept) + text[place:]).strip()


def _words(record: dict[str, Any]) -> str:
    message = _mapping(record, "message")
    if record["type"] == "attachment":  # a prompt sent mid-turn has no record of its own
        message = _mapping(record, "attachment")
        if message.get("type") != "queued_command" or message.get("commandMode", "prompt") != "prompt":
            return ""
    elif record["type"] not in ("user", "assistant") or message.get("model") == "<synthetic>":
        return ""
    content = message.get("content", message.get("prompt"))
    if _blocks(content, "tool_result") or not all(map(_is_from_a_speaker, (record, message))):
        return ""
    texts = (
        [content] if isinstance(content, str) else [_string(block, "text") or "" for block in _blocks(content, "text")]
    )
    return "\n".join(filter(None, map(str.strip if record["type"] == "assistant" else spoken, texts)))


def _is_from_a_speaker(record: dict[str, Any]) -> bool:
    is_machine_made = _mapping(record, "origin").get("kind", "human") not in ("human", "cli")
    return not (is_machine_made or record.get("promptSource") == "system" or any(map(record.get, _NOT_SAID)))


def _is_attended(record: dict[str, Any]) -> bool:
    return _mapping(record, "origin").get("kind") == "human" or not str(record.get("entrypoint")).startswith("sdk")


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _blocks(content: object, kind: str) -> list[dict[str, Any]]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _mapping(record: dict[str, Any], name: str) -> dict[str, Any]:
    return value if isinstance(value := record.get(name), dict) else {}


def _string(record: dict[str, Any], name: str) -> str | None:
    return value if isinstance(value := record.get(name), str) and value else None
