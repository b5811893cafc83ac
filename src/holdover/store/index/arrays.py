"""What the parts of the index do alike with their arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Slots = NDArray[np.intp]  # rows, by their place in the index
Mask = NDArray[np.bool_]

_SAMPLE_STEP = 16


def best(scores: NDArray[Any], count: int) -> Slots:
    """The places of the highest scores, highest first. Of two alike, the later comes first."""
    places = np.argpartition(scores, -count)[-count:] if 0 < count < len(scores) else np.arange(len(scores))
    return places[np.lexsort((places, scores[places]))][::-1][:count]


def best_positive(scores: NDArray[Any], count: int) -> Slots:
    """As `best`, among scores above zero. A sample gives a bar that enough of them clear, which spares a long sort."""
    sample = scores[::_SAMPLE_STEP]
    bar = np.sort(sample)[-count] if len(sample) > count else 0
    places = np.flatnonzero(scores >= bar if bar > 0 else scores > 0)
    return places[best(scores[places].astype(np.float32), count)]


def make_room(size: int, *arrays: NDArray[Any]) -> None:
    """In place, because a copy would for a moment double the largest thing in the process. No view may be held."""
    for array in arrays:
        if size > len(array):
            array.resize((size + size // 8, *array.shape[1:]), refcheck=False)
