"""For tests of backups, keys and erasure: looking inside every file, damaging one, and dying at a chosen moment."""

import itertools
import json
import os
import signal
import sys
import warnings
from contextlib import closing

import apsw
from typer.testing import CliRunner

from holdover import Holdover
from holdover.interfaces.cli import app

PAGE = 4096


def opened(**options):
    return Holdover(**{"project": "shop", "embedding": False} | options)


def command(*arguments, code=0):
    """In this process. An error of Holdover's is raised."""
    result = CliRunner().invoke(app, arguments, catch_exceptions=False, env={"HOLDOVER_EMBEDDING": "false"})
    assert result.exit_code == code, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def databases(machine):
    return sorted(file for ending in ("db", "sealed") for file in machine.store.rglob(f"*.{ending}"))


def pages(file, secret):
    """All of them decrypted, in use or free."""
    with closing(apsw.Connection(str(file))) as connection:
        connection.pragma("key", f"raw:{secret}")
        connection.execute("SELECT * FROM sqlite_schema").fetchall()
        return connection.serialize("main")


def secret_of(machine):
    return (machine.config / "key").read_text().strip()


def everything(machine):
    """The pages of every store and backup, and the log. Nothing else may be there that could hold text."""
    held = {*databases(machine), *machine.store.glob("*.log*")}
    others = [file for file in machine.store.rglob("*") if file.is_file() and file not in held]
    assert [file.name for file in others if file.stat().st_size and not file.name.endswith(("-shm", "-wal"))] == []
    return b"".join(file.read_bytes() if ".log" in file.name else pages(file, secret_of(machine)) for file in held)


def damage(file, page):
    with open(file, "r+b") as raw:
        raw.seek(page * PAGE + 100)
        raw.write(b"damage" * 20)


def killed_at_each_step(action, is_step):
    """Runs it in a copy of this process, killed at its first step, then its second, and so on until one gets through.

    Yields after each kill. `is_step` is asked about the name of each Python function that returns, with its arguments.
    """
    for fatal in itertools.count():
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the model's threads are idle
            child = os.fork()
        if not child:
            _run_until(action, is_step, fatal)
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            assert (code, fatal > 0) == (0, True)
            return
        yield fatal


def _run_until(action, is_step, fatal):
    steps = itertools.count()

    def watch(frame, event, _):
        if event == "return" and is_step(frame.f_code.co_name, frame.f_locals) and next(steps) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.setprofile(watch)
        action()
        os._exit(0)
    finally:
        os._exit(1)


def changes_a_file(name, values):
    is_statement = name == "_run" and values.get("sql", "").startswith(("VACUUM", "PRAGMA wal_checkpoint"))
    return is_statement or name in ("put_in_place", "rekey", "overwrite_with", "move", "rmtree")
