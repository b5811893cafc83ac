"""Converts the published weights into the files that `encoder.onnx` and the encoder read, with no PyTorch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray

from holdover.models.embedder import widened

# Eight-bit weights in blocks keep a cosine of 0.999 to the original; one scale per tensor gives only 0.94.
BLOCK = 128


def converted(weights_file: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each file's name and content."""
    for name, tensor in safetensors.deserialize(weights_file.read_bytes()):
        halves = np.frombuffer(tensor["data"], "<u2").reshape(tensor["shape"])
        name = name.removesuffix(".weight")
        if name == "embeddings.tok_embeddings":  # most of the model, so it stays on disk, outside the graph
            yield "tokens", halves
        elif halves.ndim == 1:
            yield name, widened(halves)
        else:
            blocks = widened(halves).reshape(len(halves), -1, BLOCK)
            scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
            yield name, (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
            yield f"{name}.scales", scales
