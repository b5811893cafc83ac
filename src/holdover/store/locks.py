"""A lock between processes that ends with its holder, however that dies."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from holdover.errors import StoreError
from holdover.files import make_private_folder


@contextmanager
def file_lock(path: Path, wait: float) -> Iterator[bool]:
    """Yields whether the lock was won within `wait` seconds.

    It is SQLite's lock on an empty file: portable, and already loaded, where `filelock` would double a hook's time.
    """
    make_private_folder(path.parent)
    if not path.exists():  # closing any handle on the file would drop this process's locks on it
        path.touch(mode=0o600)
    with closing(apsw.Connection(str(path))) as connection:
        connection.set_busy_timeout(int(wait * 1000))
        try:
            connection.execute("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE").fetchall()
            won = True
        except apsw.BusyError:
            won = False
        except apsw.Error as error:
            raise StoreError(f"Cannot lock {path}: {error}.") from error
        yield won
