"""Which situation a prompt is in, and in which ones a memory applies. training/situations.py makes the weights.

This is how "I'm allergic to peanuts" meets "what's for dinner?", with which it shares neither a word nor a subject.
"""

import math
from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.models.network import VECTOR_SIZE, logistic, network

IDLE, SOFTWARE = "none", "software"  # the outputs that are not situations
_MOST_AT_ONCE, _LEAST_CHANCE = 4, 0.04

Numbers = NDArray[np.float32]


class _Reader(NamedTuple):
    """Linear, so that its weights are also directions to search along."""

    names: list[str]
    weights: Numbers
    biases: Numbers
    are_software: NDArray[np.bool_]


class Situation(NamedTuple):
    """A prompt's."""

    chances: dict[str, float]  # of the likeliest few
    idle: float  # that it is small talk, general knowledge or steering
    software: float

    def direction(self) -> Numbers | None:
        """Towards the memories that apply."""
        return self._weights(list(self.chances)).T @ np.array([*self.chances.values()], "f") if self.chances else None

    def of_memories(self, directions: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """The chances that each applies in everyday life, applies to the code, and belongs to the other world."""
        reader, names = _reader(), [*self.chances, SOFTWARE]
        places = [reader.names.index(name) for name in names]
        found = logistic(np.einsum("rd,sd->sr", directions, self._weights(names)) + reader.biases[places, None])
        shared = found[:-1] * np.array([*self.chances.values()], np.float32)[:, None]
        in_code = reader.are_software[places[:-1]]
        apart = found[-1] * (1 - self.software) + (1 - found[-1]) * self.software
        return np.minimum(shared[~in_code].sum(axis=0), 1), np.minimum(shared[in_code].sum(axis=0), 1), apart

    @staticmethod
    def _weights(names: list[str]) -> Numbers:
        reader = _reader()
        return reader.weights[[reader.names.index(name) for name in names]]


def situation_of(words: Iterable[str], direction: Numbers) -> Situation:
    (chances,) = network("prompts").chances([words], numbers_of(direction[None]))
    situations = [name for name in _reader().names if name != SOFTWARE and chances[name] >= _LEAST_CHANCE]
    likeliest = sorted(situations, key=lambda name: -chances[name])[:_MOST_AT_ONCE]
    return Situation({name: chances[name] for name in likeliest}, chances[IDLE], chances[SOFTWARE])


def numbers_of(directions: Numbers) -> Numbers:
    return directions * math.sqrt(VECTOR_SIZE)


@cache
def _reader() -> _Reader:
    with resources.files(__package__).joinpath("memories.npz").open("rb") as file, np.load(file) as saved:
        return _Reader(saved["names"].tolist(), saved["weights"].astype(np.float32), saved["biases"], saved["software"])
