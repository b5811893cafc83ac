"""Gets at a reply without changing how its caller reads it: the bytes are copied as they pass, and parsed later."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any

import httpx2
from anthropic import Stream

from holdover.sources import messages_api
from holdover.sources.messages_api import Reply

_MOST_BYTES = 16_000_000

OnEnd = Callable[[Callable[[], Reply]], None]


def watch(response: httpx2.Response, on_end: OnEnd) -> None:
    """Calls `on_end` once, when the body has been read, has failed, or is closed or dropped."""
    kind = {"content-type": response.headers.get("content-type", "")}
    if response.is_closed:
        on_end(partial(_read, kind, response.content))
    else:
        headers = kind | {"content-encoding": response.headers.get("content-encoding", "identity")}
        response.stream = _Tap(response.stream, lambda body: on_end(partial(_read, headers, body)))


def _read(headers: dict[str, str], body: bytes) -> Reply:
    response = httpx2.Response(200, headers=headers, content=body)
    if "event-stream" in headers["content-type"]:
        return messages_api.streamed_reply(event.json() for event in Stream.raw_events(response) if event.data)
    try:
        message = response.json()
    except json.JSONDecodeError:  # its reader stopped halfway
        return Reply("", "", "")
    return messages_api.reply(message["id"], message["content"])


class _Tap(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, body: Any, on_end: Callable[[bytes], None]) -> None:
        self._body, self._waiting, self._seen = body, [on_end], bytearray()

    def __getattr__(self, name: str) -> Any:
        """The SDK keeps its tracing on the body, and httpx its timing."""
        return getattr(self._body, name)

    def __iter__(self) -> Iterator[bytes]:
        try:
            yield from map(self._keep, self._body)
        finally:
            self._end()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = aiter(self._body)
        try:
            async for chunk in chunks:
                yield self._keep(chunk)
        finally:
            self._end()
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()

    def close(self) -> None:
        self._end()
        self._body.close()

    async def aclose(self) -> None:
        self._end()
        await self._body.aclose()

    def __del__(self) -> None:
        self._end()

    def _keep(self, chunk: bytes) -> bytes:
        if len(self._seen) < _MOST_BYTES:
            self._seen += chunk
        return chunk

    def _end(self) -> None:
        waiting, self._waiting = self._waiting, []
        for on_end in waiting:
            on_end(bytes(self._seen))
