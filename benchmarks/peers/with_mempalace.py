"""MemPalace on its default Chroma backend, one drawer a turn, ranking the union of vector and BM25 candidates."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version
from pathlib import Path

from embedders import Embed, Vectors
from mempalace.backends.registry import reset_backends
from mempalace.palace import get_collection
from mempalace.searcher import search_memories

VERSION = version("mempalace")
# Chroma refuses much larger batches.
BATCH = 4000


def embedding_server(embed: Embed) -> HTTPServer:
    """An OpenAI-style endpoint: MemPalace's only route to granite. Its built-in MiniLM pads queries to 256 tokens."""

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            data = [{"index": index, "embedding": vector} for index, vector in enumerate(embed(texts))]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    return server


class Store:
    def __init__(self, folder: Path, embed: Embed) -> None:
        self._server = embedding_server(embed)
        os.environ.update(
            MEMPALACE_EMBEDDING_MODEL="openai-compat",
            MEMPALACE_EMBEDDING_API_URL=f"http://127.0.0.1:{self._server.server_port}",
            MEMPALACE_EMBEDDING_API_MODEL="benchmark",
            no_proxy="127.0.0.1",
        )
        self._palace = str(folder / "palace")
        self._drawers = get_collection(self._palace)
        self._texts: list[str] = []

    def load(self, turns: list[dict], texts: list[str], vectors: Vectors) -> None:
        self._texts = texts
        ids = [str(position) for position in range(len(turns))]
        # The union silently drops BM25 candidates that lack a distinct source_file and chunk_index.
        metadata = [
            {"wing": "benchmark", "room": "general", "source_file": f"{turn['session']}.jsonl", "chunk_index": position}
            for position, turn in enumerate(turns)
        ]
        for start in range(0, len(turns), BATCH):
            part = slice(start, start + BATCH)
            self._drawers.add(ids=ids[part], documents=texts[part], metadatas=metadata[part], embeddings=vectors[part])

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        # With any max_distance, BM25 candidates get their true similarity instead of 0. Cosine distance ends at 2.
        answer = search_memories(
            query, self._palace, n_results=limit, candidate_strategy="union", max_distance=2.0, lang="en"
        )
        if "error" in answer:
            raise RuntimeError(f"MemPalace: {answer['error']}")
        # Similarity is what MemPalace itself filters on. The blend that it ranks by is relative to each query's best
        # BM25 score, so it would not suit a threshold.
        return [(int(hit["drawer_id"]), hit["similarity"]) for hit in answer["results"]]

    def check_hybrid(self) -> None:
        """MemPalace swallows keyword failures, so ask its keyword index for stored texts."""
        if not any(self._drawers.lexical_search(query=text, n_results=1).hits for text in self._texts[:20]):
            raise RuntimeError("MemPalace is searching by vectors alone.")

    def close(self) -> None:
        reset_backends()
        self._server.shutdown()
        self._server.server_close()
