"""One user's tables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from holdover.errors import StoreError
from holdover.store.audit import Audit
from holdover.store.backlog import Unjudged, Unread
from holdover.store.checkouts import Checkouts
from holdover.store.database import Clock, Table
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


class Store:
    def __init__(self, database: Sqlite, user: str, clock: Clock, interface: str) -> None:
        self.database = database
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

    def table[Kind: Table](self, kind: type[Kind]) -> Kind:
        """For the tables that hooks never use, and so need not import."""
        return kind(self.database, self.user, self.now)

    @cached_property
    def memory_index(self) -> Index:
        from holdover.store.index import Index

        return Index(self.memories, self.database.lock)

    @cached_property
    def turn_index(self) -> Index:
        from holdover.store.index import Index

        return Index(self.turns, self.database.lock)

    @contextmanager
    def writing(self, *, bookkeeping: bool = False) -> Iterator[None]:
        """One writer at a time, and all or nothing."""
        with self.database.lock:
            index = self.__dict__.get("memory_index")
            read_to = index and index.read_to
            try:
                with self.database.transaction(bookkeeping=bookkeeping):
                    yield
            except BaseException:
                if (index := self.__dict__.get("memory_index")) and index.read_to != read_to:
                    index.clear()  # it may have read rows that are now rolled back
                raise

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
