"""On a server's client, the history table is a queue: a turn waits there until the server has it."""

import os

from holdover.memory import Turn
from holdover.store.turns import Turns

# A turn that was passed over counts as captured from the start, and has not changed since it was added.
_WAITING = "AND change > :delivered AND (captured = 0 OR change = position)"


class WaitingTurns(Turns):
    def first(self, limit: int) -> list[Turn]:
        """In the order that they were read."""
        return self._select(f"{_WAITING} ORDER BY change LIMIT :limit", limit=limit, delivered=self._delivered())

    def count(self) -> int:
        sql = f"SELECT count(*) FROM turns WHERE user_id = :user {_WAITING}"
        return int(self._value(sql, delivered=self._delivered()))

    def mark_delivered_up_to(self, key: str) -> None:
        """Only so that the search for waiting turns need not start from the first."""
        sql = "SELECT position FROM turns WHERE user_id = :user AND key = :key"
        self._set_counter("delivered", max(self._delivered(), self._value(sql, key=key) or 0))

    def drop_todos(self) -> None:
        self._rows("UPDATE sessions SET todos = :todos WHERE user_id = :user", todos="{}")

    def machine(self) -> int:
        """A random number that tells this store from the person's others."""
        if not (number := self._counter("machine")):
            with self._database.transaction():
                number = self._counter("machine") or int.from_bytes(os.urandom(7)) + 1
                self._set_counter("machine", number)
        return number

    def _delivered(self) -> int:
        return self._counter("delivered")
