"""One user's tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from holdover.errors import StoreError
from holdover.store.audit import Audit
from holdover.store.backlog import Unjudged, Unread
from holdover.store.checkouts import Checkouts
from holdover.store.database import Clock, Driver, Shared, Table
from holdover.store.jobs import Jobs
from holdover.store.memories import Memories
from holdover.store.reviews import Reviews
from holdover.store.sessions import Sessions
from holdover.store.spend import Spend
from holdover.store.sqlite import Sqlite
from holdover.store.tags import Tags
from holdover.store.turns import Turns

if TYPE_CHECKING:
    from holdover.store.index import Index
    from holdover.store.neighbours import Graph


class Store:
    def __init__(self, database: Driver, user: str, clock: Clock, interface: str, hnsw_rows: int = 0) -> None:
        self.database, self._hnsw_rows = database, hnsw_rows
        # One of these is the same driver, for what only its kind has. The other is none.
        self.sqlite = database if isinstance(database, Sqlite) else None
        self.postgres = database if isinstance(database, Shared) else None
        self.location = self.postgres.place if self.postgres else str(database.path)
        self.user, self.now, self.interface = user, clock, interface
        self.memories = Memories(database, user, clock)
        self.turns = Turns(database, user, clock)
        self.sessions = Sessions(database, user, clock)
        self.checkouts = Checkouts(database, user, clock)
        self.reviews = Reviews(database, user, clock)
        self.jobs = Jobs(database, user, clock)
        self.unread = Unread(database, user, clock)
        self.unjudged = Unjudged(database, user, clock)
        self.spend = Spend(database, user, clock)
        self.tags = Tags(database, user, clock)
        self.audit = Audit(database, user, clock, interface)
        self.after_edit: Callable[[], None] = lambda: None  # run once a change to a memory is committed
        self._others: dict[str, Store] = {}
        self._depth = 0

    def beside(self, user: str, *, create: bool = False) -> Store | None:
        """Another user's store in the same place, such as a team's. It stays open until this one is closed."""
        with self.database.lock:
            if user not in self._others and (database := self.database.beside(user, create=create)):
                self._others[user] = Store(database, user, self.now, self.interface)
            return self._others.get(user)

    def size(self) -> int:
        """In bytes. On PostgreSQL it is that of all users."""
        return self.postgres.size() if self.postgres else self.database.path.stat().st_size

    def close(self) -> None:
        for store in (*self._others.values(), self):
            store.database.close()

    def table[Kind: Table](self, kind: type[Kind]) -> Kind:
        """For the tables that hooks never use, and so need not import."""
        return kind(self.database, self.user, self.now)

    @cached_property
    def memory_index(self) -> Index:
        from holdover.store.index import Index

        return Index(self.memories, self.database.lock, self._graph("memories"))

    @cached_property
    def turn_index(self) -> Index:
        from holdover.store.index import Index

        return Index(self.turns, self.database.lock, self._graph("turns"))

    def graphs_behind(self) -> list[Graph]:
        """Those that `extend` has work to do on."""
        return [graph for graph in map(self._graph, ("memories", "turns")) if graph and graph.is_behind()]

    def _graph(self, source: str) -> Graph | None:
        if not self.postgres or not self._hnsw_rows:
            return None
        from holdover.store.neighbours import Graph

        return Graph(self.database, self.user, self.now, source, self._hnsw_rows, self.postgres.mask)

    @contextmanager
    def writing(self, *, bookkeeping: bool = False) -> Iterator[None]:
        """One writer at a time, and all or nothing."""
        with self.database.lock:
            index = self.__dict__.get("memory_index")
            read_to = index and index.read_to
            self._depth += 1
            try:
                with self.database.transaction(bookkeeping=bookkeeping):
                    yield
            except BaseException:
                if (index := self.__dict__.get("memory_index")) and index.read_to != read_to:
                    index.clear()  # it may have read rows that are now rolled back
                raise
            finally:
                self._depth -= 1
            if self.memories.was_edited and not self._depth:
                self.memories.was_edited = False
                self.after_edit()

    @contextmanager
    def if_writable(self) -> Iterator[None]:
        """For what is written in the course of a read, which must answer even if the store is locked or full."""
        try:
            yield
        except StoreError as error:
            from holdover.logs import log

            log.warning("A read went unrecorded. %s", error)

    def record_read(self, action: str, memory_ids: Iterable[str] = ()) -> None:
        with self.if_writable(), self.writing(bookkeeping=True):
            self.audit.record(action, memory_ids)
