"""Runs users' queued jobs and daily upkeep, off the path of any request."""

import threading
import time
from collections.abc import Callable, Collection

from holdover.facade.people import People
from holdover.facade.tokens import TOKENS, Tokens
from holdover.interfaces.http.errors import refusal
from holdover.interfaces.http.metrics import Metrics

PAUSE_SECONDS = 1.0
_OPEN_ROUND_SECONDS, _FULL_ROUND_SECONDS = 60, 3_600
_TURN_SECONDS = 2  # for one user, before the next has a turn
_LAST_JOB_SECONDS = 10  # one that is cut off is only leased, and runs again


class Housekeeper:
    """It looks in on a user after each request, on open stores every minute, and on all token holders every hour."""

    def __init__(self, people: People, visitors: People, tokens: Tokens, metrics: Metrics, *, llm: bool) -> None:
        """Stores that no request has opened are opened through `visitors`, so that a round evicts no one."""
        self._people, self._visitors, self._tokens, self._metrics, self._llm = people, visitors, tokens, metrics, llm
        self._waiting: dict[str, None] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_house, name="holdover-housekeeper", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_LAST_JOB_SECONDS)

    def look_in_on(self, user: str) -> None:
        self._waiting[user] = None

    def _keep_house(self) -> None:
        rounds = {self._holders: _FULL_ROUND_SECONDS, self._active: _OPEN_ROUND_SECONDS}
        due = dict.fromkeys(rounds, 0.0)
        while not self._stopping.wait(PAUSE_SECONDS):
            for users, seconds in rounds.items():
                if due[users] <= time.monotonic():
                    due[users] = time.monotonic() + seconds
                    self._waiting.update(dict.fromkeys(self._safely(users) or ()))
            if self._waiting:
                self._safely(self._serve_those_waiting)

    def _serve_those_waiting(self) -> None:
        waiting, holders = list(self._waiting), self._holders()
        for user in waiting:
            del self._waiting[user]
            # One who has no token may have been erased, and opening their store would make it anew.
            if user in holders and not self._stopping.is_set() and self._safely(self._work_for, user):
                self.look_in_on(user)

    def _holders(self) -> Collection[str]:
        return {token.user for token in self._tokens.all()}

    def _active(self) -> Collection[str]:
        """Also those whose jobs another server queued, and did not live to run."""
        with self._people.open(TOKENS) as any_store:
            return [*self._people.users(), *any_store.users_with_work()]

    def _work_for(self, user: str) -> bool:
        """Returns whether more is due."""
        with (self._people if user in self._people.users() else self._visitors).open(user) as memory:
            memory.queue_embedding()
            return memory.work(_TURN_SECONDS, flush=False, llm=self._llm)

    def _safely[Result](self, task: Callable[..., Result], *arguments: str) -> Result | None:
        try:
            return task(*arguments)
        except Exception as error:  # noqa: BLE001 - the edge: one broken store must not stop the work of the others
            refusal(error)
            self._metrics.work_failures.inc()
            return None
