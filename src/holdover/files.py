"""Files that only their owner can read, and that a crash cannot leave half written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def open_private(path: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def replace_file(path: Path, content: bytes) -> None:
    """Write all or nothing. An existing file keeps its mode, and a symbolic link stays a link."""
    make_private_folder(path.resolve().parent)
    with replacing(path) as file:
        file.write(content)
        if path.exists():
            os.chmod(file.name, path.stat().st_mode)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file to write to, which takes the path's place only if the block ends well."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=open_private) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def put_in_place(draft: Path, path: Path) -> Path:
    """A rename that is on disk when it returns, for what later steps rely on."""
    draft.replace(path)
    with suppress(OSError):  # Windows cannot open a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return path
