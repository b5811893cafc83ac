"""The open stores, and all that is done to them off a request's path."""

import atexit
import threading
import time
from functools import partial

from holdover.facade import apps
from holdover.facade.people import People
from holdover.interfaces.anthropic.lanes import Lanes, Task

EXIT_SECONDS = 10.0
_ROUND_SECONDS = 30.0  # between looks at the queued jobs of the users whose stores are open
_JOB_SECONDS = 5.0  # for one user, before the next has a turn


class Background:
    def __init__(self, people: People) -> None:
        self.people = people
        self.calls = Lanes("recall", threads=16)
        self._captures = Lanes("capture", threads=2)
        self._jobs = Lanes("upkeep", threads=2)  # apart, as a language model may take minutes
        self._worked: set[str] = set()  # in this round
        self._closing = threading.Event()
        self._starting = threading.Lock()

    def call(self, user: str, task: Task) -> bool:
        """Nothing runs until the first call, so a server may fork its workers after making the middleware."""
        if self._starting.acquire(blocking=False):
            threading.Thread(target=self._keep_house, name="holdover rounds", daemon=True).start()
            atexit.register(self.close, EXIT_SECONDS)
        return self.calls.add(user, task)

    def capture(self, user: str) -> None:
        self._captures.add(user, partial(self._capture, user), unless_waiting=True)

    def flush(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        return all(lanes.wait(deadline - time.monotonic()) for lanes in (self.calls, self._captures))

    def close(self, seconds: float) -> None:
        """What is not done by then stays in the store, for the next process."""
        deadline = time.monotonic() + seconds
        atexit.unregister(self.close)
        self.flush(seconds)
        self._closing.set()
        self._jobs.wait(deadline - time.monotonic())
        for lanes in (self.calls, self._captures, self._jobs):
            lanes.close()
        self.people.close()

    def _capture(self, user: str) -> None:
        with self.people.open(user) as memory:
            apps.capture_waiting(memory)
        if user not in self._worked:
            self._queue_work(user)

    def _queue_work(self, user: str) -> None:
        self._worked.add(user)
        self._jobs.add(user, partial(self._work, user), unless_waiting=True)

    def _work(self, user: str) -> None:
        with self.people.open(user) as memory:
            if not (memory.settings.database or memory.file.exists()):
                self.people.drop(user)  # they have been erased, and any statement would make their file again
                return
            apps.drop_old_exchanges(memory)
            memory.queue_embedding()
            is_left = memory.work(_JOB_SECONDS, flush=False)
        if is_left and not self._closing.is_set():
            self._queue_work(user)

    def _keep_house(self) -> None:
        while not self._closing.wait(_ROUND_SECONDS):
            self._worked.clear()
            for user in self.people.users():
                self._queue_work(user)
