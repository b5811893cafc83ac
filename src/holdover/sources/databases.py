"""Opens another program's SQLite database, and leaves it exactly as it was: no write, checkpoint or side file."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from holdover.errors import InputError
from holdover.sources.found import Surroundings
from holdover.sources.inputs import Input, of_file

MOST_BYTES_IN_MEMORY = 2**30

_LOG_HEADER = struct.Struct(">8xI4x8s8x")  # the size of a page, and the salt
_FRAME_HEADER = struct.Struct(">II8s8x")  # the page's number, the number of pages if this commits, and the salt


class Foreign:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.tables = {name.lower() for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE rootpage")}

    def rows(self, table: str, only: tuple[str, ...] = (), id: object = None) -> Iterator[dict[str, Any]]:
        """None if there is no such table. Of the columns in `only`, it gives those that exist."""
        if table in self.tables:
            held = [column[1] for column in self._connection.execute(f"PRAGMA table_info({table})")] if only else []
            sql = f"SELECT {', '.join(set(only) & set(held)) or '*'} FROM {table}{' WHERE id = :id' * (id is not None)}"
            cursor = self._connection.execute(sql, {"id": id})
            names = [column[0] for column in cursor.description]
            yield from (dict(zip(names, row, strict=True)) for row in cursor)


def is_database(source: Input) -> bool:
    return source.head.startswith(b"SQLite format 3\0")


@contextmanager
def opened(source: Input, surroundings: Surroundings) -> Iterator[Foreign]:
    """All of it is read as of one moment, even while its program writes."""
    try:
        address = _in_place(source)
        with closing(sqlite3.connect(address or ":memory:", uri=True)) as connection:
            if not address:
                connection.deserialize(_image(source, surroundings))
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")
            yield Foreign(connection)
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"Cannot read the database {source.name}: {error}.") from error


def _in_place(source: Input) -> str | None:
    if not source.path or source.is_packed:
        return None
    path = source.path.resolve()
    has_log, has_index = (Path(f"{path}-{side}").exists() for side in ("wal", "shm"))
    if has_log:
        return f"{path.as_uri()}?mode=ro&readonly_shm=1" if has_index else None
    # With a log, even a reader would make the two side files. Their absence shows that no program has it open.
    uses_log = source.head[18:19] == b"\2"
    return f"{path.as_uri()}?mode=ro{'&immutable=1' * uses_log}"


def _image(source: Input, surroundings: Surroundings) -> bytearray:
    """It is put together in memory, as a copy on disk would hold its secrets unencrypted."""
    logs = [each for each in surroundings.inside(source.place.parent) if each.place.name == f"{source.place.name}-wal"]
    if source.path and (log := Path(f"{source.path.resolve()}-wal")).exists():
        logs = [of_file(log)]
    image = _whole(source)
    if logs:
        _replay(_whole(logs[0]), image)
    image[18:20] = b"\1\1"  # it now has no log
    return image


def _whole(source: Input) -> bytearray:
    data = bytearray()
    with source.open() as file:
        while more := file.read(2**20):
            data += more
            if len(data) > MOST_BYTES_IN_MEMORY:
                raise InputError(
                    f"{source.name} is over {MOST_BYTES_IN_MEMORY >> 20:,} MiB, and cannot be read where it lies. "
                    "Unpack it, run `sqlite3 FILE vacuum` on it, and import that."
                )
    return data


def _replay(log: bytearray, image: bytearray) -> None:
    """SQLite reads a write-ahead log only from disk. Its format: https://sqlite.org/fileformat2.html#walformat"""
    if len(log) < _LOG_HEADER.size:
        return
    (size, salt), uncommitted = _LOG_HEADER.unpack_from(log), {}
    for start in range(_LOG_HEADER.size + _FRAME_HEADER.size, len(log) - size + 1, _FRAME_HEADER.size + size):
        number, pages, own_salt = _FRAME_HEADER.unpack_from(log, start - _FRAME_HEADER.size)
        if own_salt != salt or not number or max(number, pages) * size > 2 * MOST_BYTES_IN_MEMORY:
            break  # the rest is left from an earlier round, or damaged
        uncommitted[number] = start
        while pages and uncommitted:
            number, at = uncommitted.popitem()
            image += bytes(max(0, number * size - len(image)))
            image[(number - 1) * size : number * size] = log[at : at + size]
