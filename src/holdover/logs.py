"""The log: what happened and what failed, never what was said.

The library writes to the `holdover` logger. The commands, hooks and server also keep it in a file.
"""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from io import TextIOWrapper
from itertools import filterfalse
from logging.handlers import RotatingFileHandler
from pathlib import Path

from holdover.files import make_private_folder, open_private
from holdover.text.redact import redact

log = logging.getLogger("holdover")


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        make_private_folder(Path(self.baseFilename).parent)
        return open(self.baseFilename, "a", encoding="utf-8", errors="replace", opener=open_private)

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))

    def handleError(self, record: logging.LogRecord) -> None:
        """A full or read-only disk is reported where it hurts, and must not also fail here."""

    def close(self) -> None:
        with suppress(OSError):
            super().close()


def log_file(home: Path) -> Path:
    return home / "holdover.log"


def log_to_file(home: Path, level: str = "info") -> None:
    for earlier in [handler for handler in log.handlers if isinstance(handler, _PrivateLog)]:
        log.removeHandler(earlier)
        earlier.close()
    handler = _PrivateLog(log_file(home), maxBytes=1_000_000, backupCount=1, delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(level.upper())
    log.propagate = False


def entries(home: Path) -> list[str]:
    """Oldest first. One with a traceback has several lines."""
    return [entry for file in _files(home) for entry in _entries(file)]


def remove_entries(home: Path, is_unwanted: Callable[[str], object]) -> None:
    """In place, because running processes go on adding to the file that they have open."""
    for file in _files(home):
        if any(map(is_unwanted, found := _entries(file))):
            file.write_text("".join(filterfalse(is_unwanted, found)), encoding="utf-8")


def has_traceback(entry: str) -> bool:
    return "\nTraceback" in entry


def _files(home: Path) -> list[Path]:
    return sorted(home.glob(f"{log_file(home).name}*"), reverse=True)


def _entries(file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8", errors="replace")
    return list(filter(None, re.split(r"(?m)^(?=\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,)", text)))
