"""Everything that the caller has, as a download."""

import os
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain
from typing import IO, Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from holdover.interfaces.http.access import AllMine, ProjectName
from holdover.upkeep.exports.writing import ExportFormat

router = APIRouter(tags=["upkeep"])

_FILES = {"jsonl": ("application/jsonl", "holdover.jsonl"), "markdown": ("text/markdown", "holdover.md")}
_CHUNK_BYTES = 1 << 16


def _until_sent(memory: AllMine) -> Iterator[ExitStack]:
    """Unwound when the answer ends or the client leaves, and before the store is let go."""
    with ExitStack() as stack:
        yield stack


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type, _ in _FILES.values()}}},
)
def export(
    memory: AllMine,
    until_sent: Annotated[ExitStack, Depends(_until_sent)],
    format: ExportFormat = "jsonl",
    project: Annotated[ProjectName | None, Query(description="Only this one. By default, all.")] = None,
) -> StreamingResponse:
    """Of one moment. If it fails midway the connection is dropped, so a part cannot pass for the whole."""
    chunks = until_sent.enter_context(closing(_piped(lambda file: memory.export(file, format=format, project=project))))
    first = next(chunks, b"")  # so that a refusal still gets its own status
    media_type, name = _FILES[format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chain([first], chunks), media_type=media_type, headers=headers)


def _piped(write: Callable[[IO[bytes]], object]) -> Generator[bytes]:
    """What `write` writes, as it is read: it is neither held in memory nor put on the disk unencrypted."""
    out_of, into = os.pipe()

    def fill() -> None:
        with open(into, "wb") as file:
            write(file)

    with ThreadPoolExecutor(1) as thread, open(out_of, "rb") as pipe:  # closing the pipe stops the writer
        writing = thread.submit(fill)
        while chunk := pipe.read(_CHUNK_BYTES):
            yield chunk
        writing.result()
