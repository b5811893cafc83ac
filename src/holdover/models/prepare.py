"""Fetches a model and converts it, once, into the folder that it is loaded from."""

import hashlib
import itertools
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from holdover.errors import ModelError
from holdover.models.centring import find_centres
from holdover.models.embedder import Encoder
from holdover.models.reranker import Reranker
from holdover.models.runtime import shipped
from holdover.models.unigram import tokenizer_files
from holdover.models.weights import Files, embedder_weights, reranker_weights

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LEAST_COSINE = 0.995
_MOST_SCORE_ERROR = 0.5  # of logits that span about 20


def prepare_embedder(model: str, folder: Path) -> None:
    config, tokenizer, weights = (_fetch(model, name) for name in _FILES)
    with _drafted(folder, config, embedder_weights(weights)) as draft:
        (draft / "tokenizer.json").write_bytes(json.dumps(_slimmed(json.loads(tokenizer.read_bytes()))).encode())
        encoder = Encoder(draft)
        check_against_reference(encoder)
        np.save(draft / "centres.npy", find_centres(encoder.encode))
        del encoder  # Windows cannot rename a folder whose files are mapped
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(folder.name.encode()))
        (draft / "name").write_text(digest.hexdigest()[:12], encoding="ascii")


def prepare_reranker(model: str, folder: Path) -> None:
    config, tokenizer, weights = (_fetch(model, name) for name in _FILES)
    with _drafted(folder, config, reranker_weights(weights)) as draft:
        for name, content in tokenizer_files(json.loads(tokenizer.read_bytes())):
            (draft / name).write_bytes(json.dumps(content).encode())
        check_reranker(Reranker(draft))


def check_against_reference(encoder: Encoder) -> None:
    """The reference vectors come from the same weights run by sentence-transformers."""
    reference = json.loads(shipped("reference.json"))
    cosine = (encoder.encode(list(reference)) * np.array(list(reference.values()))).sum(axis=1).min()
    if not cosine >= _LEAST_COSINE:
        raise ModelError(f"its vectors do not match the reference (cosine {cosine:.3f})")


def check_reranker(reranker: Reranker) -> None:
    """The reference scores come from the same weights run by transformers."""
    reference = json.loads(shipped("reranker_reference.json"))
    errors = [np.subtract(reranker.scores(query, list(each)), list(each.values())) for query, each in reference.items()]
    if not (error := np.abs(np.concatenate(errors)).max()) <= _MOST_SCORE_ERROR:
        raise ModelError(f"its scores do not match the reference (off by {error:.2f})")


@contextmanager
def _drafted(folder: Path, config: Path, weights: Files) -> Iterator[Path]:
    """Built aside and renamed, so that no process ever sees half of it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        shutil.copyfile(config, draft / "config.json")
        for name, array in weights:
            array.tofile(draft / f"{name}.bin")
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # otherwise another process finished first
                raise


def _fetch(model: str, name: str) -> Path:
    """The model is public, so the person's own token is not sent."""
    if isinstance(cached := try_to_load_from_cache(model, name), str):
        return Path(cached)
    # The environment can set any timeout, and the HTTP client overflows past 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    # One plain request first, because with no network the download itself retries for half a minute.
    get_hf_file_metadata(hf_hub_url(model, name), token=False, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    return Path(hf_hub_download(model, name, token=False))


def _slimmed(tokenizer: dict[str, Any]) -> dict[str, Any]:
    """The same tokenizer in half the memory.

    The file lists every pair that spells a token, but only the last merge on the token's own path can ever fire.
    """
    model = tokenizer["model"]
    ranks = {tuple(pair): rank for rank, pair in enumerate(model["merges"])}

    def last_merge(token: str) -> tuple[str, ...]:
        parts = list(token)
        while len(parts) > 2:
            rank, place = min((ranks.get(pair, len(ranks)), at) for at, pair in enumerate(itertools.pairwise(parts)))
            if rank == len(ranks):
                break
            parts[place : place + 2] = [parts[place] + parts[place + 1]]
        return tuple(parts)

    used = set(map(last_merge, model["vocab"]))
    return tokenizer | {"model": model | {"merges": [pair for pair in ranks if pair in used]}}
