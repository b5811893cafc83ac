"""One database as this process knows it: a pool of connections, which every user's store shares."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors, sql
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from holdover.errors import SettingsError, StoreError
from holdover.logs import log
from holdover.settings import without_password
from holdover.store.keys import Key, find_key
from holdover.store.places import Place
from holdover.store.postgres import hnsw, keyring, schema
from holdover.store.postgres.sealing import MasterKey
from holdover.store.postgres.statements import Statements

_POOL = "holdover"
_CONNECT_SECONDS, _LEAST_SET_UP_SECONDS, _LEAST_WAIT_SECONDS = 5, 2, 0.5
# A lost peer is noticed within half a minute: by us, and by the database, which then frees that user's lock.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": _CONNECT_SECONDS,
    "application_name": "holdover",
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_REQUIRED: dict[str, Any] = {"autocommit": True, "client_encoding": "UTF8", "cursor_factory": psycopg.RawCursor}
_SESSION = (
    f"SET search_path = {schema.SCHEMA}; SET default_transaction_isolation = 'read committed'; SET jit = off; "
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)
# Every statement is written for an index. Users differ too much in size for one plan to suit them all.
_PLANNING = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET plan_cache_mode = force_custom_plan"


class Pooled(psycopg.Connection[Any]):
    user: str | None = None  # whose rows it sees
    proof: bytes | None = None  # of the key that the database had when this joined the pool


class Server:
    def __init__(self, url: str, connections: int) -> None:
        self.place, self.statements = without_password(url), Statements()
        self.losses = 0  # of connections. After one, the database may have gone back a little in time.
        self._options: dict[str, Any] = _DEFAULTS | _parsed(url) | _REQUIRED
        self._connections, self._lock = connections, threading.Lock()
        self._pool: ConnectionPool[Pooled] | None = None
        self._is_down = False
        self._keys: dict[str, MasterKey] = {}
        self._commands: dict[str, Key | None] = {}

    def unlock(self, place: Place) -> tuple[Key, MasterKey]:
        """Only the first opening with a key goes to the database, or runs the key's command."""
        with self._lock:
            settings = place.settings
            key = place.key() if place.secret else self._commands.get(settings.key_command) or find_key(settings)
            if not key or not (master := self._keys.get(key.secret)):
                with self.as_owner() as connection:
                    schema.set_up(connection, max(settings.lock_seconds, _LEAST_SET_UP_SECONDS))
                    if not keyring.has_key(connection):
                        keyring.set_first_key(connection, key := key or place.key())
                    if not (key := key or find_key(settings)):  # another process may have made one since
                        raise keyring.missing_key(self.place)
                    self._keys[key.secret] = master = keyring.unlock(connection, key, self.place)
            if key.source == "key_command":
                self._commands[settings.key_command] = key
            return key, master

    @contextmanager
    def as_owner(self) -> Iterator[Pooled]:
        """A connection of its own, with the rights of the URL's role."""
        with self.explained(), Pooled.connect(**self._options) as connection:
            connection.execute(_SESSION)
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise self._explain(error) from None

    @contextmanager
    def connection(self, user: str, seconds: float) -> Iterator[Pooled]:
        """One that sees only this user's rows."""
        pool = self._pool or self._open_pool()
        connection = self._borrow(pool, max(seconds, _LEAST_WAIT_SECONDS))
        try:
            if connection.proof is None:
                _prepare(connection)
            if connection.user != user:
                connection.user = None
                connection.execute("SELECT set_config('holdover.user', $1, false)", [user])
                connection.user = user
            yield connection
        finally:
            is_lost = connection.broken
            self.losses += is_lost
            pool.putconn(connection)
            if is_lost:
                log.warning("A connection to %s was lost.", self.place)
                pool.check()  # the others have probably gone with it

    def forget_keys(self) -> None:
        self._keys.clear()
        self._commands.clear()

    def close(self) -> None:
        """The next use connects again."""
        with self._lock:
            pool, self._pool = self._pool, None
            self.losses += 1
            self.forget_keys()
        if pool:
            pool.close(timeout=1)

    def _explain(self, error: psycopg.Error) -> StoreError:
        """Its detail is left out, as that can quote a row."""
        cause = error.diag.message_primary or " ".join(str(error).split("\n")[0].split())
        match error:
            case errors.LockNotAvailable():
                return StoreError(f"The store in {self.place} is locked by another program.")
            case errors.DiskFull():
                return StoreError(f"The disk that holds {self.place} is full.")
            case errors.ReadOnlySqlTransaction():
                return StoreError(f"{self.place} is read-only.")
            case errors.InsufficientPrivilege():
                return StoreError(f"The URL's role lacks a right in {self.place}: {cause}. Open it as its owner.")
        return StoreError(f"Cannot use {self.place}: {cause.rstrip('.')}.")

    def _open_pool(self) -> ConnectionPool[Pooled]:
        with self._lock:
            # Left alone, the pool would wait ever longer between tries, and so be late when the database returns.
            self._pool = self._pool or ConnectionPool(
                connection_class=Pooled,
                kwargs=self._options,
                name=_POOL,
                min_size=1,
                max_size=self._connections,
                reconnect_timeout=0.5,
                open=True,
            )
            return self._pool

    def _borrow(self, pool: ConnectionPool[Pooled], seconds: float) -> Pooled:
        """Waits out a restart. Once the database has been down for longer than that, calls fail without waiting."""
        deadline = time.monotonic() + (0 if self._is_down else seconds)
        while time.monotonic() < deadline:
            with suppress(PoolTimeout):
                return pool.getconn(timeout=0.5)  # each asking makes the pool try to connect again
        self._is_down = True
        with self.as_owner():  # which names the cause, if the database is at fault
            self._is_down = False
        for _ in range(_CONNECT_SECONDS):
            with suppress(PoolTimeout):
                return pool.getconn(timeout=1)
        raise StoreError(f"Every connection to {self.place} is busy.")


_servers: dict[str, Server] = {}


def server_at(url: str, connections: int) -> Server:
    return _servers.get(url) or _servers.setdefault(url, Server(url, connections))


@atexit.register
def close_all() -> None:
    for server in list(_servers.values()):
        server.close()


def _leave_to_parent() -> None:
    """After a fork, a child that used its parent's connections would get answers meant for another user."""
    for server in _servers.values():
        _inherited.append(server._pool)
        server._pool, server._lock = None, threading.Lock()


_inherited: list[object] = []  # kept, as freeing them would wait for threads that the child does not have
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)


def _is_about_another_pool(record: logging.LogRecord) -> bool:
    """In an outage ours would warn of every try, many times a second. The calls that fail name the cause."""
    return record.levelno > logging.WARNING or not any(
        it == _POOL or isinstance(it, Pooled) for it in record.args or ()
    )


logging.getLogger("psycopg.pool").addFilter(_is_about_another_pool)


def _parsed(url: str) -> dict[str, Any]:
    """What libpq says of a bad URL quotes it, and a stray `@` or `/` makes part of a password into a host."""
    try:
        options = conninfo_to_dict(url)
    except psycopg.Error, UnicodeError:
        options = None
    if options is None or any("@" in str(options.get(name, "")) for name in ("host", "port", "dbname")):
        raise SettingsError(
            "The database URL is not valid. Its form is postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "and a password's special characters are percent-encoded, such as %40 for @ and %2F for /."
        )
    return options


def _prepare(connection: Pooled) -> None:
    connection.prepare_threshold, connection.prepared_max = 1, 300
    connection.execute(f"{_SESSION}; {_PLANNING}; {hnsw.SESSION}".encode())
    schema.find_extension(connection)
    if connection.execute("SHOW synchronous_commit").fetchall() == [("off",)]:  # a stricter choice is left alone
        connection.execute("SET synchronous_commit = on")
    if schema.bypasses_security(connection):
        connection.execute(sql.SQL("SET ROLE {}").format(sql.Identifier(schema.ROLE)))
        if schema.bypasses_security(connection):
            raise StoreError(f"The role {schema.ROLE} bypasses row-level security. Give it NOSUPERUSER NOBYPASSRLS.")
    connection.execute(f"SELECT pg_advisory_lock_shared({keyring.KEY_LOCK})")
    connection.proof = b"".join(proof for (proof,) in connection.execute("SELECT proof FROM keyring"))
