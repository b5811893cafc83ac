"""Runs Holdover, its three presets, mem0 and MemPalace side by side, and prints the table of docs/benchmarks.md.

python benchmarks/compare.py DATA_FOLDER [--cache FOLDER] [--chart FILE.svg] [--only recall|speed] [--no-peers]

The cache keeps the peers' environments, vectors and results, and Holdover's loaded stores. Times are never cached.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from chart import bar_chart
from corpus import fill
from peers.environments import python_of
from sets import (
    gate_scores,
    history_scores,
    load_memories,
    load_turns,
    means,
    name_of,
    opened,
    places_shown,
    rows,
    sets_in,
    turns_found,
)

from holdover.weights import PRESETS

PEERS = {"mem0": "mem0", "mempalace": "MemPalace"}
RANKINGS = {"fitted": "Holdover"} | {name: f"Preset {name}" for name in PRESETS}
_SILENCE = 0.9
_TIMED_ITEMS, _TIMED_QUERIES = 10_000, 120

Scores = dict[str, dict[str, float]]  # by system, then by column


def run_peer(peer: str, embedder: str, stores: list[dict], cache: Path, *, timed: bool = False) -> list[dict]:
    job = json.dumps({"stores": stores, "limit": 5, "vector_cache": str(cache / "vectors")})
    saved = cache / f"{peer}-{embedder}-{hashlib.sha256(job.encode()).hexdigest()[:16]}.json"
    if timed or not saved.exists():
        command = [python_of(peer, cache), Path(__file__).parent / "peers" / "serve.py", peer, embedder]
        saved.write_bytes(subprocess.run(command, input=job.encode(), stdout=subprocess.PIPE, check=True).stdout)
    return json.loads(saved.read_bytes())["stores"]


def peer_results(stores: list[dict], cache: Path) -> Iterator[tuple[str, list[list[dict]]]]:
    for peer, title in PEERS.items():
        for embedder in ("minilm", "granite"):
            yield title, [found for store in run_peer(peer, embedder, stores, cache) for found in store["results"]]


def score_history(path: Path, cache: Path, with_peers: bool) -> Scores:
    stores = rows(path)
    evidence = [question["evidence"] for store in stores for question in store["questions"]]
    found: dict[str, list[list[str]]] = {title: [] for title in RANKINGS.values()}
    for number, store in enumerate(stores):
        for ranking, title in RANKINGS.items():
            with opened(cache / "stores" / f"{name_of(path)}-{number}-0", ranking=ranking) as memory:
                load_turns(memory, store["turns"])
                found[title] += [turns_found(memory, each) for each in store["questions"]]
    results = list(found.items())
    jobs = [{"turns": store["turns"], "queries": [each["text"] for each in store["questions"]]} for store in stores]
    for title, lists in peer_results(jobs, cache) if with_peers else ():
        results.append((title, [[hit["id"] for hit in hits] for hits in lists]))
    scores: Scores = {}
    for title, lists in results:
        row = scores.setdefault(title, {})
        for metric, score in means(list(map(history_scores, lists, evidence, strict=True))).items():
            row[f"{name_of(path)} {metric}"] = max(row.get(f"{name_of(path)} {metric}", 0), score)
    return scores


def score_gate(path: Path, cache: Path, with_peers: bool) -> Scores:
    """Holdover's floor is its default. A peer gets the best threshold for this very data."""
    stores = rows(path)
    wanted = [prompt["wanted"] for store in stores for prompt in store["prompts"]]
    shown: dict[str, list[list[int]]] = {title: [] for title in RANKINGS.values()}
    for store in stores:
        with tempfile.TemporaryDirectory() as folder:
            with opened(folder) as memory:
                ids = load_memories(memory, store["memories"])
            for ranking, title in RANKINGS.items():
                with opened(folder, ranking=ranking) as memory:
                    shown[title] += places_shown(memory, ids, store["prompts"])
    results = list(shown.items())
    jobs = [
        {"turns": _as_turns(store["memories"]), "queries": [each["text"] for each in store["prompts"]]}
        for store in stores
    ]
    for title, lists in peer_results(jobs, cache) if with_peers else ():
        noise = sorted(
            max([0, *(hit["score"] for hit in hits)]) for hits, one in zip(lists, wanted, strict=True) if one is None
        )
        bar = noise[round(_SILENCE * len(noise)) - 1]
        results.append((title, [[int(hit["id"]) for hit in hits if hit["score"] > bar] for hits in lists]))
    scores: Scores = {}
    for title, lists in results:
        found = means(list(map(gate_scores, lists, wanted, strict=True)))
        if found["shown"] >= scores.get(title, {}).get(f"{name_of(path)} shown", 0):
            scores[title] = {f"{name_of(path)} {metric}": score for metric, score in found.items()}
    return scores


def _as_turns(memories: list[str]) -> list[dict]:
    return [{"id": str(place), "session": "s", "role": "user", "text": text} for place, text in enumerate(memories)]


def time_searches(paths: list[Path], cache: Path, with_peers: bool) -> Iterator[tuple[str, list[float]]]:
    """Over the sets' own turns in one store, and with their own questions."""
    stores = [store for path in paths for store in rows(path)]
    said = ((number, turn) for number, store in enumerate(stores) for turn in store["turns"])
    turns = [
        turn | {"id": str(place), "session": f"{number}-{turn['session']}"}
        for place, (number, turn) in enumerate(islice(cycle(said), _TIMED_ITEMS))
    ]
    questions = list(dict.fromkeys(question["text"] for store in stores for question in store["questions"]))
    queries = questions[:: max(1, len(questions) // _TIMED_QUERIES)]
    with opened(cache / "stores" / "timed", cached_queries=0) as memory:
        load_turns(memory, turns)
        if not memory.memories(limit=1):
            fill(memory, _TIMED_ITEMS)
        for search in (memory.search_history, memory.recall):
            search("warm up")
            yield f"Holdover {search.__name__}", [_milliseconds(search, query) for query in queries]
    for peer, title in PEERS.items() if with_peers else ():  # MiniLM is their quicker embedder
        yield (
            title,
            run_peer(peer, "minilm", [{"turns": turns, "queries": queries}], cache, timed=True)[0]["milliseconds"],
        )


def _milliseconds(search, query: str) -> float:
    start = time.perf_counter()
    search(query)
    return 1000 * (time.perf_counter() - start)


def print_table(scores: Scores) -> None:
    columns = list(next(iter(scores.values())))
    print(f"| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for title, row in scores.items():
        print(f"| {title} | {' | '.join(f'{row[column]:.3f}' for column in columns)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("~/.cache/holdover-benchmarks"))
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--only", choices=["recall", "speed"])
    parser.add_argument("--no-peers", dest="with_peers", action="store_false")
    options = parser.parse_args()
    if not (histories := sets_in(options.data, "recall")):
        parser.error(f"{options.data} has no recall/*.jsonl.gz.")
    cache = options.cache.expanduser().absolute()
    cache.mkdir(parents=True, exist_ok=True)
    os.environ["HOLDOVER_CONFIG_DIR"] = str(cache / "settings")
    if options.only != "speed":
        scores: Scores = {}
        sets = [(score_history, path) for path in histories] + [
            (score_gate, path) for path in sets_in(options.data, "gate")
        ]
        for score, path in sets:
            for title, row in score(path, cache, options.with_peers).items():
                scores[title] = scores.get(title, {}) | row
        print_table(scores)
        if options.chart:
            options.chart.write_text(bar_chart(scores), encoding="utf-8")
    if options.only != "recall":
        times = dict(time_searches(histories, cache, options.with_peers))
        fastest = min((median(times[title]) for title in PEERS.values() if title in times), default=0)
        print(f"\n| {_TIMED_ITEMS:,} items | Median ms | p95 ms | Faster than the faster peer |\n|---|---|---|---|")
        for title, taken in times.items():
            ratio = f"{fastest / median(taken):.1f}x" if fastest and title not in PEERS.values() else ""
            print(f"| {title} | {median(taken):.1f} | {quantiles(taken, n=20)[-1]:.1f} | {ratio} |")


if __name__ == "__main__":
    main()
