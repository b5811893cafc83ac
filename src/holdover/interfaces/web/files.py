"""Serves the page's own files. They hold nothing of any user, so they need no token."""

from collections.abc import Iterator
from pathlib import Path

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`, which on Windows takes the registry's word that a script is plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}


class PageFiles:
    """A request's path is only ever looked up, and never joined to a folder."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._files = app, dict(_files())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] not in ("GET", "HEAD") or scope["path"] not in self._files:
            return await self._app(scope, receive, send)
        content, kind = self._files[scope["path"]]
        return await Response(content, headers=_HEADERS, media_type=kind)(scope, receive, send)


def _files() -> Iterator[tuple[str, tuple[bytes, str]]]:
    """All are read at the start, so that an upgrade cannot hand a running server's page half of each version."""
    for file in STATIC.rglob("*.*"):
        if kind := _TYPES.get(file.suffix):
            name = file.relative_to(STATIC).as_posix()
            yield "/" if name == "index.html" else f"/page/{name}", (file.read_bytes(), kind)
