"""The SQLite driver: one encrypted file for each user."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from holdover.errors import InputError, StoreError, StoreKeyError
from holdover.files import make_private_folder
from holdover.settings import Settings
from holdover.store.keys import Key, create_key, find_key, key_file
from holdover.store.locks import file_lock
from holdover.store.migrations import migrate

_MAX_USER_BYTES = 80
_BOOKKEEPING_WAIT_SECONDS = 0.25


class Sqlite:
    """One connection, which threads take turns on."""

    def __init__(self, path: Path, key: Key, lock_seconds: float) -> None:
        self.path, self.key, self._lock_seconds = path, key, lock_seconds
        self.lock = threading.RLock()
        try:
            self._connection = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
            self._wait(lock_seconds)
            # A random key is used as it is. Anything else is a passphrase, which takes time to stretch.
            is_raw = re.fullmatch("[0-9a-fA-F]{64}", key.secret)
            self._connection.pragma("cipher", "chacha20")
            self._connection.pragma("key", f"raw:{key.secret}" if is_raw else key.secret)
        except apsw.Error as error:
            raise self._explain(error) from error
        self.rows("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 4000000")

    def rows(self, sql: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        with self.lock:
            try:
                return self._connection.execute(sql, values).fetchall()
            except apsw.Error as error:
                raise self._explain(error) from error

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_schema WHERE name = :name", {"name": name}))

    @contextmanager
    def transaction(self, *, bookkeeping: bool = False) -> Iterator[None]:
        """A write that is on disk when it returns. Bookkeeping waits for neither the disk nor a long writer."""
        with self.lock:
            if self._in_transaction():
                yield
                return
            self.rows(f"PRAGMA synchronous = {'NORMAL' if bookkeeping else 'FULL'}")
            self._wait(min(self._lock_seconds, _BOOKKEEPING_WAIT_SECONDS) if bookkeeping else self._lock_seconds)
            try:
                self.rows("BEGIN IMMEDIATE")  # a deferred one fails, without waiting, when it meets another writer
                yield
                self.rows("COMMIT")
            finally:
                if self._in_transaction():
                    self.rows("ROLLBACK")
                self._wait(self._lock_seconds)

    def scrub(self) -> None:
        """Empty the write-ahead log, where deleted text lives on."""
        deadline = time.monotonic() + self._lock_seconds
        while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise StoreError(f"Erased, but a copy stays in {self.path}-wal until other programs stop reading it.")
            time.sleep(0.02)

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def _in_transaction(self) -> bool:
        try:
            return self._connection.in_transaction
        except apsw.Error as error:
            raise self._explain(error) from error

    def _wait(self, seconds: float) -> None:
        self._connection.set_busy_timeout(int(seconds * 1000))

    def _explain(self, error: apsw.Error) -> StoreError:
        match error:
            case apsw.NotADBError():
                return StoreKeyError(
                    f"The key from {self.key.source} does not open {self.path}: it is the wrong key, "
                    "or the file is damaged. Nothing was changed."
                )
            case apsw.BusyError():
                return StoreError(f"{self.path} is locked by another program.")
            case apsw.CorruptError():
                return StoreError(f"{self.path} is damaged. Put back a copy of it.")
            case apsw.FullError():
                return StoreError(f"The disk that holds {self.path} is full.")
            case apsw.ReadOnlyError() | apsw.CantOpenError():
                return StoreError(f"{self.path} or its folder is read-only, or belongs to someone else.")
            case apsw.ConnectionClosedError():
                return StoreError("The store has been closed.")
        return StoreError(f"Cannot use {self.path}: {error}.")


def open_sqlite(home: Path, settings: Settings, secret: str | None) -> Sqlite:
    if not hasattr(apsw, "mc_version"):  # plain apsw has the same import name, and ignores the key
        raise StoreError(
            "The apsw package has replaced apsw-sqlite3mc, and would store your memory unencrypted. "
            "Run: pip uninstall -y apsw && pip install --force-reinstall apsw-sqlite3mc"
        )
    path = home / "users" / _file_name(settings.user)
    try:
        key = Key(secret, "the key argument") if secret else _key_for(path.parent, settings)
        if not path.exists():
            make_private_folder(home)
            _create(path, key, settings.lock_seconds)
        elif not path.stat().st_size:
            raise StoreError(f"{path} is damaged: it is empty. Put back a copy, or delete it to start again.")
    except OSError as error:
        raise StoreError(f"Cannot set up the store in {home}: {error}.") from error
    database = Sqlite(path, key, settings.lock_seconds)
    try:
        migrate(database)
    except BaseException:
        database.close()
        raise
    return database


def _key_for(folder: Path, settings: Settings) -> Key:
    has_stores = any(folder.glob("*.db"))  # asked first: whoever makes a store has written the key by then
    if key := find_key(settings):
        return key
    if has_stores:
        raise StoreKeyError(
            f"The key for the store in {folder.parent} is missing. "
            f"Put your backed-up key in {key_file()}, or set HOLDOVER_KEY. Nothing was changed."
        )
    return create_key()


def _create(path: Path, key: Key, lock_seconds: float) -> None:
    """Built aside and renamed, so that a file at `path` is always a whole store."""
    with file_lock(path.parent / "create.lock", max(lock_seconds, 5)) as won:
        if path.exists():
            return
        if not won:
            raise StoreError(f"Another program is still creating {path}.")
        draft = path.with_suffix(".draft")
        for leftover in path.parent.glob(f"{draft.name}*"):
            leftover.unlink()
        draft.touch(mode=0o600)
        with closing(Sqlite(draft, key, lock_seconds)) as database:
            migrate(database)
            database.rows("PRAGMA journal_mode = WAL")
        draft.replace(path)


def _file_name(user: str) -> str:
    """Distinct for distinct users, even where file names ignore case."""
    name = user.encode(errors="replace")
    if not user.strip() or len(name) > _MAX_USER_BYTES or not user.isprintable():
        raise InputError(f"A user's name must be printable, and 1 to {_MAX_USER_BYTES} bytes long.")
    return re.sub(rb"[^a-z0-9_-]", lambda found: b"%%%02x" % found[0][0], name).decode() + ".db"
