"""One embedder for the whole process, loaded on first use."""

import ctypes
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from huggingface_hub import constants

from holdover.errors import ModelError
from holdover.logs import log

if TYPE_CHECKING:
    from holdover.models.embedder import Embedder

MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
# Raise this with any change to the conversion or to the centres. Stores then re-embed.
_RECIPE = 1
_RETRY_SECONDS = 600

_lock = threading.Lock()
_loaded: "Embedder | None" = None
_failure = ""
_retry_at = 0.0


def model_folder() -> Path:
    return Path(constants.HF_ASSETS_CACHE, "holdover", f"{MODEL.partition('/')[2]}-{_RECIPE}")


def prepared_name() -> str | None:
    """The name that its vectors are stored under, if the model is ready to load."""
    path = model_folder() / "name"
    return path.read_text(encoding="ascii") if path.exists() else None


def load(*, download: bool) -> "Embedder | None":
    """The embedder, or none: everything then works on keywords. A failure is not retried on every call."""
    global _loaded, _failure, _retry_at
    with _lock:
        if _loaded is None and time.monotonic() >= _retry_at and (download or model_folder().exists()):
            try:
                _loaded = _load()
            except ModelError as error:
                _failure, _retry_at = str(error), time.monotonic() + _RETRY_SECONDS
                log.warning("%s Searching by keywords only.", error)
            return_freed_memory()
        return _loaded


def last_failure() -> str:
    return _failure


def release() -> None:
    global _loaded
    with _lock:
        _loaded = None
        return_freed_memory()


def _load() -> "Embedder":
    from holdover.models.embedder import Embedder

    folder = model_folder()
    try:
        if not folder.exists():
            from holdover.models.prepare import prepare

            prepare(MODEL, folder)
        return Embedder(folder)
    except Exception as error:  # the hub, the tokenizer and the runtime share no narrower error
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if folder.exists():
            raise ModelError(f"The embedding model does not load: {cause}. Delete {folder} to rebuild it.") from error
        raise ModelError(f"The embedding model is not available: {cause}.") from error


def return_freed_memory() -> None:
    """Loading the model or an index needs far more than using it, and glibc keeps the difference unless asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
