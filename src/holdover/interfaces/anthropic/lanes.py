"""Background threads on which each user's tasks run in order, and a user whose store is slow holds up only one."""

import threading
import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

from holdover.errors import ExcludedError, HoldoverError
from holdover.logs import log

_MOST_FOR_ONE, _MOST_USERS = 1_000, 10_000

Task = Callable[[], object]


class Lanes:
    """The threads are daemons that start on first use: `ThreadPoolExecutor` takes no work once the program exits."""

    def __init__(self, name: str, threads: int) -> None:
        self._name, self._most_threads = name, threads
        self._tasks: dict[str, deque[Task]] = {}  # the first of each is running, or next to
        self._started: dict[str, float] = {}
        self._ready: SimpleQueue[str | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        # Its lock is reentrant, as it must be: the garbage collector may end a dropped stream at any point.
        self._changed = threading.Condition()
        self._is_closed = False

    def add(self, user: str, task: Task, *, unless_waiting: bool = False) -> bool:
        """Returns whether it will run. `unless_waiting` is for tasks that are all alike."""
        with self._changed:
            tasks = self._tasks.get(user) or deque()
            if unless_waiting and len(tasks) > (user in self._started):
                return True
            if self._is_closed or len(tasks) >= _MOST_FOR_ONE or (not tasks and len(self._tasks) >= _MOST_USERS):
                log.warning("Memory is closed, or too far behind: a %s task was dropped.", self._name)
                return False
            tasks.append(task)
            if len(tasks) == 1:
                self._tasks[user] = tasks
                self._ready.put(user)
            if len(self._threads) < min(self._most_threads, len(self._tasks)):
                self._threads.append(
                    thread := threading.Thread(target=self._run, name=f"holdover {self._name}", daemon=True)
                )
                thread.start()
            return True

    def busy_for(self, user: str) -> float:
        """The seconds that the user's running task has taken so far."""
        now = time.monotonic()
        return now - self._started.get(user, now)

    def catch_up(self, user: str, seconds: float) -> bool:
        """Returns whether the tasks that the user had by now are done. A busy user may never have none."""
        done = threading.Event()
        return user not in self._tasks or (self.add(user, done.set) and done.wait(seconds))

    def wait(self, seconds: float) -> bool:
        """Returns whether every task is done."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._tasks, seconds)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            for _ in self._threads:
                self._ready.put(None)

    def _run(self) -> None:
        while (user := self._ready.get()) is not None:
            with self._changed:
                self._started[user], tasks = time.monotonic(), self._tasks[user]
            logged(tasks[0])
            with self._changed:
                del self._started[user]
                tasks.popleft()
                if tasks:
                    self._ready.put(user)
                else:
                    del self._tasks[user]
                    self._changed.notify_all()


def logged[Result](task: Callable[[], Result]) -> Result | None:
    """The edge: no failure of memory may reach the chat."""
    try:
        return task()
    except ExcludedError as error:
        log.debug("%s", error)
    except Exception as error:  # noqa: BLE001
        log.error(
            "Memory failed, and the chat goes on without it: %s", error, exc_info=not isinstance(error, HoldoverError)
        )
    return None
