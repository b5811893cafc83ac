"""PostgreSQL beside SQLite with the same rows: whether they give the same top five, and how long each takes.

python benchmarks/postgres.py [--items 10000] [--others 3]

It starts a server of its own, from the PostgreSQL with pgvector on the PATH or in TEST_POSTGRES_BIN.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import corpus
import psycopg

from holdover import Holdover

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.cluster import Cluster, find_programs

_QUESTIONS, _WRITES = 200, 40
_NOW = datetime.now(UTC)


def overlap(expected: Sequence[Sequence[str]], found: Sequence[Sequence[str]]) -> float:
    return sum(len(set(one) & set(other)) for one, other in zip(expected, found, strict=True)) / sum(map(len, expected))


def compare(name: str, stores: dict[str, Holdover], call: Callable[[Holdover, str], list], texts: list[str]) -> None:
    """The stores take turns, so that a busy machine slows them alike."""
    times, answers = {each: [] for each in stores}, {each: [] for each in stores}
    for text in texts:
        for each, memory in stores.items():
            started = time.perf_counter()
            answers[each].append(call(memory, text))
            times[each].append(time.perf_counter() - started)
    floor = statistics.median(times["SQLite"])
    for each in stores:
        median = statistics.median(times[each])
        same = f"overlap {overlap(answers['SQLite'], answers[each]):.3f}" if any(answers[each]) else ""
        print(f"{name:16}{each:18}{median * 1000:8.1f} ms {median / floor:6.2f}x  {same}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000, help="memories, and as many turns")
    parser.add_argument("--others", type=int, default=3, help="other users of that size, who share the HNSW index")
    given = parser.parse_args()
    with ExitStack() as held:
        os.environ["HOLDOVER_CONFIG_DIR"] = folder = held.enter_context(tempfile.TemporaryDirectory())
        url = held.enter_context(Cluster(find_programs() or sys.exit(__doc__))).url()

        def opened(store: str, user: str = "ana", **settings: object) -> Holdover:
            return held.enter_context(Holdover(store, user, "shop", clock=lambda: _NOW, upkeep=False, **settings))

        corpus.fill(sqlite := opened(folder), given.items)
        corpus.fill_history(sqlite, given.items)
        for user in [*(f"other {number}" for number in range(given.others)), "ana"]:
            corpus.copy(sqlite, hnsw := opened(url, user, hnsw_rows=given.items))
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute("ANALYZE")  # as autovacuum would within a minute
            while behind := hnsw._store.graphs_behind():
                behind[0].extend()
        stores = {"SQLite": sqlite, "PostgreSQL, HNSW": hnsw, "PostgreSQL, scan": opened(url, hnsw_rows=0)}

        def first(memory: Holdover, text: str) -> list:
            with Holdover(
                memory.settings.database or folder, "ana", "shop", hnsw_rows=memory.settings.hnsw_rows
            ) as new:
                return new.recall(text)[:0] if text else []

        questions = list(dict.fromkeys(corpus.prompts(10 * _QUESTIONS)))
        compare("open", stores, first, [""] * 20)
        compare("first recall", stores, first, questions[-5:])
        compare("recall", stores, lambda it, text: [hit.key for hit in it.recall(text)], questions[:_QUESTIONS])
        history = questions[_QUESTIONS : 2 * _QUESTIONS]
        compare("search history", stores, lambda it, text: [hit.key for hit in it.search_history(text)], history)
        del stores["PostgreSQL, scan"]  # it is the same store, and would only meet duplicates
        written = [text for _, text in corpus.statements(_WRITES, seed=3)]
        compare("remember", stores, lambda it, text: [it.remember(text)][:0], written)
        [(scans,)] = hnsw._store.database.rows("SELECT pg_stat_get_numscans(to_regclass('neighbours_of_512'))")
        print(f"The planner chose the HNSW index for at least {scans} queries.")


if __name__ == "__main__":
    main()
