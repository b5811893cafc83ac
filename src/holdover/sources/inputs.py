"""One file to import, wherever it lies: on disk, in an archive, compressed, or piped in."""

import gzip
import io
import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from holdover.errors import InputError
from holdover.store.database import to_time

MOST_UNPACKED_BYTES = 64 * 2**30
MOST_TIMES_PACKED = 250  # exports and transcripts unpack to between 3 and 30 times their size
ALWAYS_ALLOWED_BYTES = 256 * 2**20
LONGEST_RECORD = 256 * 2**20

_HEAD_BYTES = 2**16
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"\x28\xb5\x2f\xfd": zstd.open}
_DAMAGE = (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class Input:
    """It can be read any number of times. Whatever goes wrong in reading it is an `InputError` that names it."""

    def __init__(
        self, name: str, opener: Opener, size: int, modified: datetime | None, path: Path | None = None
    ) -> None:
        self.name = name  # for messages. A member of an archive is "export.zip/conversations.json"
        self.size, self.modified = size, modified
        self.path = path  # only if it is a file on disk
        self._opener = opener
        self._raw: IO[bytes] | None = None

    @cached_property
    def place(self) -> PurePosixPath:
        """Its name in parts, as it would be once unpacked."""
        place = PurePosixPath((os.path.abspath(self.path) if self.path else self.name).replace("\\", "/"))
        return place.with_suffix("") if place.suffix.lower() in (".gz", ".zst") else place

    @property
    def head(self) -> bytes:
        """The first 64 KiB."""
        return _head(self)

    @cached_property
    def encoding(self) -> str:
        """UTF-8, or UTF-16 as PowerShell and Excel write it."""
        return json.detect_encoding(self.head)

    @property
    def start(self) -> str:
        """The head as text, without leading space, to recognise a format by."""
        return self.head.decode(self.encoding, "replace").lstrip()

    @cached_property
    def is_packed(self) -> bool:
        with self._explained(), self._opener() as raw:
            return raw.read(4).startswith(tuple(_UNPACKERS))

    @property
    def share_read(self) -> float:
        """How far the reading that is going on has come, from 0 to 1."""
        return min(self._raw.tell() / self.size, 1) if self._raw and self.size else 1

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with self._explained(), ExitStack() as stack:
            raw = self._raw = stack.enter_context(self._opener())
            stack.callback(setattr, self, "_raw", None)
            magic = raw.read(4)
            raw.seek(0)
            unpack = next((unpack for start, unpack in _UNPACKERS.items() if magic.startswith(start)), None)
            read = stack.enter_context(unpack(raw)).read1 if unpack else raw.read
            yield io.BufferedReader(_Metered(read, partial(require_fair_size, self.name, self.size)), _HEAD_BYTES)

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        """Every kind of line end reads as a line feed."""
        encoding = self.encoding
        try:
            with self.open() as file:
                yield io.TextIOWrapper(file, encoding)
        except UnicodeDecodeError:
            raise self.error(f"line {self._undecodable_line()}", "this is not UTF-8. Save the file as UTF-8") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered from 1."""
        with self.text() as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_RECORD), ""), 1):
                if len(line) == LONGEST_RECORD:
                    raise self.error(f"line {number}", f"it is longer than {LONGEST_RECORD >> 20} MiB")
                yield number, line

    def error(self, place: str, problem: object) -> InputError:
        """For instance `raise source.error("line 7", "it has no content")`."""
        return InputError(f"{self.name}, {place}: {str(problem).rstrip('.')}.")

    def _undecodable_line(self) -> int:
        number = 1
        with self.open() as file:
            text = io.TextIOWrapper(file, self.encoding, "replace")
            while (piece := text.readline(_HEAD_BYTES)) and "\ufffd" not in piece:
                number += piece.endswith("\n")
        return number

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}.") from error


def of_file(path: Path) -> Input:
    try:
        state = path.stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return Input(str(path), lambda: path.open("rb"), state.st_size, to_time(state.st_mtime), path)


@lru_cache(maxsize=1)  # every format asks for it in turn, but a folder's heads together would fill the memory
def _head(source: Input) -> bytes:
    head = b""
    with source.open() as file, suppress(EOFError):  # a cut file is still of its format
        while len(head) < _HEAD_BYTES and (more := file.read1(_HEAD_BYTES - len(head))):
            head += more
    return head


def require_fair_size(name: str, packed: int, unpacked: int) -> None:
    limit = min(max(packed * MOST_TIMES_PACKED, ALWAYS_ALLOWED_BYTES), MOST_UNPACKED_BYTES)
    if unpacked > max(limit, packed):
        raise InputError(
            f"{name} unpacks to more than {limit >> 20:,} MiB, the limit for its size. "
            "If you trust it, unpack it yourself and import that."
        )


class _Metered(io.RawIOBase):
    """Compressed data does not say how large it is, so it is measured as it comes."""

    def __init__(self, read: Callable[[int], bytes], check: Callable[[int], None]) -> None:
        self._read, self._check, self._count = read, check, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._count

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        self._count += len(data)
        self._check(self._count)
        return len(data)
