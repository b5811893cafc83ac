"""The small networks that read statements and prompts, and compare statements. training/ makes their weights."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import NDArray

BUCKETS = 2**15
VECTOR_SIZE = 384

Chances = dict[str, float]


class Network:
    """One hidden layer over hashed signs, such as words, and numbers, such as an embedding. Each output is a chance."""

    def __init__(self, name: str) -> None:
        with resources.files(__package__).joinpath(f"{name}.npz").open("rb") as file, np.load(file) as weights:
            self._outputs: list[str] = weights["outputs"].tolist()
            self._signs, self._scale = weights["signs"], weights["scale"]
            self._first, self._first_bias, self._last, self._last_bias = (
                weights[part].astype(np.float32) for part in ("first", "first_bias", "last", "last_bias")
            )

    def chances(self, signs: Sequence[Iterable[str]], numbers: NDArray[np.float32]) -> list[Chances]:
        bags = [self._signs[ids].sum(axis=0) / len(ids) ** 0.5 for ids in map(buckets, signs)]
        inputs = np.hstack([np.array(bags, np.float32) * self._scale, numbers])
        # Not `@`: for so few rows, waking the BLAS threads costs more than the sum.
        hidden = np.maximum(np.einsum("ij,jk->ik", inputs, self._first) + self._first_bias, 0)
        odds = np.einsum("ij,jk->ik", hidden, self._last) + self._last_bias
        return [dict(zip(self._outputs, row, strict=True)) for row in logistic(odds).tolist()]


@cache
def network(name: str) -> Network:
    return Network(name)


def logistic(odds: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(0.5 + np.tanh(odds / 2) / 2, np.float32)


def buckets(signs: Iterable[str]) -> list[int]:
    return list({zlib.crc32(sign.encode(errors="replace")) % BUCKETS for sign in ("", *signs)})


def directions(vectors: Sequence[bytes | None]) -> NDArray[np.float32]:
    """Stored vectors at unit length. A missing one is all zeros, which the networks are trained to do without."""
    joined = b"".join(vector or bytes(VECTOR_SIZE) for vector in vectors)
    rows = np.frombuffer(joined, np.int8).reshape(-1, VECTOR_SIZE).astype(np.float32)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return rows
