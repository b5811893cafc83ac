"""Text to int8 vectors, on ONNX Runtime."""

import json
import os
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS = 256
_MAX_CHARACTERS = 8 * MAX_TOKENS  # spares tokenising text that would be cut anyway
_BATCH_TOKENS = 256  # larger batches are no faster, and hold more memory
_MASKED = np.float32(-1e4)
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
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        graph = resources.files(__package__).joinpath("encoder.onnx").read_bytes()
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._table = folder / "tokens.bin"

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = [self._token_ids(text) for text in texts]
        vectors = np.empty((len(texts), self._width), np.float32)
        for batch in _batches([len(ids) for ids in tokens]):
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
        return self._tokenizer.encode(text[:_MAX_CHARACTERS], encode_special_tokens=True).ids

    def _run(self, batch: list[list[int]], outputs: list[str]) -> list[NDArray[np.float32]]:
        length = max(map(len, batch))
        tokens = np.zeros((len(batch), length, self._width), np.float32)
        mask = np.zeros((len(batch), 1, length, length), np.float32)
        for row, ids in enumerate(batch):
            tokens[row, : len(ids)] = self._look_up(ids)
            mask[row, :, :, len(ids) :] = _MASKED
        places = np.arange(length)
        local_mask = mask + _MASKED * (np.abs(places[:, None] - places) > self._reach)
        return list(self._session.run(outputs, {"tokens": tokens, "global_mask": mask, "local_mask": local_mask}))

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
        return self._stored(self._encoder.encode(texts), texts)

    def look_inside(self, text: str) -> tuple[bytes, States]:
        """Its vector and its states, from one run of the model."""
        raw, states = self._encoder.look_inside(text)
        return self._stored(raw, [text])[0], states

    def _stored(self, raw: NDArray[np.float32], texts: Sequence[str]) -> list[bytes]:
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
