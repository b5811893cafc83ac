"""Calls to the server's ordinary routes, from the project in view."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from holdover import NotFoundError
from holdover.interfaces.remote.client import Client
from holdover.interfaces.remote.records import from_plain

PAGE = 500
# The server refuses a project on the other routes.
_IN_A_PROJECT = re.compile(r"/(?:memories(?!.*share$)|recall|search-history|why|brief|team)")
_TEXTS = ("content", "query", "prompt")


class Calls(Client):
    def _call[Record](
        self, kind: type[Record], method: str, path: str, body: Mapping[str, Any] | None = None, /, **query: Any
    ) -> Record:
        return from_plain(kind, self._send(method, path, body, **query))

    def _send(self, method: str, path: str, body: Mapping[str, Any] | None = None, /, **query: Any) -> Any:
        sent = body and self.without_secrets(body)
        return self.connection.request(
            method, path, sent, query | {"project": self.project if _IN_A_PROJECT.match(path) else None}
        )

    def _pages[Record](self, kind: type[Record], path: str, /, **query: Any) -> Iterator[Record]:
        cursor = ""
        while cursor is not None:
            page = self._send("GET", path, limit=PAGE, cursor=cursor or None, **query)
            yield from (from_plain(kind, item) for item in page["items"])
            cursor = page["next"]

    def without_secrets(self, body: Mapping[str, Any]) -> dict[str, Any]:
        sent = {name: value for name, value in body.items() if value is not None}
        sent |= {name: self.redacted(sent[name]) for name in _TEXTS if sent.get(name)}
        return sent | ({"tags": [self.redacted(tag) for tag in sent["tags"] if tag]} if "tags" in sent else {})


def segment(given: str) -> str:
    """The model chooses ids, and one must not be able to name another route."""
    if not (name := given.strip()).replace("-", "").isalnum():
        raise NotFoundError(f"Nothing has the id {name[:40]!r}.")
    return quote(name[:64])
