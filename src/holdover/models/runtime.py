"""Runs a shipped graph over a folder of converted weights, on ONNX Runtime."""

import json
import os
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS = 256
MAX_CHARACTERS = 8 * MAX_TOKENS  # spares tokenising text that would be cut anyway
MASKED = np.float32(-1e4)
_BATCH_TOKENS = 256  # larger batches are no faster, and hold more memory


class Runtime:
    def __init__(self, graph: str, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it reports to its maker unless told not to
        import onnxruntime

        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        self.width: int = self.config["hidden_size"]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(4, os.process_cpu_count() or 1)
        options.enable_mem_pattern = False  # it would keep a plan and a buffer for every length of text
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # On busy cores a long spin takes time from the thread it waits for. With none, idle cores are 7% slower.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        self._session = onnxruntime.InferenceSession(shipped(graph), options, ["CPUExecutionProvider"])
        self._table = folder / "tokens.bin"

    def run(self, outputs: list[str], **inputs: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        return list(self._session.run(outputs, inputs))

    def padded(self, batch: list[list[int]]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The tokens' rows of the table, and an additive mask that hides the padding."""
        length = max(map(len, batch))
        tokens = np.zeros((len(batch), length, self.width), np.float32)
        mask = np.zeros((len(batch), 1, length, length), np.float32)
        for row, ids in enumerate(batch):
            tokens[row, : len(ids)] = self._look_up(ids)
            mask[row, :, :, len(ids) :] = MASKED
        return tokens, mask

    def _look_up(self, ids: list[int]) -> NDArray[np.float32]:
        # Read row by row: mapped into memory, the whole table of 138 MB or more soon counts against the process.
        rows = np.empty((len(ids), self.width), "<u2")
        with self._table.open("rb", buffering=0) as table:
            for row, token in zip(rows, ids, strict=True):
                table.seek(token * row.nbytes)
                table.readinto(row.data)
        return widened(rows)


def batches(lengths: list[int]) -> Iterator[list[int]]:
    """Rows of like length together, so that little is spent on padding."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[row] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def widened(halves: NDArray[np.uint16]) -> NDArray[np.float32]:
    """A bfloat16 is the upper half of a float32."""
    return (halves.astype(np.uint32) << 16).view(np.float32)


def shipped(name: str) -> bytes:
    return resources.files(__package__).joinpath(name).read_bytes()
