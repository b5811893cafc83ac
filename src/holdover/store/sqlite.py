"""The SQLite driver: one encrypted file for each user."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apsw

from holdover.errors import InputError, StoreError, StoreKeyError
from holdover.files import make_private_folder
from holdover.settings import Settings
from holdover.store import migrations
from holdover.store.keys import Key, create_key, find_key, key_file
from holdover.store.locks import file_lock
from holdover.store.migrations import _version, migrate

_MAX_USER_BYTES = 80
_BOOKKEEPING_WAIT_SECONDS = 0.25


class DamagedError(StoreError):
    """The file is not a whole store any more."""


class Sqlite:
    """One connection, which threads take turns on."""

    def __init__(self, path: Path, key: Key, lock_seconds: float) -> None:
        self.path, self.key, self._lock_seconds = path, key, lock_seconds
        self.lock = threading.RLock()
        # Another process may put a new file at the path, or change the key. This opens whatever is there now.
        self.reopen: Callable[[], Sqlite] | None = None
        self._file = _identity(path)
        try:
            self._connection = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
            self._connection.set_busy_timeout(int(lock_seconds * 1000))
            self._connection.pragma("cipher", "chacha20")
            self._connection.pragma("key", _cipher_key(key))
        except apsw.Error as error:
            raise self._explain(error) from error
        self.rows("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 4000000")

    def rows(self, sql: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        with self.lock:
            if self.reopen and _identity(self.path) != self._file:
                self._follow(self.reopen)
            try:
                return self._run(sql, values)
            except StoreKeyError:
                if not self.reopen:
                    raise
                self._follow(self.reopen)
                return self._run(sql, values)

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_schema WHERE name = :name", {"name": name}))

    @contextmanager
    def transaction(self, *, bookkeeping: bool = False) -> Iterator[None]:
        """A write that is on disk when it returns. Bookkeeping waits for neither the disk nor a long writer."""
        with self.lock:
            if self._in_transaction():
                yield
                return
            sync = "NORMAL" if bookkeeping else "FULL"
            wait = min(self._lock_seconds, _BOOKKEEPING_WAIT_SECONDS) if bookkeeping else self._lock_seconds
            try:
                # A deferred one fails, without waiting, when it meets another writer.
                self.rows(f"{_wait(wait)}; PRAGMA synchronous = {sync}; BEGIN IMMEDIATE")
                yield
                self.rows("COMMIT")
            finally:
                if self._in_transaction():
                    self._run("ROLLBACK")
                self._connection.set_busy_timeout(int(self._lock_seconds * 1000))

    @contextmanager
    def snapshot(self) -> Iterator[Callable[[str, Mapping[str, Any]], Iterator[Any]]]:
        """Gives a function that streams a query's rows. All see one moment, and no writer waits for them."""
        with closing(Sqlite(self.path, self.key, self._lock_seconds)) as reader:
            reader.rows("BEGIN; SELECT 1 FROM migrations LIMIT 1")
            yield reader._stream

    def _stream(self, sql: str, values: Mapping[str, Any]) -> Iterator[Any]:
        try:
            for row in self._connection.execute(sql, values):  # noqa: UP028 - `yield from` would close a closed cursor
                yield row
        except apsw.Error as error:
            raise self._explain(error) from error

    def beside(self, user: str, *, create: bool) -> Sqlite | None:
        """Another user's file, which has the same key."""
        path = self.path.with_name(_file_name(user))
        settings = Settings(user=user, lock_seconds=self._lock_seconds)
        return open_sqlite(path.parent.parent, settings, self.key.secret) if create or path.exists() else None

    def scrub(self) -> None:
        """Rebuild the file and empty its write-ahead log.

        `secure_delete` is not enough: it misses the copies that rows leave behind when they move between pages.
        """
        self.rows("VACUUM")
        self.empty_log()

    def empty_log(self) -> None:
        deadline = time.monotonic() + self._lock_seconds
        while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise StoreError(f"Old pages stay in {self.path}-wal until other programs stop reading it.")
            time.sleep(0.02)

    def verify(self) -> None:
        """Reads every row, and checks each index against its table."""
        if self.rows("PRAGMA integrity_check(1)") != [("ok",)] or not self.has_table("migrations"):
            raise _damaged(self.path)

    def close(self) -> None:
        with self.lock:
            self.reopen = None
            self._connection.close()

    def _run(self, sql: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except apsw.Error as error:
            raise self._explain(error) from error

    def _follow(self, reopen: Callable[[], Sqlite]) -> None:
        if self._in_transaction():
            raise StoreError(f"{self.path} was replaced during a write, which was not saved. Try it again.")
        fresh = reopen()
        self._connection.close()
        self._connection, self._file, self.key = fresh._connection, fresh._file, fresh.key

    def _in_transaction(self) -> bool:
        try:
            return self._connection.in_transaction
        except apsw.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: apsw.Error) -> StoreError:
        match error:
            case apsw.NotADBError():
                return StoreKeyError(
                    f"The key from {self.key.source} does not open {self.path}: it is the wrong key, "
                    "or the file is damaged. Nothing was changed. `holdover doctor` tells which."
                )
            case apsw.BusyError():
                return StoreError(f"{self.path} is locked by another program.")
            case apsw.CorruptError():
                return _damaged(self.path)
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
    path = store_file(home, settings.user)
    try:
        key = key_for(home, settings, secret)
        if not path.exists():
            make_private_folder(home)
            _create(path, key, settings.lock_seconds)
        elif not path.stat().st_size:
            raise _damaged(path, "it is empty")
    except OSError as error:
        raise StoreError(f"Cannot set up the store in {home}: {error}.") from error
    database = Sqlite(path, key, settings.lock_seconds)
    try:
        _upgrade(database, settings.lock_seconds)
    except BaseException:
        database.close()
        raise
    database.reopen = lambda: open_sqlite(home, settings, secret)
    return database


def store_file(home: Path, user: str) -> Path:
    return home / "users" / _file_name(user)


def _upgrade(database: Sqlite, lock_seconds: float) -> None:
    if _version(database) == len(migrations.MIGRATIONS):
        return
    from holdover.store.backups import Backups

    backups = Backups(database.path, database.key, lock_seconds)
    with backups.locked(lock_seconds):  # so that of several processes one takes the backup, and none runs ahead of it
        if _version(database) < len(migrations.MIGRATIONS):
            backups.take("migration", datetime.now(UTC))
            migrate(database)


def key_for(home: Path, settings: Settings, secret: str | None) -> Key:
    if secret:
        return Key(secret, "the key argument")
    # Asked first: whoever makes a store has written the key by then.
    has_stores = any(home.glob("users/*.db")) or any(home.glob("backups/*/*.db"))
    if key := find_key(settings):
        return key
    if has_stores:
        raise StoreKeyError(
            f"The key for the store in {home} is missing. "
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


def _cipher_key(key: Key) -> str:
    """A random key is used as it is. Anything else is a passphrase, which takes time to stretch."""
    return f"raw:{key.secret}" if re.fullmatch("[0-9a-fA-F]{64}", key.secret) else key.secret


def _identity(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _wait(seconds: float) -> str:
    return f"PRAGMA busy_timeout = {int(seconds * 1000)}"


def _damaged(path: Path, how: str = "") -> DamagedError:
    return DamagedError(f"{path} is damaged{how and f': {how}'}. `holdover doctor` says how to get it back.")
