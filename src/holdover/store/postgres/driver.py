"""One user's view of a PostgreSQL database. It holds a connection only for a statement or a transaction."""

import hashlib
import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from holdover.errors import StoreError
from holdover.files import make_private_folder
from holdover.settings import Settings
from holdover.store.database import Shared, Stream
from holdover.store.keys import Key
from holdover.store.places import Place
from holdover.store.postgres import keyring, schema
from holdover.store.postgres.sealing import MasterKey, Seal
from holdover.store.postgres.server import Pooled, Server, server_at

_BOOKKEEPING_WAIT_SECONDS = 0.25
_TRIES = 3
_READS = re.compile(r"\s*(SELECT|WITH(?!.*\b(INSERT|UPDATE|DELETE)\b))", re.DOTALL)


class Postgres(Shared):
    def __init__(self, server: Server, local: Place, key: Key, master: MasterKey) -> None:
        self.path, self.key, self.place = local.file.with_suffix(".postgresql"), key, server.place
        self.lock = threading.RLock()
        self._server, self._local, self._user = server, local, local.settings.user
        self._master, self._seal = master, Seal(master, self._user)
        self._writer_lock = int.from_bytes(hashlib.blake2b(self._user.encode(), digest_size=7).digest())
        self._writing: Pooled | None = None
        self._is_closed = False

    @property
    def losses(self) -> int:
        return self._server.losses

    def rows(self, sql: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        run = partial(self._server.statements.run, seal=self._seal, sql=sql, values=values or {})
        if _READS.match(sql):
            return self.read(run)
        with self.transaction():
            return self.read(run)

    def claim(self, sql: str, values: Mapping[str, Any]) -> list[Any]:
        # Repeating it is safe: a lease that nobody heard of runs out.
        return self.read(partial(self._server.statements.run, seal=self._seal, sql=sql, values=values))

    def read[Result](self, run: Callable[[Pooled], Result]) -> Result:
        """In the open transaction, if there is one."""
        with self.lock, self._server.explained(), ExitStack() as held:
            return run(self._writing) if self._writing else self._on_a_live_connection(held, run)

    def has_table(self, name: str) -> bool:
        return self.read(lambda connection: schema.has_table(connection, name))

    @contextmanager
    def transaction(self, *, bookkeeping: bool = False) -> Iterator[None]:
        """A write that is on disk when it returns. Bookkeeping waits for neither the disk nor a long writer.

        A user has one writer at a time, on whatever server, so their changes commit in the order of their numbers.
        """
        with self.lock, self._server.explained(), ExitStack() as held:
            if self._writing:
                yield
                return
            try:
                self._writing = self._on_a_live_connection(held, lambda each: self._begin(each, bookkeeping))
                yield
                self._commit(self._writing)
            finally:
                self._writing = None

    @contextmanager
    def snapshot(self) -> Iterator[Stream]:
        """Gives a function that streams a query's rows. All see one moment, and no writer waits for them."""

        def begin(connection: Pooled) -> Pooled:
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT 1", prepare=False)
            return connection

        def stream(sql: str, values: Mapping[str, Any]) -> Iterator[Any]:
            with self._server.explained():
                yield from self._server.statements.stream(connection, self._seal, sql, values)

        with ExitStack() as held:
            with self._server.explained():
                connection = self._on_a_live_connection(held, begin)
            yield stream

    def beside(self, user: str, *, create: bool) -> Postgres:
        """Another user's rows. There is nothing to create."""
        return Postgres(self._server, self._local.of(user), self.key, self._master)

    def survey(self, sql: str, values: Mapping[str, Any]) -> list[str]:
        def run(connection: Pooled) -> list[str]:
            with connection.transaction(force_rollback=True):
                connection.execute("SET LOCAL holdover.survey = on", prepare=False)
                return [user for (user,) in self._server.statements.run(connection, self._seal, sql, values)]

        return self.read(run)

    def mask(self, purpose: str, size: int) -> bytes:
        return hashlib.shake_256(self._master.derive(f"mask of {purpose}\n{self._user}")).digest(size)

    def size(self) -> int:
        tables = f"FROM pg_class WHERE relnamespace = to_regnamespace('{schema.SCHEMA}') AND relkind = 'r'"
        return int(self.rows(f"SELECT sum(pg_total_relation_size(oid)) {tables}")[0][0])

    def rekey(self, key: Key) -> None:
        with self.lock:
            self._server.close()
            with self._server.as_owner() as connection:
                self._master = keyring.rekey(connection, self._master, key, self.place)
            self.key, self._seal = key, Seal(self._master, self._user)

    def scrub(self) -> None:
        """Deleted rows stay, sealed, until PostgreSQL vacuums them and recycles its log. A client cannot hurry that."""

    def close(self) -> None:
        with self.lock:
            self._is_closed = True

    def _on_a_live_connection[Result](self, held: ExitStack, run: Callable[[Pooled], Result]) -> Result:
        """A connection that died in the pool is found out only by use. So `run` must be safe to repeat."""
        if self._is_closed:
            raise StoreError("The store has been closed.")
        for _ in range(_TRIES - 1):
            losses = self.losses
            try:
                return self._on_a_connection(held, run)
            except psycopg.Error:
                if self.losses == losses:
                    raise
        return self._on_a_connection(held, run)

    def _on_a_connection[Result](self, held: ExitStack, run: Callable[[Pooled], Result]) -> Result:
        """Unless `run` fails, the connection is `held` on to."""
        with ExitStack() as borrowed:
            connection = borrowed.enter_context(self._server.connection(self._user, self._local.settings.lock_seconds))
            if connection.proof != self._master.proof:
                self._server.forget_keys()
                raise keyring.wrong_key(self.key, self.place)
            borrowed.callback(_roll_back, connection)
            result = run(connection)
            held.push(borrowed.pop_all())
            return result

    def _begin(self, connection: Pooled, bookkeeping: bool) -> Pooled:
        seconds = min(self._local.settings.lock_seconds, _BOOKKEEPING_WAIT_SECONDS if bookkeeping else math.inf)
        steps = ["BEGIN", f"SET LOCAL lock_timeout = {max(1, int(seconds * 1000))}"]  # 0 would wait for ever
        steps += ["SET LOCAL synchronous_commit = off"] * bookkeeping
        connection.execute(
            "; ".join([*steps, f"SELECT pg_advisory_xact_lock({self._writer_lock})"]).encode(), prepare=False
        )
        return connection

    def _commit(self, connection: Pooled) -> None:
        if connection.pgconn.transaction_status != TransactionStatus.INTRANS:  # COMMIT would roll back, and not say so
            raise StoreError(f"A write to {self.place} failed midway. Nothing was changed.")
        try:
            connection.commit()
        except psycopg.Error:
            if connection.broken:
                raise StoreError(f"The connection to {self.place} was lost. The write may have been saved.") from None
            raise


def open_postgres(home: Path, settings: Settings, secret: str | None) -> Postgres:
    with suppress(OSError):  # the library needs none, and a container may have nowhere to write
        make_private_folder(home)
    server = server_at(settings.database, settings.database_connections)
    local = Place(home, settings, secret)
    return Postgres(server, local, *server.unlock(local))


def _roll_back(connection: Pooled) -> None:
    if connection.pgconn.transaction_status != TransactionStatus.IDLE:
        with suppress(psycopg.Error):  # the connection is lost, and the transaction with it
            connection.rollback()
