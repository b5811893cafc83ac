"""Text to int8 vectors, on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.models.centring import stored, unit
from holdover.models.runtime import MASKED, MAX_CHARACTERS, MAX_TOKENS, Runtime, batches

# The last layer holds what a text is about. How it is meant, as an order, a try or a rule, shows better further in.
STATE_LAYERS = (3, 6, 9)


class States(NamedTuple):
    """A text's tokens as the inner layers see them."""

    text: str
    values: NDArray[np.float32]  # a row for each token
    ends: NDArray[np.intp]  # the byte at which each ends

    def mean(self, span: range) -> NDArray[np.float32]:
        """Of the tokens that end within a span of the text."""
        start, stop = (len(self.text[:place].encode()) for place in (span.start, span.stop))
        inside = (self.ends > start) & (self.ends <= stop)
        mean: NDArray[np.float32] = (self.values[inside] if inside.any() else self.values).mean(axis=0)
        return mean


class Encoder:
    """The model's own output: one unit vector for each text."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        del tokenizer
        self._runtime = Runtime("encoder.onnx", folder)
        self._reach: int = self._runtime.config["local_attention"] // 2

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = [self._token_ids(text) for text in texts]
        vectors = np.empty((len(texts), self._runtime.width), np.float32)
        for batch in batches([len(ids) for ids in tokens]):
            vectors[batch] = self._run([tokens[row] for row in batch], ["vector"])[0]
        return unit(vectors)

    def look_inside(self, text: str) -> tuple[NDArray[np.float32], States]:
        """Its vector, as a batch of one, and its states."""
        ids = self._token_ids(text)
        vector, *layers = self._run([ids], ["vector", *(f"states{layer}" for layer in STATE_LAYERS)])
        values = np.hstack([unit(layer[0] - layer[0].mean(axis=1, keepdims=True)) for layer in layers])
        # A token is spelled with one character for each byte. The first and the last only frame the text.
        sizes = [0, *(len(self._tokenizer.id_to_token(each) or "") for each in ids[1:-1]), 1]
        return unit(vector), States(text, values, np.cumsum(sizes))

    def _token_ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text[:MAX_CHARACTERS], encode_special_tokens=True).ids

    def _run(self, batch: list[list[int]], outputs: list[str]) -> list[NDArray[np.float32]]:
        tokens, mask = self._runtime.padded(batch)
        places = np.arange(tokens.shape[1])
        local_mask = mask + MASKED * (np.abs(places[:, None] - places) > self._reach)
        return self._runtime.run(outputs, tokens=tokens, global_mask=mask, local_mask=local_mask)


class Embedder:
    """The built-in model's vectors, as they are stored."""

    def __init__(self, folder: Path) -> None:
        self.name = (folder / "name").read_text(encoding="ascii")  # changes whenever the vectors would
        self._encoder = Encoder(folder)
        self._centres: NDArray[np.float32] = np.load(folder / "centres.npy")

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        return stored(self._encoder.encode(texts), texts, self._centres)

    def look_inside(self, text: str) -> tuple[bytes, States]:
        """Its vector and its states, from one run of the model."""
        raw, states = self._encoder.look_inside(text)
        return stored(raw, [text], self._centres)[0], states
