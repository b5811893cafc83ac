"""Opens another program's SQLite database, and leaves it exactly as it was: no write, checkpoint or side file."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from holdover.errors import InputError
from holdover.sources.found import Surroundings
from holdover.sources.inputs import Input, of_file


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
        with ExitStack() as stack:
            address = _in_place(source) or _copied(source, surroundings, stack)
            connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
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


def _copied(source: Input, surroundings: Surroundings, stack: ExitStack) -> str:
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="holdover-")), "copy.db")
    logs = [each for each in surroundings.inside(source.place.parent) if each.place.name == f"{source.place.name}-wal"]
    if source.path and (log := Path(f"{source.path.resolve()}-wal")).exists():
        logs = [of_file(log)]
    for part, target in zip([source, *logs], (copy, Path(f"{copy}-wal")), strict=False):
        with part.open() as original, target.open("wb") as file:
            shutil.copyfileobj(original, file)
    return copy.as_uri()
