"""Reads a Claude Code transcript: what the person and the assistant said, the files changed, and the open todos."""

import io
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from holdover.errors import InputError
from holdover.sources.wrappers import spoken

MAX_LINE_BYTES = 64 * 2**20

_BOOKKEEPING = frozenset(
    """system summary attachment progress queue-operation file-history-snapshot last-prompt cost-state mode
    permission-mode tools-used call-started atis-latch api-request api-request-blob api-request-shape api-request-route
    worktree-state agent-name custom-title ai-title pr-link""".split()  # noqa: SIM905
)
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")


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
        self,
        path: Path,
        offset: int = 0,
        files: list[str] | None = None,
        todos: dict[str, str] | None = None,
        opener: Callable[[], AbstractContextManager[io.BufferedIOBase]] | None = None,  # if it is not a file on disk
    ) -> None:
        self.path, self.offset, self._opener = path, offset, opener
        self.files, self.todos = list(files or ()), dict(todos or {})
        self.skipped: Counter[str] = Counter()
        self.records = 0

    def start(self) -> tuple[str | None, str | None]:
        """The session's id and folder. It reads no further than the first record that names both."""
        for record in Transcript(self.path, opener=self._opener)._records():
            if (folder := _folder(record)) and (session := _string(record, "sessionId")):
                return session, folder
        return None, None

    def read(self, *, leave_unanswered: bool = False) -> Iterator[Said]:
        """A prompt that the person took back with Esc is left out.

        That shows only once the next one is written, so a reader who will come back can leave the last for then.
        """
        waiting: tuple[Said, str, int] | None = None  # a prompt with no answer yet, its parent, and where it starts
        for start, record in self._known_records():
            said, parent = _said(record), _string(record, "parentUuid")
            if waiting and (said or record["type"] in ("user", "assistant")):
                if said and said.role == "user" and parent == waiting[1]:
                    self.skipped["prompt that was taken back"] += 1
                else:
                    end, self.offset = self.offset, start  # the offset never passes a turn that is not yet given out
                    yield waiting[0]
                    self.offset = end
                waiting = None
            if said and parent and record["type"] == "user":
                waiting = said, parent, start
            elif said:
                yield said
        if waiting and leave_unanswered:
            self.offset = waiting[2]
        elif waiting:
            yield waiting[0]

    def _known_records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        start = self.offset
        for record in self._records():
            end = self.offset
            if (kind := _string(record, "type")) in ("user", "assistant") or kind in _BOOKKEEPING:
                self.records += 1
                self._follow_work(record)
                yield start, record
            else:
                self.skipped["unknown record type"] += 1
            start = end

    def _records(self) -> Iterator[dict[str, Any]]:
        try:
            with (self._opener or self._open)() as file:
                try:
                    if self.offset:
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


def _said(record: dict[str, Any]) -> Said | None:
    if not (text := _words(record)):
        return None
    role: Literal["user", "assistant"] = "assistant" if record["type"] == "assistant" else "user"
    return Said(_string(record, "uuid"), role, text, record.get("timestamp"), _folder(record), _is_attended(record))


def _folder(record: dict[str, Any]) -> str | None:
    return (_string(record, "cwd") or "").replace("\0", "").encode(errors="replace").decode() or None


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
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict) else None


def _blocks(content: object, kind: str) -> list[dict[str, Any]]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _mapping(record: dict[str, Any], name: str) -> dict[str, Any]:
    return value if isinstance(value := record.get(name), dict) else {}


def _string(record: dict[str, Any], name: str) -> str | None:
    return value if isinstance(value := record.get(name), str) and value else None
