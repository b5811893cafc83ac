"""Many users' memories in one store, kept open between the calls of a server or an app."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

from holdover.errors import InputError, StoreError
from holdover.facade import Holdover
from holdover.upkeep.projects import ProjectGiven

MOST_USERS = 64  # each holds three files open on SQLite, and macOS gives a process 256
MOST_ROWS = 500_000  # in their indexes, at about 1 kB a row


class _Seat:
    def __init__(self) -> None:
        self.memory: Holdover | None = None
        self.opening = threading.Lock()
        self.callers = 0
        self.rows = 0


class People:
    """Threads may share it. `options` are those of `Holdover`.

    Past `most_users`, or `most_rows` in their indexes, the least recently used are closed. One that is in use never
    is, nor the latest, however large.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        most_users: int = MOST_USERS,
        most_rows: int = MOST_ROWS,
        **options: Any,
    ) -> None:
        self._open = partial(Holdover, store, **options)
        self._most_users, self._most_rows = most_users, most_rows
        self._seats: OrderedDict[str, _Seat] = OrderedDict()
        self._lock = threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def open(self, user: str, project: ProjectGiven = None) -> Iterator[Holdover]:
        """That user's memory, until the block ends. The caller must neither close it nor keep it."""
        seat = self._take(user)
        try:
            with seat.opening:  # not under the shared lock: a slow store must hold up only its own user
                memory = seat.memory = seat.memory or self._open(user=user)
            yield memory if project is None else memory.in_project(project)
        finally:
            self._leave(user, seat)

    def users(self) -> list[str]:
        """Those whose memory is open, least recently used first."""
        with self._lock:
            return [user for user, seat in self._seats.items() if seat.memory]

    def drop(self, user: str) -> None:
        """Make the next call open the user's store afresh, as it must once that is erased or replaced."""
        with self._lock:
            seat = self._seats.pop(user, None)
            idle = [seat] if seat and not seat.callers else []
        _close(idle)

    def close(self) -> None:
        """Those in use are closed as their blocks end."""
        with self._lock:
            self._is_closed = True
            users = list(self._seats)
        for user in users:
            self.drop(user)

    def _take(self, user: str) -> _Seat:
        if not isinstance(user, str):  # `Holdover` would take None for the default user
            raise InputError(f"A user's name must be text, not {type(user).__name__}.")
        with self._lock:
            if self._is_closed:
                raise StoreError("The store has been closed.")
            seat = self._seats.setdefault(user, _Seat())
            self._seats.move_to_end(user)
            seat.callers += 1
            return seat

    def _leave(self, user: str, seat: _Seat) -> None:
        with self._lock:
            seat.callers -= 1
            seat.rows = _indexed_rows(seat.memory) if seat.memory else 0
            if not seat.callers and not seat.memory and self._seats.get(user) is seat:
                del self._seats[user]  # it failed to open
            is_dropped = not seat.callers and self._seats.get(user) is not seat
            leaving = [seat] * is_dropped + self._surplus()
        _close(leaving)

    def _surplus(self) -> list[_Seat]:
        rows, surplus = sum(seat.rows for seat in self._seats.values()), []
        for user, seat in list(self._seats.items())[:-1]:
            if len(self._seats) <= self._most_users and rows <= self._most_rows:
                break
            if not seat.callers:
                rows -= seat.rows
                surplus.append(self._seats.pop(user))
        return surplus


def _indexed_rows(memory: Holdover) -> int:
    """An index is made on first use, and must not be made just to be measured."""
    made = vars(memory._store)
    return sum(len(made[name].keys) for name in ("memory_index", "turn_index") if name in made)


def _close(seats: list[_Seat]) -> None:
    for seat in seats:
        if seat.memory:
            seat.memory.close()
