"""The two embedding models, each on the fastest runtime that can load it. Both peers get the same vectors."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Vectors = list[list[float]]
Embed = Callable[[list[str]], Vectors]

DIMENSIONS = 384
# MiniLM's own limit, and where Holdover cuts a text for granite.
MAX_TOKENS = 256
MINILM = "Xenova/all-MiniLM-L6-v2"
GRANITE = "ibm-granite/granite-embedding-97m-multilingual-r2"


def minilm() -> Embed:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub import snapshot_download

    TextEmbedding.add_custom_model(MINILM, PoolingType.MEAN, True, ModelSource(hf=MINILM), DIMENSIONS)
    folder = snapshot_download(MINILM, allow_patterns=["*.json", "onnx/model.onnx"])
    # PyTorch obeys this variable by itself. On a busy machine one thread is many times faster than several.
    threads = int(os.environ.get("OMP_NUM_THREADS", 0)) or None
    model = TextEmbedding(MINILM, specific_model_path=folder, threads=threads)
    model.model.tokenizer.enable_truncation(MAX_TOKENS)
    # On a CPU, padding a batch of unequal texts costs more than batching saves.
    return lambda texts: [vector.tolist() for vector in model.embed(texts, batch_size=1)]


def granite() -> Embed:
    from sentence_transformers import SentenceTransformer

    # The weights are bfloat16, which most CPUs only emulate.
    model = SentenceTransformer(GRANITE, device="cpu", model_kwargs={"dtype": "float32"})
    model.max_seq_length = MAX_TOKENS
    return lambda texts: model.encode(texts, batch_size=8, show_progress_bar=False).tolist()


EMBEDDERS = {"minilm": minilm, "granite": granite}


def embed_ahead(name: str, embed: Embed, texts: list[str], cache: Path) -> tuple[Vectors, float]:
    """The vectors and the seconds that they first took, so that the cache does not flatter a load time."""
    key = hashlib.sha256(json.dumps([MAX_TOKENS, texts]).encode()).hexdigest()[:32]
    path = cache / f"{name}-{key}.npz"
    if not path.exists():
        start = time.perf_counter()
        vectors = np.array(embed(texts), dtype=np.float32)
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, vectors=vectors, seconds=time.perf_counter() - start)
        partial.replace(path)
    with np.load(path) as saved:
        return saved["vectors"].tolist(), float(saved["seconds"])
