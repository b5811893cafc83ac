"""How much one caller may ask of the server: the size and depth of a body, and the rate of requests."""

import asyncio
import math
import re
import time
from collections import OrderedDict
from itertools import accumulate

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message, Send

MOST_NESTING = 64
STALL_SECONDS = 120
_CALLERS_TRACKED = 100_000
_STRING = re.compile(rb'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_STEPS = dict.fromkeys(b"[{", 1) | dict.fromkeys(b"]}", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)


async def read_body(request: Request, most_bytes: int) -> bytes:
    """A chunked body states no length, so it is counted as it comes."""
    too_large = HTTPException(413, f"A request holds at most {most_bytes:,} bytes. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(STALL_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most_bytes:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"The body did not arrive within {STALL_SECONDS} seconds.") from None
    if _is_too_deep(whole := bytes(body)):
        raise HTTPException(422, f"JSON may be nested at most {MOST_NESTING} deep.")
    return whole


def impatient(send: Send) -> Send:
    """A client that stops reading an export would otherwise hold its snapshot, which erasure waits for, for ever."""

    async def send_or_give_up(message: Message) -> None:
        async with asyncio.timeout(STALL_SECONDS):
            await send(message)

    return send_or_give_up


def _is_too_deep(body: bytes) -> bool:
    if body.count(b"[") + body.count(b"{") <= MOST_NESTING:
        return False
    brackets = _STRING.sub(b"", body).translate(None, _NOT_BRACKETS)
    return MOST_NESTING + 1 in accumulate(map(_STEPS.__getitem__, brackets))


class Rate:
    """A bucket for each caller, which holds a minute's requests and refills evenly. Only the event loop uses it."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, caller: str) -> None:
        now, most = time.monotonic(), self._per_minute
        left, then = self._buckets.pop(caller, (most, now))
        left = min(most, left + (now - then) * most / 60)
        self._buckets[caller] = (left - (left >= 1), now)
        if len(self._buckets) > _CALLERS_TRACKED:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = math.ceil((1 - left) * 60 / most)
            message = f"More than {most:,} requests a minute. Try again in {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
