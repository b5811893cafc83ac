"""Vectors from any server with OpenAI's embeddings endpoint, in place of the built-in model's."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from holdover.errors import ModelError
from holdover.logs import log
from holdover.models.centring import find_centres, stored, unit
from holdover.models.remote import key_from, post, refusal
from holdover.models.runtime import MAX_CHARACTERS
from holdover.text.redact import redact

MAX_WIDTH = 4096  # every stored vector is held in memory, at a byte for each number
# OpenAI takes 8,192 tokens a text and 300,000 a request. This many cut texts stay within that at a token a byte.
BATCH = 32
PROMPT_SECONDS = 3.0
BATCH_SECONDS = 60.0
PAUSE_SECONDS = 30.0
_OF_THE_INPUT, _SHORTEST_CUT = (400, 413, 422), 100


class _Refused(ModelError):
    pass


class _Embedding(BaseModel):
    index: int
    embedding: list[float]


class _Answer(BaseModel):
    data: list[_Embedding]


class EndpointEmbedder:
    def __init__(self, url: str, model: str, key_command: str, centres_file: Path) -> None:
        self.name = centres_file.stem
        self.key_command = key_command
        self._url, self._model, self._centres_file = url, model, centres_file
        self._centres: NDArray[np.float32] | None = None
        self._keys: dict[str, str] = {}  # by command: a keychain is too slow to ask before every prompt
        self._failure, self._retry_at = "", 0.0

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Any failure is a `ModelError`. Calls then fail at once for a while, so that not every prompt waits."""
        if not texts:
            return []
        if time.monotonic() < self._retry_at:
            raise ModelError(self._failure)
        try:
            return self._embed([_fit_to_send(text) for text in texts])
        except ModelError as error:
            self._failure, self._retry_at = str(error), time.monotonic() + PAUSE_SECONDS
            self._keys = {}  # it may have expired
            raise

    def _embed(self, texts: list[str]) -> list[bytes]:
        # A lone text may be a prompt, with a person waiting. The longest gets a little over twice the time.
        seconds = PROMPT_SECONDS * max(1, len(texts[0]) / 1000) if len(texts) == 1 else BATCH_SECONDS
        raw = self._encode(texts, seconds)  # before the centres, so that a server that hangs costs only this wait
        if self._centres is None:
            self._centres = self._cached_centres()
        if self._centres is None:
            self._centres = self._new_centres(raw.shape[1])
        _check_width(raw.shape[1], self._centres.shape[1])
        return stored(raw, texts, self._centres)

    def _cached_centres(self) -> NDArray[np.float32] | None:
        try:
            centres: NDArray[np.float32] = np.load(self._centres_file)
        except OSError, ValueError, EOFError:
            return None
        return centres

    def _new_centres(self, width: int) -> NDArray[np.float32]:
        centres = find_centres(lambda texts: self._encode(texts, BATCH_SECONDS, width))
        if np.linalg.norm(centres, axis=1).max() > 0.9999:  # centring would leave nothing
            raise ModelError("The embedding endpoint gives the same vector for different texts.")
        try:
            self._centres_file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._centres_file.parent, prefix=".draft-") as scratch:
                np.save(draft := Path(scratch, self._centres_file.name), centres)
                draft.replace(self._centres_file)
        except OSError as error:
            log.warning("The embedding endpoint's centres cannot be cached, so each process asks again: %s", error)
        return centres

    def _encode(self, texts: Sequence[str], seconds: float, width: int = 0) -> NDArray[np.float32]:
        parts = []
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            parts.append(self._encode_batch(batch, seconds))
            _check_width(parts[-1].shape[1], width or parts[0].shape[1])
        return np.concatenate(parts)

    def _encode_batch(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        """A server refuses a whole request for one text that is too long for its model. That one is then cut."""
        try:
            return _vectors(self._ask(texts, seconds), len(texts))
        except _Refused:
            if len(texts) > 1:
                return np.concatenate([self._encode_batch([text], seconds) for text in texts])
            if len(texts[0]) <= _SHORTEST_CUT:
                raise
            return self._encode_batch([texts[0][: len(texts[0]) // 2]], seconds)

    def _ask(self, texts: Sequence[str], seconds: float) -> bytes:
        body = {"model": self._model, "input": list(texts), "encoding_format": "float"}
        key, who = self._key(), "the embedding endpoint"
        try:
            who += f" at {host}" if (host := urlsplit(self._url).hostname) else ""
            response = post(f"{self._url}/embeddings", body, key, seconds)
        except httpx2.TimeoutException:
            raise ModelError(f"No answer from {who} in {seconds:.2g} seconds.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:  # its own message may quote the key
            raise ModelError(f"Cannot reach {who} ({type(error).__name__}).") from None
        if not response.is_success:
            failure = _Refused if response.status_code in _OF_THE_INPUT else ModelError
            raise failure(refusal(f"T{who[1:]}", response.status_code, "its URL and the model's name"))
        return response.content

    def _key(self) -> str | None:
        command, keys = self.key_command, self._keys
        if command and command not in keys:
            keys[command] = key_from(command, "The embedding endpoint's key command", ModelError)
        return keys.get(command)


def _fit_to_send(text: str) -> str:
    """Redacted before it is cut, since half a secret is not recognised. OpenAI refuses an empty text."""
    return redact(text)[:MAX_CHARACTERS].encode(errors="replace").decode().strip() or "."


def _vectors(answer: bytes, count: int) -> NDArray[np.float32]:
    """At unit length, in the order of the texts."""
    try:
        data = sorted(_Answer.model_validate_json(answer).data, key=lambda each: each.index)
    except ValidationError:
        raise ModelError("The embedding endpoint's answer is not a list of embeddings. Check its URL.") from None
    if len(data) != count:
        raise ModelError(f"The embedding endpoint gave {len(data)} vectors for {count} texts.")
    if [each.index for each in data] != list(range(count)):
        raise ModelError("The embedding endpoint's vectors are not numbered as the texts are.")
    for each in data:
        _check_width(len(each.embedding), len(data[0].embedding))
    if (width := len(data[0].embedding)) > MAX_WIDTH:
        raise ModelError(f"The embedding endpoint's vectors are {width} wide, and the limit is {MAX_WIDTH}.")
    rows = np.array([each.embedding for each in data])
    if not np.isfinite(rows).all():
        raise ModelError("The embedding endpoint gave a vector with NaN or infinity in it.")
    if not rows.any(axis=1).all():
        raise ModelError("The embedding endpoint gave an empty or zero vector.")
    return unit((rows / np.abs(rows).max(axis=1, keepdims=True)).astype(np.float32))  # within float32, at any scale


def _check_width(width: int, before: int) -> None:
    if width != before:
        raise ModelError(
            f"The width of the embedding endpoint's vectors changed from {before} to {width}. "
            "If it serves another model now, give that one another name."
        )
