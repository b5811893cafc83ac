"""The SQLite driver: one encrypted file for each user."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import apsw

from holdover.errors import StoreError, StoreKeyError
from holdover.settings import Settings
from holdover.store import migrations
from holdover.store.keys import Key
from holdover.store.migrations import _version
from holdover.store.places import Place

if TYPE_CHECKING:
    from holdover.store.backups import Backups

BEING_ERASED = ".erasing"  # ends the name of an empty file, which stays until all that the user had is gone

_BOOKKEEPING_WAIT_SECONDS = 0.25


class DamagedError(StoreError):
    """The file is not a whole store any more."""


class Sqlite:
    """One connection, which threads take turns on."""

    def __init__(self, path: Path, key: Key, lock_seconds: float) -> None:
        self.path, self.key, self._lock_seconds = path, key, lock_seconds
        self.lock = threading.RLock()
        # A user's own store has one. It is opened again when another process replaces the file or changes the key.
        self.place: Place | None = None
        self._file = _identity(path)
        try:
            self._connection = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
            self._connection.set_busy_timeout(int(lock_seconds * 1000))
            self._connection.pragma("cipher", "chacha20")
            self._connection.pragma("key", _cipher_key(key))
        except apsw.Error as error:
            raise self._explain(error) from error
        try:
            self.rows("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 4000000")
            self.rows("PRAGMA schema_version")  # the first read, which tries the key
        except StoreError:
            self.close()
            raise

    def rows(self, sql: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        with self.lock:
            if self.place and _identity(self.path) != self._file:
                self._follow(self.place)
            try:
                return self._run(sql, values)
            except StoreKeyError:
                if not self.place:
                    raise
                self._follow(self.place)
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
        if not self.place:
            return None
        place = self.place.of(user)
        return open_sqlite(*place) if create or place.file.exists() else None

    def scrub(self) -> None:
        """Leave nothing of what has been deleted."""
        self.rebuild()
        self.empty_log()

    def rebuild(self) -> None:
        """`secure_delete` misses the copies that rows leave behind when they move between pages."""
        self.rows("VACUUM")

    def empty_log(self) -> None:
        deadline = time.monotonic() + self._lock_seconds
        while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise StoreError(f"Old pages stay in {self.path}-wal until other programs stop reading it.")
            time.sleep(0.02)

    def rekey(self, key: Key) -> None:
        """One transaction, after which other connections fail to read and so open the store again."""
        with self.lock:
            self.rows(f"PRAGMA synchronous = FULL; PRAGMA rekey = {apsw.format_sql_value(_cipher_key(key))}")
            self.key = key

    def overwrite_with(self, source: Sqlite, once_locked: Callable[[], object] = lambda: None) -> None:
        """One transaction, whatever the two keys. `once_locked` runs first, when nobody else can write."""
        try:
            with self._connection.backup("main", source._connection, "main") as copying:
                copying.step(0)
                once_locked()
                copying.step()
        except apsw.Error as error:
            raise self._explain(error) from error

    def verify(self) -> None:
        """Reads every row, and checks each index against its table."""
        if self.rows("PRAGMA integrity_check(1)") != [("ok",)] or not self.has_table("migrations"):
            raise _damaged(self.path)

    def close(self) -> None:
        with self.lock:
            self.place = None
            self._connection.close()

    def _run(self, sql: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except apsw.Error as error:
            raise self._explain(error) from error

    def _follow(self, place: Place) -> None:
        if self._in_transaction():
            raise StoreError(f"{self.path} was replaced during a write, which was not saved. Try it again.")
        fresh = open_sqlite(*place)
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
    place = Place(home, settings, secret)
    try:
        if place.file.with_suffix(BEING_ERASED).exists():
            _backups(place).finish_erasing_user()
        key = place.key()
        if not place.file.exists():
            from holdover.store.making import create

            create(place, key)
        elif not place.file.stat().st_size:
            raise _damaged(place.file, "it is empty")
    except OSError as error:
        raise StoreError(f"Cannot set up the store in {home}: {error}.") from error
    database = unlock(place.file, key, settings.lock_seconds)
    try:
        if _version(database) < len(migrations.MIGRATIONS):
            _backups(place).upgrade(database)
    except BaseException:
        database.close()
        raise
    database.place = place
    return database


def unlock(path: Path, key: Key, lock_seconds: float) -> Sqlite:
    """With this key or, if a rotation has yet to reach the file, with one that it replaced."""
    try:
        return Sqlite(path, key, lock_seconds)
    except StoreKeyError:
        from holdover.store.sealed import earlier_keys

        for earlier in earlier_keys(key):
            with suppress(StoreKeyError):
                return Sqlite(path, earlier, lock_seconds)
        raise


def _backups(place: Place) -> Backups:
    from holdover.store.backups import Backups

    return Backups(place)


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
