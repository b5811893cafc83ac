"""What every request passes before any route sees it. A path needs a token unless it is named here."""

import asyncio
from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from holdover.facade.tokens import Tokens
from holdover.interfaces.http.errors import response_to
from holdover.interfaces.http.limits import Rate, impatient, read_body
from holdover.settings import Settings

PUBLIC = frozenset({"/openapi.json", "/healthz", "/readyz"})
SIGN_IN = "/sign-in"  # whose body holds a one-time code in place of a token
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REFUSALS_PER_MINUTE = 600
_AT_ONCE_PER_USER = 8  # of the 40 threads, so that one user's slow requests cannot hold up the others


class KnownSites:
    """A page on another site can reach a local port, directly or under a name that it points there."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str], origins: Iterable[str]) -> None:
        self._app, self._origins = app, set(origins)
        self._hosts = [*LOOPBACK, *(_name_in(host) or host for host in hosts)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            self._check(Request(scope))
        await self._app(scope, receive, send)

    def _check(self, request: Request) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name, arrived_at = _name_in(host), (request.scope.get("server") or [None])[0]
        if not name or not (name == arrived_at or any(fnmatchcase(name, known) for known in self._hosts)):
            raise HTTPException(403, "The Host is not a name of this server. The serve_hosts setting adds names.")
        if origin is not None and origin.lower() not in {f"http://{host}", f"https://{host}", *self._origins}:
            raise HTTPException(403, "Pages from that Origin are refused. The serve_origins setting adds sites.")


class Admission:
    """Finds the user, and only then reads the body. It leaves the name in `request.state.user`."""

    def __init__(self, app: ASGIApp, tokens: Tokens, settings: Settings) -> None:
        self._app, self._tokens, self._most_bytes = app, tokens, settings.serve_body_bytes
        self._requests, self._refusals = Rate(settings.serve_requests_per_minute), Rate(_REFUSALS_PER_MINUTE)
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in PUBLIC:
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            if scope["path"] == SIGN_IN:
                self._refusals.spend(_address_of(request))
                return await self._app(scope, receive, send)
            request.state.user = user = await self._user_of(request)
            self._requests.spend(user)
            async with self._turns.setdefault(user, asyncio.Semaphore(_AT_ONCE_PER_USER)):
                body = await read_body(request, self._most_bytes)
                await self._app(scope, _replaying(body, receive), impatient(send))
        except HTTPException as refused:  # answered here, inside CORS, so that an allowed page can read why
            await response_to(refused)(scope, receive, send)
        except ClientDisconnect:
            await response_to(HTTPException(400, "The body was cut short."))(scope, receive, send)

    async def _user_of(self, request: Request) -> str:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        is_given = scheme.lower() == "bearer" and secret.strip()
        if is_given and (user := await run_in_threadpool(self._tokens.user_of, secret.strip())):
            return user
        self._refusals.spend(_address_of(request))
        cause = "The token is unknown, revoked or expired." if is_given else "No bearer token was sent."
        message = f"{cause} `holdover token create` on the server makes one, for the Authorization header."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def _name_in(host: str) -> str | None:
    """Without its port. A setting may also give a whole address."""
    try:
        return urlsplit(host if "://" in host else f"//{host}").hostname
    except ValueError:
        return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
