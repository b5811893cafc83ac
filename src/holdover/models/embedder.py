"""Text to int8 vectors, on ONNX Runtime."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS = 256
_MAX_CHARACTERS = 8 * MAX_TOKENS  # spares tokenising text that would be cut anyway
_BATCH_TOKENS = 256  # larger batches are no faster, and hold more memory
_MASKED = np.float32(-1e4)


class Encoder:
    """The model's own output: one unit vector for each text."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it reports to its maker unless told not to
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        config = json.loads((folder / "config.json").read_bytes())
        self._width: int = config["hidden_size"]
        self._reach: int = config["local_attention"] // 2
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        del tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(4, os.cpu_count() or 1)
        options.enable_mem_pattern = False  # it would keep a plan and a buffer for every length of text
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(folder / "encoder.onnx", options, ["CPUExecutionProvider"])
        self._table = folder / "tokens.bin"

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = [self._tokenizer.encode(text[:_MAX_CHARACTERS], encode_special_tokens=True).ids for text in texts]
        vectors = np.empty((len(texts), self._width), np.float32)
        for batch in _batches([len(ids) for ids in tokens]):
            vectors[batch] = self._run([tokens[row] for row in batch])
        return unit(vectors)

    def _run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        length = max(map(len, batch))
        tokens = np.zeros((len(batch), length, self._width), np.float32)
        mask = np.zeros((len(batch), 1, length, length), np.float32)
        for row, ids in enumerate(batch):
            tokens[row, : len(ids)] = self._look_up(ids)
            mask[row, :, :, len(ids) :] = _MASKED
        places = np.arange(length)
        local_mask = mask + _MASKED * (np.abs(places[:, None] - places) > self._reach)
        vectors: NDArray[np.float32]
        (vectors,) = self._session.run(None, {"tokens": tokens, "global_mask": mask, "local_mask": local_mask})
        return vectors

    def _look_up(self, ids: list[int]) -> NDArray[np.float32]:
        # Read row by row: mapped into memory, the whole 138 MB table soon counts against the process.
        rows = np.empty((len(ids), self._width), "<u2")
        with self._table.open("rb", buffering=0) as table:
            for row, token in zip(rows, ids, strict=True):
                table.seek(token * row.nbytes)
                table.readinto(row.data)
        return widened(rows)


class Embedder:
    """Vectors as they are stored and compared: centred, then scaled to fill a byte.

    The model's raw cosines all lie above 0.7. Without what every sentence shares, unrelated texts score near zero.
    The centres are fixed, one for English and one for Chinese, so a score means the same in a store of any size.
    """

    def __init__(self, folder: Path) -> None:
        self.name = (folder / "name").read_text(encoding="ascii")  # changes whenever the vectors would
        self._encoder = Encoder(folder)
        self._centres: NDArray[np.float32] = np.load(folder / "centres.npy")

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        raw = self._encoder.encode(texts)
        chinese = np.array([[_chinese_share(text)] for text in texts], np.float32).reshape(-1, 1)
        centred = raw - (1 - chinese) * self._centres[0] - chinese * self._centres[1]
        scaled = centred * (127 / np.abs(centred).max(axis=1, keepdims=True))
        return [row.tobytes() for row in np.rint(scaled).astype(np.int8)]


def widened(halves: NDArray[np.uint16]) -> NDArray[np.float32]:
    """A bfloat16 is the upper half of a float32."""
    return (halves.astype(np.uint32) << 16).view(np.float32)


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    normalised: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return normalised


def _chinese_share(text: str) -> float:
    text = text[:_MAX_CHARACTERS]
    if text.isascii():
        return 0.0
    weight = 3 * sum("\u4e00" <= character <= "\u9fff" for character in text)  # one character says about three letters
    return weight / max(1, weight + sum(character.isascii() and character.isalpha() for character in text))


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Rows of like length together, so that little is spent on padding."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[row] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
