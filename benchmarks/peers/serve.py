"""Runs one retrieval job against a peer, with the interpreter from environments.python_of.

python serve.py {mem0,mempalace} {minilm,granite} < job.json

In:  {"stores": [{"turns": [{"id", "session", "at", "role", "speaker", "text"}], "queries": [...]}], "limit": 5}
Out: {"version", "stores": [{"load_seconds", "results": [[{"id", "score"}]], "milliseconds": [...]}]}

Results keep the peer's order. A score is the one that the peer itself filters on, and higher is better; MemPalace's
need not fall down the list. An optional "vector_cache" in the job names a folder that keeps the turns' vectors between
runs and peers. Queries are never cached.
"""

import argparse
import importlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Protocol

from embedders import EMBEDDERS, Embed, Vectors, embed_ahead

PEERS = ("mem0", "mempalace")
WARM_UP = "What did Alice say about the trip to Paris?"


class Store(Protocol):
    """What each with_PEER module provides. A turn is known to the peer by its position."""

    def __init__(self, folder: Path, embed: Embed) -> None: ...
    def load(self, turns: list[dict], texts: list[str], vectors: Vectors) -> None: ...
    def search(self, query: str, limit: int) -> list[tuple[int, float]]: ...
    def check_hybrid(self) -> None: ...
    def close(self) -> None: ...


def measure(
    store: Store, turns: list[dict], texts: list[str], vectors: Vectors, queries: list[str], limit: int
) -> dict:
    start = time.perf_counter()
    store.load(turns, texts, vectors)
    load_seconds = time.perf_counter() - start
    store.check_hybrid()
    store.search(WARM_UP, limit)
    results, milliseconds = [], []
    for query in queries:
        start = time.perf_counter()
        hits = store.search(query, limit)
        milliseconds.append((time.perf_counter() - start) * 1000)
        results.append([{"id": turns[position]["id"], "score": score} for position, score in hits])
    return {"load_seconds": load_seconds, "results": results, "milliseconds": milliseconds}


def run(peer: str, embedder: str, job: dict[str, Any], scratch: Path) -> dict:
    # The peers read these on import. The folders keep them away from the user's own memories and settings.
    for name in [name for name in os.environ if name.startswith(("MEM0_", "MEMPAL"))]:
        del os.environ[name]
    os.environ.update(
        HF_HUB_ETAG_TIMEOUT="86400",  # patient, but within what the HTTP client can count
        MEM0_DIR=str(scratch / "mem0"),
        MEMPALACE_CONFIG_DIR=str(scratch / "mempalace"),
        FASTEMBED_CACHE_PATH=str(scratch / "fastembed"),
        MEM0_TELEMETRY="False",
        ANONYMIZED_TELEMETRY="False",
        HF_HUB_DISABLE_TELEMETRY="1",
        ORT_DISABLE_TELEMETRY="1",
    )
    adapter = importlib.import_module(f"with_{peer}")
    embed = EMBEDDERS[embedder]()
    cache = Path(job.get("vector_cache", scratch / "vectors"))
    outcomes = []
    for each in job["stores"]:
        turns = each["turns"]
        texts = [f"{turn['speaker']}: {turn['text']}" if turn.get("speaker") else turn["text"] for turn in turns]
        vectors, embedding_seconds = embed_ahead(embedder, embed, texts, cache)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            store: Store = adapter.Store(Path(folder), embed)
            try:
                outcome = measure(store, turns, texts, vectors, each["queries"], job["limit"])
            finally:
                store.close()
        outcome["load_seconds"] += embedding_seconds
        outcomes.append(outcome)
    return {"version": adapter.VERSION, "stores": outcomes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("embedder", choices=EMBEDDERS)
    arguments = parser.parse_args()
    # Libraries print notices, some from native code, so descriptor 1 itself is sent to stderr.
    with os.fdopen(os.dup(1), "w") as answer, tempfile.TemporaryDirectory() as scratch:
        os.dup2(2, 1)
        json.dump(run(arguments.peer, arguments.embedder, json.load(sys.stdin.buffer), Path(scratch)), answer)


if __name__ == "__main__":
    main()
