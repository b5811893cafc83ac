"""Times `tidy` at two sizes, and what a hook and a recall take in another process meanwhile.

python benchmarks/tidying.py [SMALL LARGE]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from statistics import median, quantiles

from corpus import fill, prompts

from holdover import Holdover

_HOLDOVER = [sys.executable, "-P", "-m", "holdover"]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(size: int, folder: str) -> float:
    os.environ.update(HOLDOVER_HOME=folder, HOLDOVER_CONFIG_DIR=folder, HOLDOVER_UPKEEP="off", HOLDOVER_BACKUP_DAYS="0")
    asked, event = cycle(prompts(5_000)), {"hook_event_name": "SessionStart", "session_id": "s", "cwd": folder}
    with Holdover(project=folder) as memory:
        fill(memory, size)
        memory.warm_up()
        calls = {
            "recall": lambda: memory.recall(next(asked)),
            "remember": lambda: memory.remember(f"Shelf {time.time_ns()} holds spare parts."),
            "start hook": lambda: subprocess.run(
                [*_HOLDOVER, "hook"], input=json.dumps(event), text=True, capture_output=True, check=True
            ),
        }
        quiet = {name: [seconds(call) for _ in range(20)] for name, call in calls.items()}
        busy: dict[str, list[float]] = {name: [] for name in calls}
        start = time.perf_counter()
        with tempfile.TemporaryFile() as report:
            run = subprocess.Popen([*_HOLDOVER, "tidy", "--json"], stdout=report)
            while run.poll() is None:
                for name, call in calls.items():
                    busy[name].append(seconds(call))
                time.sleep(0.1)
            first = time.perf_counter() - start
            report.seek(0)
            counts = json.load(report)["counts"]
        print(f"{size:,}: first run {first:.1f} s {counts}; the next {seconds(memory.tidy):.1f} s")
    for name, times in busy.items():
        ratio, p95 = median(times) / median(quiet[name]), quantiles(times, n=20, method="inclusive")[-1]
        print(f"  {name} meanwhile: {ratio:.2f}x as long; p95 {p95 * 1e3:.0f} ms, worst {max(times) * 1e3:.0f} ms")
    return first


if __name__ == "__main__":
    times = []
    for size in map(int, sys.argv[1:] or (10_000, 100_000)):
        with tempfile.TemporaryDirectory() as scratch:
            times.append(measure(size, scratch))
    print(f"The larger takes {times[-1] / times[0]:.1f}x as long.")
