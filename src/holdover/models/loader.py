"""One of each model for the whole process, loaded on first use."""

import ctypes
import hashlib
import json
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from huggingface_hub import constants

from holdover.logs import log

if TYPE_CHECKING:
    from holdover.models.embedder import Embedder
    from holdover.models.endpoint import EndpointEmbedder
    from holdover.models.reranker import Reranker

MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
# Raise this with any change to the conversion or to the centres. Stores then re-embed.
_RECIPE = 1
_RERANKER_RECIPE = 1
_RETRY_SECONDS = 600


class _Slot[Model]:
    """Holds a model. Each has its own lock, so that one's download does not hold up the other."""

    def __init__(self, title: str, without: str, open_model: Callable[[Path], Model]) -> None:
        self.failure = ""
        self._title, self._without, self._open = title, without, open_model
        self._lock = threading.Lock()
        self._model: Model | None = None
        self._retry_at = 0.0

    def load(self, folder: Path, download: bool) -> Model | None:
        with self._lock:
            if self._model is None and time.monotonic() >= self._retry_at and (download or folder.exists()):
                try:
                    self._model, self.failure = self._open(folder), ""
                except Exception as error:  # noqa: BLE001  the hub, the tokenizer and the runtime share no narrower one
                    self.failure, self._retry_at = self._explain(error, folder), time.monotonic() + _RETRY_SECONDS
                    log.warning("%s %s", self.failure, self._without)
                return_freed_memory()
            return self._model

    def release(self) -> None:
        with self._lock:
            self._model = None

    def _explain(self, error: Exception, folder: Path) -> str:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if folder.exists():
            return f"{self._title} does not load: {cause}. Delete {folder} to rebuild it."
        return f"{self._title} is not available: {cause}."


def _open_embedder(folder: Path) -> Embedder:
    from holdover.models.embedder import Embedder

    if not folder.exists():
        from holdover.models.prepare import prepare_embedder

        prepare_embedder(MODEL, folder)
    return Embedder(folder)


def _open_reranker(folder: Path) -> Reranker:
    from holdover.models.reranker import Reranker

    if not folder.exists():
        from holdover.models.prepare import prepare_reranker

        prepare_reranker(RERANKER, folder)
    return Reranker(folder)


_embedder = _Slot("The embedding model", "Searching by keywords only.", _open_embedder)
_reranker = _Slot("The reranking model", "Searching without it.", _open_reranker)
_endpoints: dict[str, EndpointEmbedder] = {}


def model_folder() -> Path:
    return _asset(f"{MODEL.partition('/')[2]}-{_RECIPE}")


def reranker_folder() -> Path:
    """It exists only once the reranker is ready to load."""
    return _asset(f"{RERANKER.partition('/')[2]}-{_RERANKER_RECIPE}")


def centres_file(name: str) -> Path:
    """Of the endpoint whose vectors are stored under that name."""
    return _asset("endpoints") / f"{name}.npy"


def prepared_name() -> str | None:
    """The name that its vectors are stored under, if the model is ready to load."""
    path = model_folder() / "name"
    return path.read_text(encoding="ascii") if path.exists() else None


def endpoint_name(url: str, model: str) -> str:
    """The name that an endpoint's vectors are stored under. The built-in model's has no hyphen."""
    return "api-" + hashlib.sha256(json.dumps([_base(url), model, _RECIPE]).encode()).hexdigest()[:12]


def load(*, download: bool) -> Embedder | None:
    """The embedder, or none: everything then works on keywords. A failure is not retried on every call."""
    return _embedder.load(model_folder(), download)


def load_reranker(*, download: bool) -> Reranker | None:
    return _reranker.load(reranker_folder(), download)


def endpoint(url: str, model: str, key_command: str) -> EndpointEmbedder:
    """Nothing is sent, and the command is not run, until there is a text to embed."""
    from holdover.models.endpoint import EndpointEmbedder

    name = endpoint_name(url, model)
    embedder = _endpoints.setdefault(name, EndpointEmbedder(_base(url), model, key_command, centres_file(name)))
    embedder.key_command = key_command  # the settings may have changed
    return embedder


def last_failure() -> str:
    return _embedder.failure


def last_reranker_failure() -> str:
    return _reranker.failure


def release() -> None:
    _embedder.release()
    _reranker.release()
    return_freed_memory()


def return_freed_memory() -> None:
    """Loading the model or an index needs far more than using it, and glibc keeps the difference unless asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _asset(name: str) -> Path:
    return Path(constants.HF_ASSETS_CACHE, "holdover", name)


def _base(url: str) -> str:
    return url.rstrip("/").removesuffix("/embeddings")
