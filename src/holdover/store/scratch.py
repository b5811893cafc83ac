"""Temporary space for text that has not been redacted yet. It is encrypted with a key that is kept nowhere."""

import io
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from holdover.store.keys import Key
from holdover.store.sqlite import Sqlite

_SETTINGS = (
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF; PRAGMA cache_size = -16000"
)
_PIECE_BYTES = 2**16


@contextmanager
def scratch(schema: str) -> Iterator[Sqlite]:
    handle, name = tempfile.mkstemp(prefix="holdover-import-")
    os.close(handle)
    path = Path(name)
    try:
        with closing(Sqlite(path, Key(os.urandom(32).hex(), "this import"), 0)) as database:
            database.rows(f"{_SETTINGS}; {schema}; BEGIN")
            with suppress(PermissionError):  # Windows refuses. Elsewhere, even a killed import then leaves nothing
                path.unlink()
            yield database
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def kept_aside(stream: IO[bytes]) -> Iterator[tuple[Callable[[], IO[bytes]], int]]:
    """For what can be read only once. Gives a function that opens a copy of it, and its size."""
    with scratch("CREATE TABLE pieces (start INTEGER PRIMARY KEY, data BLOB)") as database:
        size = 0
        for data in iter(partial(stream.read, _PIECE_BYTES), b""):
            database.rows("INSERT INTO pieces VALUES (:start, :data)", {"start": size, "data": data})
            size += len(data)
        yield lambda: io.BufferedReader(_Copy(database, size), _PIECE_BYTES), size


class _Copy(io.RawIOBase):
    def __init__(self, database: Sqlite, size: int) -> None:
        self._database, self._size, self._place = database, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = max(0, offset + (0, self._place, self._size)[whence])
        return self._place

    def readinto(self, buffer: Any) -> int:
        sql = "SELECT start, data FROM pieces WHERE start <= :place ORDER BY start DESC LIMIT 1"
        ((start, piece),) = self._database.rows(sql, {"place": self._place}) or [(0, b"")]
        data = piece[self._place - start :][: len(buffer)]
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)
