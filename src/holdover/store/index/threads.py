"""Which turn follows which."""

import numpy as np
from numpy.typing import NDArray

from holdover.store.index.arrays import Slots, make_room

NOWHERE = -1
_LINKED_ONE_BY_ONE = 1_000


class Threads:
    def __init__(self) -> None:
        self.sessions = np.zeros(0, np.int32)
        self._positions = np.zeros(0, np.int64)
        self._links = np.zeros((0, 2), np.int32)  # to the turn before, and to the one after
        self._lasts: dict[int, int] = {}  # of each session
        self._size = self._linked = 0

    def extend(self, sessions: NDArray[np.int32], positions: NDArray[np.int64]) -> None:
        start, self._size = self._size, self._size + len(sessions)
        make_room(self._size, self.sessions, self._positions, self._links)
        self.sessions[start : self._size], self._positions[start : self._size] = sessions, positions

    def cut_out(self, slot: int) -> None:
        self.sessions[slot], self._linked = NOWHERE, 0

    def around(self, slots: Slots, before: int, after: int) -> Slots:
        """A line for each distance, from the earliest turn to the latest, with `slots` in line `before`."""
        self.link()
        lines = np.empty((before + 1 + after, len(slots)), np.intp)
        lines[before] = slots
        steps = [(line, line + 1, 0) for line in reversed(range(before))]
        for line, start, side in steps + [(line + 1, line, 1) for line in range(before, before + after)]:
            lines[line] = np.where(lines[start] == NOWHERE, NOWHERE, self._links[lines[start], side])
        return lines

    def link(self) -> None:
        new = range(self._linked, self._size)
        if new and not (self._linked and len(new) <= _LINKED_ONE_BY_ONE and all(map(self._append, new))):
            self._link_all()
        self._linked = self._size

    def _append(self, slot: int) -> bool:
        """Whether it could be: only a session's latest turn can."""
        last = self._lasts.get(session := int(self.sessions[slot]), NOWHERE)
        if last != NOWHERE:
            if self._positions[last] > self._positions[slot]:
                return False
            self._links[last, 1] = slot
        self._links[slot], self._lasts[session] = (last, NOWHERE), slot
        return True

    def _link_all(self) -> None:
        order = np.lexsort((self._positions[: self._size], self.sessions[: self._size]))
        sessions = self.sessions[order]
        follows = (sessions[1:] == sessions[:-1]) & (sessions[1:] != NOWHERE)
        self._links[:] = NOWHERE
        self._links[order[1:][follows], 0] = order[:-1][follows]
        self._links[order[:-1][follows], 1] = order[1:][follows]
        are_last = np.append(~follows, True)
        self._lasts = dict(zip(sessions[are_last].tolist(), order[are_last].tolist(), strict=True))
