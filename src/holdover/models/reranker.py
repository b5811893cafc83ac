"""A cross-encoder: it reads a query and a text together, and scores how well the text answers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from holdover.models.runtime import MAX_CHARACTERS, MAX_TOKENS, Runtime, batches
from holdover.models.unigram import Unigram

MAX_QUERY_TOKENS = 64


class Reranker:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Unigram(folder)
        self._runtime = Runtime("reranker.onnx", folder)

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text, from about -11 to 11. Higher is better."""
        start, end = self._runtime.config["bos_token_id"], self._runtime.config["eos_token_id"]
        opening = [start, *self._token_ids(query, MAX_QUERY_TOKENS), end, end]
        pairs = [[*opening, *self._token_ids(text, MAX_TOKENS - len(opening) - 1), end] for text in texts]
        scores = np.empty(len(pairs), np.float32)
        for batch in batches([len(ids) for ids in pairs]):
            tokens, mask = self._runtime.padded([pairs[row] for row in batch])
            scores[batch] = self._runtime.run(["score"], tokens=tokens, mask=mask)[0][:, 0]
        return [float(score) for score in scores]

    def _token_ids(self, text: str, most: int) -> list[int]:
        return self._tokenizer.token_ids(text[:MAX_CHARACTERS])[:most]
