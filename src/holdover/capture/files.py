"""Stores the files of Anthropic's memory tool: checked, redacted, and with a copy in history for search to find."""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from holdover.capture import intake
from holdover.errors import InputError
from holdover.memory import Turn
from holdover.store.database import to_time
from holdover.store.files import SESSION, Entry, Files
from holdover.workspace import Workspace

ROOT = "/memories"
MOST_CHARACTERS = 100_000
MOST_FILES = 1_000
_LONGEST_PATH = 500
_LONGEST_NAME_BYTES = 255


class File(NamedTuple):
    project: str | None
    path: str  # within /memories. An empty folder's ends in a slash
    content: str
    updated_at: datetime


def refusal(problem: str, path: str) -> InputError:
    """Worded as the SDK's own back end words it."""
    return InputError(f"memory: {problem}: {json.dumps(path[:_LONGEST_PATH], ensure_ascii=False)}")


def checked_path(given: str) -> str:
    """Without dots or spare slashes. The root is the empty path."""
    if len(given) > _LONGEST_PATH or any(
        len(name.encode(errors="replace")) > _LONGEST_NAME_BYTES for name in given.split("/")
    ):
        raise InputError(f"A path holds at most {_LONGEST_PATH} characters, and a name {_LONGEST_NAME_BYTES} bytes.")
    if not given.isprintable() or intake.clean(given) != given.strip():
        raise InputError("A path must hold no secret, and no character that cannot be shown.")
    names: list[str] = []
    for name in given.split("/"):
        if name == "..":
            if not names:
                raise refusal("path leads outside the root", given)
            names.pop()
        elif name not in ("", "."):
            names.append(name)
    return "/".join(names)


def checked_text(given: str) -> str:
    """Redacted. The space around it stays, as edits go by exact text and by line."""
    if len(given) > MOST_CHARACTERS:
        raise InputError(f"A file holds at most {MOST_CHARACTERS:,} characters, not {len(given):,}. Split it.")
    if not (body := given.strip()):
        return given
    before, _, after = given.partition(body)
    return before + intake.clean(body) + after


def add(space: Workspace, file: File) -> Entry:
    """Inside a transaction, once checked. Its copy gets a vector later."""
    store, turn_key = space.store, ""
    if space.settings.history and file.content.strip():
        turn_key, text = os.urandom(12).hex(), f"{ROOT}/{file.path}\n{file.content}"
        # As no person attended it, it is not among the lines of history that are injected.
        turn = Turn(turn_key, "assistant", text, file.updated_at, SESSION, file.project, turn_key, attended=False)
        store.turns.add(turn, space._replace(model="none").encode([text])[0])
        store.turns.claim_for_capture(turn_key)
    size, at = len(file.content.encode()), file.updated_at.timestamp()
    entry = Entry(file.project or "", intake.digest(file.path), file.path, size, turn_key, at)
    store.table(Files).add(entry, file.content)
    return entry


def version_key(project: str | None, path: str, updated_at: float) -> str:
    return intake.digest("file", project or "", path, updated_at)


def remove(space: Workspace, entry: Entry) -> None:
    space.store.table(Files).remove(entry, version_key(entry.project, entry.path, entry.updated_at))
    if entry.turn_key:
        space.store.turns.blank(entry.turn_key)


def read(space: Workspace, entry: Entry) -> File:
    return File(entry.project or None, entry.path, space.store.table(Files).content(entry), to_time(entry.updated_at))


def embed(space: Workspace, entries: list[Entry]) -> None:
    """Outside any transaction. A file that was changed meanwhile is left to whoever changed it."""
    turns = space.store.turns
    for turn in turns.by_keys([entry.turn_key for entry in entries]):
        [encoded] = space.encode([turn.content])
        with space.store.writing(bookkeeping=True):
            if encoded.vector and turns.by_keys([turn.key]) == [turn]:
                turns.rewrite(turn.key, turn.content, encoded)


def require_room(count: int) -> None:
    if count >= MOST_FILES:
        raise InputError(f"{ROOT} holds at most {MOST_FILES:,} files. Delete or merge some.")


def every_file(space: Workspace) -> Iterator[File]:
    return (read(space, entry) for entry in space.store.table(Files).entries(None))


def put_file(space: Workspace, file: File) -> bool:
    """For one that comes from elsewhere. It gives way to one that is as new. Returns whether it was stored."""
    if not (path := checked_path(file.path)):
        raise refusal("not a regular file", file.path)
    is_folder = file.path.endswith("/")
    file = file._replace(path=path + "/" * is_folder, content="" if is_folder else checked_text(file.content))
    with space.store.writing():
        entries = space.store.table(Files).entries(file.project or "")
        old = next((entry for entry in entries if entry.path == file.path), None)
        if old and to_time(old.updated_at) >= file.updated_at:
            return False
        if old:
            remove(space, old)
        elif any(_clash(entry.path, file.path) for entry in entries):
            raise refusal("a file and a folder have the same name", file.path)
        else:
            require_room(len(entries))
        add(space, file)
        space.store.audit.record("write file")
    return True


def move_project(space: Workspace, old: str, new: str) -> None:
    """Inside a transaction. Where the other project has files too, these go into a folder of their own."""
    table = space.store.table(Files)
    taken, folder = {entry.path.partition("/")[0] for entry in table.entries(new)}, old.replace("/", "-").strip(".")
    while not folder or folder in taken:
        folder += "_"
    for entry in table.entries(old) if old != new else ():
        file = read(space, entry)
        remove(space, entry)
        add(space, file._replace(project=new, path=f"{folder}/{file.path}" if taken else file.path))


def _clash(one: str, other: str) -> bool:
    return one.startswith(f"{other}/") or other.startswith(f"{one}/")
