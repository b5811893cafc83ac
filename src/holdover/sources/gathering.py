"""Lists the files to import from a file, a folder, an archive or a stream."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from holdover.errors import InputError
from holdover.sources.inputs import Input, of_file, require_fair_size
from holdover.store.scratch import kept_aside

MOST_FILES = 200_000

_CLIENT_FOLDERS = (".claude", ".claude-mem", ".codex", ".gemini")
# Other people's files, and the output of tools, which is never kept.
_LEFT_ALONE = ("__MACOSX", "__pycache__", "node_modules", "site-packages", "tool-results", "vendor", "venv")
_LEFT_ALONE_IN_CLIENT = ("plugins", "skills", "worktrees", "file-history")


def in_folder(folder: Path, unreadable: list[str]) -> Iterator[Input]:
    def note(error: OSError) -> None:
        unreadable.append(f"Cannot read {error.filename}: {error.strerror}.")

    count = 0
    for parent, folders, names in folder.walk(on_error=note):
        folders[:] = sorted(name for name in folders if _is_entered(parent.absolute().name, name))
        if (count := count + len(names)) > MOST_FILES:
            raise InputError(f"{folder} holds more than {MOST_FILES:,} files. Import the folders in it one by one.")
        for name in sorted(names):
            with suppress(InputError):  # it has gone since it was listed
                if not name.startswith(".") and os.path.isfile(parent / name):
                    yield of_file(parent / name)


def of_stream(stream: IO[bytes], name: str, stack: ExitStack) -> Input:
    """It is kept aside, since a file is read once to check it and again to import it."""
    if not hasattr(stream, "read") or not isinstance(stream.read(0), bytes):
        raise InputError(f"What is imported must be a path or a binary stream, not {type(stream).__name__}.")
    try:
        opener, size = stack.enter_context(kept_aside(stream))
    except OSError as error:
        raise InputError(f"Cannot copy {name} to the temporary folder: {error.strerror or error}.") from error
    return Input(name, opener, size, None)


def of_pipe(path: Path, stack: ExitStack) -> Input:
    try:
        with path.open("rb") as pipe:
            return of_stream(pipe, str(path), stack)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def is_archive(source: Input) -> bool:
    return source.head.startswith((b"PK\3\4", b"PK\5\6"))


def in_archive(archive: Input, stack: ExitStack) -> list[Input]:
    """Nothing is unpacked to disk under its own name. Its size is checked from its list of contents."""
    members, unpacked = _members(archive, stack)
    require_fair_size(archive.name, archive.size, unpacked)
    found = []
    for member in members:
        is_nested = member.place.suffix.lower() == ".zip" and is_archive(member)
        inner, size = _members(member, stack) if is_nested else ([member], 0)
        require_fair_size(archive.name, archive.size, unpacked := unpacked + size)
        found += inner
    return found


def _members(source: Input, stack: ExitStack) -> tuple[list[Input], int]:
    with source.open() as file:
        is_plain = source.path and not source.is_packed
        packed = source.path if source.path and is_plain else stack.enter_context(kept_aside(file))[0]()
        try:
            archive = stack.enter_context(zipfile.ZipFile(packed))
        except (zipfile.BadZipFile, ValueError) as error:
            raise InputError(f"{source.name} is a damaged ZIP file, or was not downloaded whole.") from error
    listed = archive.infolist()
    if len(listed) > MOST_FILES:
        raise InputError(f"{source.name} holds more than {MOST_FILES:,} files.")
    if any(each.flag_bits & 1 for each in listed):
        raise InputError(f"{source.name} has a password. Unpack it yourself and import that.")
    if "[Content_Types].xml" in archive.NameToInfo:
        raise InputError(f"{source.name} is an Office file. Save it as CSV or as text.")
    members = [
        Input(f"{source.name}/{each.filename}", partial(archive.open, each), each.file_size, _modified(each))
        for each in listed
        if not each.is_dir() and _is_wanted(PurePosixPath(each.filename.replace("\\", "/")))
    ]
    return members, sum(each.file_size for each in listed)


def _is_wanted(member: PurePosixPath) -> bool:
    folders = member.parent.parts
    return not member.name.startswith(".") and all(map(_is_entered, ("", *folders), folders, strict=False))


def _is_entered(parent: str, name: str) -> bool:
    is_hidden = name.startswith(".") and name not in _CLIENT_FOLDERS
    return not (is_hidden or name in _LEFT_ALONE or (parent in _CLIENT_FOLDERS and name in _LEFT_ALONE_IN_CLIENT))


def _modified(member: zipfile.ZipInfo) -> datetime | None:
    with suppress(ValueError):
        return datetime(*member.date_time).astimezone() if member.date_time[0] > 1980 else None  # 1980 is "unknown"
    return None
