"""The /memories folder of one user and project, as a model changes it.

A file is the model's own note, which it reads back as a tool's result. A line of it becomes a memory, and so can be
injected, only when the person's own turns say the same.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from holdover.capture import files, intake, spool
from holdover.capture.files import ROOT, File, refusal
from holdover.capture.trust import ModelWrites
from holdover.errors import ExcludedError, InputError, NotFoundError
from holdover.store.exchanges import Exchanges
from holdover.store.files import Entry, Files
from holdover.workspace import Workspace

_MARKER = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s+")
_MOST_LINES_WEIGHED = 200
_RECENT_SECONDS = 3_600


class Listing(NamedTuple):
    prefix: str  # the folder's path within /memories
    sizes: dict[str, int]  # of all that is under it, by the rest of its path


class Folder:
    """Paths are given in full, from /memories."""

    def __init__(self, space: Workspace, session: str | None) -> None:
        """Without a `session`, it may be any that the middleware has lately seen, and most likely the latest."""
        self._project, since = space.project or "", space.store.now().timestamp() - _RECENT_SECONDS
        if session:
            self._sessions = [intake.label(session, "The session")]
        else:
            self._sessions = space.store.table(Exchanges).recent_sessions(self._project, since)
        self._session = next(iter(self._sessions), None)
        self._space, self._store = space.during(self._session), space.store

    def listing(self, path: str) -> Listing | None:
        """None if it is not a folder."""
        inner = _inner(path)
        if not (under := _under(self._entries(), inner)) and inner:
            return None
        self._store.record_read("view file")
        prefix = f"{inner}/" if inner else ""
        return Listing(prefix, {entry.path.removeprefix(prefix): entry.size for entry in under})

    def read(self, path: str) -> str:
        content = files.read(self._space, self._file(path)).content
        self._store.record_read("view file")
        return content

    def create(self, path: str, text: str) -> None:
        inner, text = _inner(path), files.checked_text(text)
        with self._changing("write file", is_adding=True):
            files.require_room(len(entries := self._entries()))
            self._make_way(entries, inner)
            entry = self._add(inner, text)
        self._written(entry, "", text)

    def edit(self, path: str, change: Callable[[str], str]) -> str:
        """No other writer comes between reading it and storing what `change` makes of it, which is returned."""
        with self._changing("write file", is_adding=True):
            before = files.read(self._space, old := self._file(path)).content
            after = files.checked_text(change(before))
            files.remove(self._space, old)
            entry = self._add(old.path, after)
        self._written(entry, before, after)
        return after

    def delete(self, path: str) -> None:
        with self._changing("delete file"):
            doomed = self._source(inner := _inner(path))
            if not doomed:
                raise NotFoundError(f"The path {path} does not exist")
            self._take_away(doomed, inner)

    def rename(self, old_path: str, new_path: str) -> None:
        old, new = _inner(old_path), _from_root(new_path)
        with self._changing("rename file", is_adding=True):
            if not (moving := self._source(old)):
                raise refusal("no such file or directory", old)
            self._make_way(self._entries(), new := files.checked_path(new))
            if new.startswith(f"{old}/"):
                raise refusal("file system error (EINVAL)", new)
            added = []
            for entry in moving:
                files.checked_path(path := new + entry.path.removeprefix(old))
                added.append(self._add(path, files.read(self._space, entry).content))
            self._take_away(moving, old)
        files.embed(self._space, added)

    def clear(self) -> None:
        with self._changing("delete file"):
            self._take_away(self._entries(), "")

    @contextmanager
    def _changing(self, action: str, *, is_adding: bool = False) -> Iterator[None]:
        if self._store.sessions.is_paused(self._session):
            raise ExcludedError("The user has paused memory for this session.")
        if is_adding and any(spool.has_private_text(self._space, session) for session in self._sessions):
            raise ExcludedError("Not saved: the user has just marked text as private, and a file might repeat it.")
        with self._store.writing():
            yield
            self._store.audit.record(action)

    def _entries(self) -> list[Entry]:
        return self._store.table(Files).entries(self._project)

    def _file(self, path: str) -> Entry:
        inner, entries = _inner(path), self._entries()
        if entry := next((entry for entry in entries if entry.path == inner), None):
            return entry
        if not inner or _under(entries, inner):
            raise refusal("not a regular file", inner)
        raise NotFoundError(f"The path {path} does not exist. Please provide a valid path.")

    def _source(self, inner: str) -> list[Entry]:
        """The file, or all that is in the folder."""
        if not inner:
            raise refusal("not a path this module accepts", inner)
        _require_folders(entries := self._entries(), inner)
        return [entry for entry in entries if entry.path == inner] or _under(entries, inner)

    def _make_way(self, entries: list[Entry], inner: str) -> None:
        if not inner or _under(entries, inner) or any(entry.path == inner for entry in entries):
            raise refusal("already exists", inner)
        _require_folders(entries, inner)
        for entry in entries:
            if entry.path.endswith("/") and inner.startswith(entry.path):  # it is empty no longer
                files.remove(self._space, entry)

    def _add(self, inner: str, text: str) -> Entry:
        return files.add(self._space, File(self._space.project, inner, text, self._store.now()))

    def _take_away(self, entries: list[Entry], inner: str) -> None:
        """The folder that held them stays."""
        for entry in entries:
            files.remove(self._space, entry)
        if (parent := inner.rpartition("/")[0]) and not _under(self._entries(), parent):
            self._add(f"{parent}/", "")

    def _written(self, entry: Entry, before: str, after: str) -> None:
        files.embed(self._space, [entry])
        if not self._session or not self._space.settings.capture:
            return
        spool.drain(self._space)  # the prompt that led to this may still be waiting
        writes, old = ModelWrites(self._space, self._session, ""), set(before.splitlines())
        new = [_MARKER.sub("", line).strip() for line in after.splitlines() if line.strip() and line not in old]
        for line in new[:_MOST_LINES_WEIGHED]:
            if len(line) <= self._space.settings.max_memory_characters:
                writes.remember_if_said(line)


def _inner(path: str) -> str:
    return files.checked_path(_from_root(path))


def _from_root(path: str) -> str:
    if path != ROOT and not path.startswith(f"{ROOT}/"):
        raise InputError(f"Path must start with {ROOT}, got: {path[:200]}")
    return path.removeprefix(ROOT).lstrip("/")


def _under(entries: list[Entry], inner: str) -> list[Entry]:
    return [entry for entry in entries if not inner or entry.path.startswith(f"{inner}/")]


def _require_folders(entries: list[Entry], inner: str) -> None:
    if any(inner.startswith(f"{entry.path}/") for entry in entries):
        raise refusal("not a directory", inner)
