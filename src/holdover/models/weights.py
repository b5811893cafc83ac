"""Converts the published weights into the files that the shipped graphs and the runtime read, with no PyTorch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray

from holdover.models.runtime import MAX_TOKENS, widened

# Eight-bit weights in blocks keep a cosine of 0.999 to the original; one scale per tensor gives only 0.94.
BLOCK = 128
_FIRST_POSITION = 2  # RoBERTa counts from after its padding id
_ROWS_AT_ONCE = 10_000

Files = Iterator[tuple[str, NDArray[Any]]]  # each one's name and content


def embedder_weights(weights_file: Path) -> Files:
    for name, tensor in safetensors.deserialize(weights_file.read_bytes()):
        halves = np.frombuffer(tensor["data"], "<u2").reshape(tensor["shape"])
        name = name.removesuffix(".weight")
        if name == "embeddings.tok_embeddings":  # most of the model, so it stays on disk, outside the graph
            yield "tokens", halves
        else:
            yield from _for_the_graph(name, widened(halves))


def reranker_weights(weights_file: Path) -> Files:
    with safetensors.safe_open(weights_file, "numpy") as file:
        words, places, kinds = (
            f"roberta.embeddings.{each}_embeddings.weight" for each in ("word", "position", "token_type")
        )
        yield "tokens", _narrowed(file.get_slice(words))
        # There is one type of token, so it is added here once and for all.
        yield "positions", file.get_tensor(places)[_FIRST_POSITION:][:MAX_TOKENS] + file.get_tensor(kinds)
        for name in sorted(set(file.keys()) - {words, places, kinds, "roberta.embeddings.position_ids"}):
            yield from _for_the_graph(name.removeprefix("roberta.").removesuffix(".weight"), file.get_tensor(name))


def _for_the_graph(name: str, tensor: NDArray[np.float32]) -> Files:
    if tensor.ndim == 1:
        yield name, tensor
    else:
        blocks = tensor.reshape(len(tensor), -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        yield name, (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        yield f"{name}.scales", scales


def _narrowed(table: Any) -> NDArray[np.uint16]:
    """Rounded to bfloat16, a part at a time: whole, each step would copy 384 MB."""
    halves = np.empty(table.get_shape(), "<u2")
    for start in range(0, len(halves), _ROWS_AT_ONCE):
        rows = slice(start, min(start + _ROWS_AT_ONCE, len(halves)))
        halves[rows] = (table[rows].view(np.uint32) + 0x8000) >> 16
    return halves
