"""mem0 on its default embedded Qdrant, with vectors, BM25 and spaCy's lemmas, and no LLM."""

from importlib.metadata import version
from pathlib import Path

from embedders import DIMENSIONS, Embed, Vectors
from fastembed import SparseTextEmbedding
from mem0 import Memory
from mem0.embeddings.base import EmbeddingBase
from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma

VERSION = version("mem0ai")
USER = "benchmark"
# mem0 builds these clients whatever it is asked to do. They are never called.
UNUSED = {"provider": "openai", "config": {"api_key": "unused"}}


class Embedder(EmbeddingBase):
    """The calls that mem0's fastembed and huggingface providers make, plus vectors made ahead for the load."""

    def __init__(self, embed: Embed) -> None:
        super().__init__()
        self._embed = embed
        self.ahead: dict[str, list[float]] = {}

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.ahead[text] if memory_action == "add" else self._embed([text])[0]

    def embed_batch(self, texts: list[str], memory_action: str = "add") -> Vectors:
        return self._embed(texts)


class Store:
    def __init__(self, folder: Path, embed: Embed) -> None:
        if get_nlp_lemma() is None or get_nlp_full() is None:
            raise RuntimeError("mem0 could not load spaCy's en_core_web_sm.")
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": str(folder / "history.db"),
                "llm": UNUSED,
                "embedder": UNUSED,
            }
        )
        self._memory.embedding_model = self._embedder = Embedder(embed)
        # mem0 drops BM25 if this encoder's download fails. That download is only a list of stop words, and mem0
        # has already removed spaCy's longer list by then.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(folder), stopwords=set()
        )
        self._positions: dict[str, int] = {}

    def load(self, turns: list[dict], texts: list[str], vectors: Vectors) -> None:
        self._embedder.ahead = dict(zip(texts, vectors, strict=True))
        messages = [{"role": turn["role"], "content": text} for turn, text in zip(turns, texts, strict=True)]
        added = self._memory.add(messages, user_id=USER, infer=False)["results"]
        self._positions = {each["id"]: position for each, position in zip(added, range(len(turns)), strict=True)}

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        hits = self._memory.search(query, top_k=limit, filters={"user_id": USER}, threshold=0.0)["results"]
        return [(self._positions[hit["id"]], hit["score"]) for hit in hits]

    def check_hybrid(self) -> None:
        """mem0 swallows keyword failures, so search for stored texts and look for BM25 in the scores."""
        for text in list(self._embedder.ahead)[:20]:
            hits = self._memory.search(text, top_k=5, filters={"user_id": USER}, explain=True)["results"]
            if any(hit["score_details"]["bm25_score"] > 0 for hit in hits):
                return
        raise RuntimeError("mem0 is searching by vectors alone.")

    def close(self) -> None:
        self._memory.vector_store.client.close()
        self._memory.close()
