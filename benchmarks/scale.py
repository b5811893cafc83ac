"""Times recall as a store grows, each figure beside a floor from the same run.

python benchmarks/scale.py [ITEMS ...] [--stores FOLDER]

`--stores` keeps the filled stores, which is most of the time of a run.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from corpus import fill, fill_history, prompts, statements
from speed import command_time, isolate, milliseconds, peak_megabytes

from holdover import Holdover
from holdover.interfaces.worker import holdover_command
from holdover.models import loader
from holdover.text.chunks import chunks

_QUERIES, _COLD_RUNS = 200, 7
_LOAD_MODEL = """
import time
start = time.time()
from holdover.models.loader import load
load(download=False)
print(time.time() - start)
"""


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def line(name: str, taken: float, floor: float, floor_name: str) -> None:
    print(f"  {name:<40}{taken:8.1f} ms  {taken / floor:5.2f}x {floor_name} ({floor:.1f} ms)", flush=True)


def write(memory: Holdover, history: bool) -> None:
    """Without reconciling, so that this connection builds no index of its own."""
    name = os.urandom(8).hex()
    if history:
        memory.observe([{"role": "user", "content": f"Look at {name}."}], name, capture=False)
    else:
        fill(memory, 1)


def time_warm(folder: Path, history: bool) -> None:
    """In a process of its own, so that the peak of memory is this search's alone."""
    with Holdover(folder, project="shop") as memory, Holdover(folder, project="shop") as other:
        embed, searches = (
            loader.load(download=True).embed,
            [memory.search_history] if history else [memory.recall, memory.context],
        )
        for seed, search in enumerate(searches):
            search("warm up")
            queries = list(dict.fromkeys(prompts(_QUERIES, seed=10 + seed)))
            queries[::5] = [f"{query} last month" for query in queries[::5]]
            floor, times = zip(
                *((milliseconds(embed, [each]), milliseconds(search, each)) for each in queries), strict=True
            )
            line(f"{search.__name__}: median", statistics.median(times), statistics.median(floor), "embedding")
            line(f"{search.__name__}: p95", p95(times), statistics.median(floor), "embedding")
        search, floor = searches[0], statistics.median(floor)
        line("the same query again", min(milliseconds(search, queries[1]) for _ in range(3)), floor, "embedding")
        times = []
        for query in prompts(9, seed=20):
            write(other, history)
            times.append(milliseconds(search, query))
        line("after a write by another connection", statistics.median(times), floor, "embedding")
        line("a 100 KB query", milliseconds(search, " ".join(prompts(3_000))[:100_000]), floor, "embedding")
    print(f"  {'peak memory':<40}{peak_megabytes(os.getpid()):8.0f} MB", flush=True)


def time_cold(history: bool) -> None:
    command = holdover_command("recall", "billing retries", "--project", "shop", *["--history"] * history)
    pairs = [
        (command_time(command), 1000 * float(subprocess.check_output([sys.executable, "-c", _LOAD_MODEL])))
        for _ in range(_COLD_RUNS)
    ]
    line("the command, cold", *map(statistics.median, zip(*pairs, strict=True)), "loading the model")


def time_loading(folder: Path) -> None:
    embed, short = loader.load(download=True).embed, [text for _, text in statements(1_200, seed=7)]
    long = [" ".join(short[start : start + 30]) for start in range(0, len(short), 30)]
    with Holdover(folder, project="shop") as memory:
        for name, texts, size in (
            ("short turns, 20", short, 20),
            ("short turns, 1", short[:300], 1),
            ("long turns, 20", long, 20),
        ):
            raw = stored = 0.0
            for start in range(0, len(texts), size):
                batch = texts[start : start + size]
                raw += milliseconds(embed, [piece for text in batch for piece in chunks(text)])
                messages = [{"role": "user", "content": text} for text in batch]
                stored += milliseconds(memory.observe, messages, f"{name} {start}", capture=False)
            print(f"  {name + ' to a call':<40}{raw / stored:8.2f} of the model's own rate", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("items", nargs="*", type=int, default=[100, 10_000, 100_000, 1_000_000])
    parser.add_argument("--stores", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.stores or Path(scratch)).absolute()
        isolate(Path(scratch))
        os.environ["HOLDOVER_KEY"] = "00" * 32
        print("Loading with capture=False")
        time_loading(Path(scratch, "loaded"))
        for count, history in product(options.items, (False, True)):
            folder = root / f"{count}-{'turns' if history else 'memories'}"
            os.environ["HOLDOVER_HOME"] = str(folder)
            print(f"{count:,} {'turns' if history else 'memories'}", flush=True)
            with Holdover(project="shop") as memory:
                if memory.is_empty():
                    (fill_history if history else fill)(memory, count)
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                process.submit(time_warm, folder, history).result()
            time_cold(history)


if __name__ == "__main__":
    main()
