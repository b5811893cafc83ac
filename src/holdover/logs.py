"""The log: what happened and what failed, never what was said.

The library writes to the `holdover` logger. The commands, hooks and server also keep it in a file.
"""

import logging
from contextlib import suppress
from io import TextIOWrapper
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
