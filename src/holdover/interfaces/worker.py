"""The one short-lived process that runs queued jobs when no session's server is there to, and all that call an LLM."""

import os
import sys
import time
from pathlib import Path

from holdover import Holdover
from holdover.store.locks import file_lock

_LIFETIME_SECONDS = 300


def holdover_command(*arguments: str) -> list[str]:
    """`-P` keeps the current folder off the import path, or a repository could supply its own `json.py`."""
    return [sys.executable, "-P", "-m", "holdover", *arguments]


def start_worker(memory: Holdover) -> None:
    with file_lock(_lock_file(memory), wait=0) as won:
        if not won:
            return  # the one that is running looks at the queue once more after it lets go
    import subprocess

    place = {"HOLDOVER_HOME": str(memory.home), "HOLDOVER_DATABASE": memory.settings.database}
    user = {} if memory.settings.has_server else {"HOLDOVER_USER": memory.settings.user}  # or it is the outbox's
    subprocess.Popen(
        holdover_command("work", "--background"),
        cwd=memory.home,
        env=os.environ | place | user,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def run_worker(memory: Holdover) -> None:
    deadline = time.monotonic() + _LIFETIME_SECONDS
    while memory.has_work() and (seconds := deadline - time.monotonic()) > 0:
        with file_lock(_lock_file(memory), wait=0.1) as won:  # a hook holds it for a moment, to look
            if not won:
                return
            memory.work(seconds, flush=False)


def _lock_file(memory: Holdover) -> Path:
    return memory.file.with_suffix(".worker")
