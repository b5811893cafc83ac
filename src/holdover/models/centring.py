"""Vectors as they are stored and compared: centred, then scaled to fill a byte.

The built-in model's raw cosines all lie above 0.7. Without what every sentence shares, unrelated texts score near
zero. The centres are fixed, one for English and one for Chinese, so a score means the same in a store of any size.
"""

import json
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from holdover.models.runtime import MAX_CHARACTERS, shipped


def find_centres(encode: Callable[[Sequence[str]], NDArray[np.float32]]) -> NDArray[np.float32]:
    """A row for each language: the mean of its background sentences."""
    return np.array([encode(texts).mean(axis=0) for texts in json.loads(shipped("background.json")).values()])


def stored(raw: NDArray[np.float32], texts: Sequence[str], centres: NDArray[np.float32]) -> list[bytes]:
    chinese = np.array([[_chinese_share(text)] for text in texts], np.float32).reshape(-1, 1)
    centred = raw - (1 - chinese) * centres[0] - chinese * centres[1]
    scaled = centred * (127 / np.abs(centred).max(axis=1, keepdims=True))
    return [row.tobytes() for row in np.rint(scaled).astype(np.int8)]


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    normalised: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return normalised


def _chinese_share(text: str) -> float:
    text = text[:MAX_CHARACTERS]
    if text.isascii():
        return 0.0
    weight = 3 * sum("\u4e00" <= character <= "\u9fff" for character in text)  # one character says about three letters
    return weight / max(1, weight + sum(character.isascii() and character.isalpha() for character in text))
