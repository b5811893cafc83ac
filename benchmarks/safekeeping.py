"""Times backing up, restoring, erasing, rotating and `doctor`, each against copying and syncing the store's file.

It then kills rotations and migrations at random moments, and checks that every row is still there.

    python benchmarks/safekeeping.py [ROWS ...]
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import corpus

from holdover import Holdover, Rescue

corpus._MOST_EMBEDDED = 50  # only the size of the vectors matters here
_BACKUPS, _KILLS = 5, 8
_ROTATE = "import holdover.upkeep.rotation; from holdover import Rescue; print(flush=True); Rescue().rotate_key()"
_MIGRATE = (
    "from holdover import Holdover; from holdover.store import migrations; print(flush=True); "
    "migrations.MIGRATIONS.append('UPDATE memories SET change = change + 1; UPDATE turns SET change = change + 1'); "
    "Holdover()"
)


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds of CPU, and the longest that another connection's write had to wait meanwhile."""
    done, waits = threading.Event(), [0.0]

    def write() -> None:
        with Holdover(model="none") as other:
            while not done.wait(0.05):
                start = time.perf_counter()
                with other._store.writing():
                    waits.append(time.perf_counter() - start)

    (writer := threading.Thread(target=write)).start()
    start = time.thread_time()
    action()
    spent = time.thread_time() - start
    done.set()
    writer.join()
    return spent, max(waits)


def copy_file(source: Path) -> None:
    """Not the store itself: opening that would drop this process's locks."""
    with tempfile.TemporaryFile() as copy, source.open("rb") as original:
        shutil.copyfileobj(original, copy)
        os.fsync(copy.fileno())


def measure(mem: Holdover) -> None:
    backup = mem.back_up()
    floor, doomed = timed(lambda: copy_file(Path(backup.file)))[0], mem.memories(limit=1)[0]
    print(f"  {backup.size / 1e6:.0f} MB; copying it takes {floor:.3f} s of CPU")
    for _ in range(_BACKUPS - 3):
        mem.back_up()
    steps = {
        "back up": mem.back_up,
        "restore": mem.restore_backup,
        "doctor": mem.doctor,
        f"erase a memory, {_BACKUPS} backups": lambda: mem.erase(doomed.id),
        f"rotate, {_BACKUPS} backups": mem.rotate_key,
        f"erase a project, {_BACKUPS} backups": lambda: mem.erase_project("side"),
    }
    for name, step in steps.items():
        spent, wait = timed(step)
        print(f"  {name:<28} {spent:6.2f} s  {spent / floor:6.0f}x  a writer waited {wait:.2f} s")


def survives(code: str, rng: random.Random, seconds: float) -> bool:
    """A run that gets through is undone by restoring, which must work too."""
    before = contents()
    for _ in range(_KILLS):
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout and process.stdout.readline()
            time.sleep(rng.uniform(0, seconds))
            process.kill()
        if any("newer Holdover" in finding.problem for finding in Rescue(embedding=False).doctor()):
            Path(Rescue().restore_backup().saved.file).unlink()
        if contents() != before:
            return False
    return True


def contents() -> list[object]:
    with Holdover(model="none") as mem:
        mem._store.sqlite.verify()
        return mem._store.database.rows("SELECT id, content FROM memories UNION SELECT key, content FROM turns")


def main() -> None:
    os.environ.setdefault("HF_HOME", str(Path("~/.cache/huggingface").expanduser()))
    for rows in map(int, sys.argv[1:] or ["2500", "25000"]):
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"HOLDOVER_HOME": f"{folder}/store", "HOLDOVER_CONFIG_DIR": f"{folder}/config"}
            for name in ("HOLDOVER_KEY", "HOLDOVER_KEY_COMMAND", "HOLDOVER_DATABASE"):
                os.environ.pop(name, None)
            print(f"{rows:,} memories and as many turns, and a project of a tenth as many memories")
            with Holdover(project="shop", upkeep=False) as mem:
                corpus.fill(mem, rows)
                corpus.fill_history(mem, rows)
                corpus.fill(mem.in_project("side"), rows // 10)
                measure(mem)
            for name, code in (("rotations", _ROTATE), ("migrations", _MIGRATE)):
                print(f"  the same rows after {_KILLS} killed {name}: {survives(code, random.Random(1), rows / 8_000)}")


if __name__ == "__main__":
    main()
