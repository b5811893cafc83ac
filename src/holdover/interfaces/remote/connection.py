"""Requests to the server. Each ends within its time, with an answer or one of the library's errors."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any

import httpx2

from holdover import __version__
from holdover.errors import ForbiddenError, HoldoverError, InputError, NotFoundError, ServerError
from holdover.interfaces.remote.address import is_loopback, token_for
from holdover.memory import to_plain
from holdover.text.lines import one_line

PATIENT_SECONDS = 60  # for a person or a worker. A hook waits `server_seconds`
_ERRORS: dict[int, type[HoldoverError]] = {403: ForbiddenError, 404: NotFoundError, 422: InputError}
_LONGEST_MESSAGE = 400


class SlowServerError(ServerError):
    """It may have carried the request out all the same."""


class Connection:
    """Threads may share it. It follows no redirect, which could take the token or the text elsewhere."""

    def __init__(self, address: str, token: str | None = None) -> None:
        self.address, self._token = address, token
        self.resting_until = 0.0  # on the monotonic clock. Until then hooks do not wait for it

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, Any] | None = None,
        seconds: float = PATIENT_SECONDS,
    ) -> Any:
        content = None if body is None else json.dumps(to_plain(body)).encode()
        parts = self._parts(path, query or {}, seconds)
        with self._explaining(seconds):
            response = _within(seconds, lambda: self._client.request(method, content=content, **parts))
        return self._answer(response)

    def download(self, path: str, query: Mapping[str, Any]) -> Iterator[bytes]:
        """It may take any time, as long as it keeps coming."""
        parts = self._parts(path, query, PATIENT_SECONDS)
        with self._explaining(PATIENT_SECONDS), self._client.stream("GET", **parts) as response:
            if not response.is_success or "Content-Disposition" not in response.headers:
                response.read()
                raise self._refusal(response)
            yield from response.iter_bytes()

    def _parts(self, path: str, query: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        # Read each time, so that a new token takes effect in sessions that are running.
        headers = {"Authorization": f"Bearer {self._token or token_for(self.address)}"}
        headers |= {"Content-Type": "application/json", "User-Agent": f"holdover/{__version__}"}
        params = {name: value for name, value in query.items() if value is not None}
        return {"url": f"{self.address}/v1{path}", "params": params, "headers": headers, "timeout": seconds}

    @contextmanager
    def _explaining(self, seconds: float) -> Iterator[None]:
        try:
            yield
        except Empty, httpx2.TimeoutException:
            raise SlowServerError(f"{self.address} did not answer within {seconds:g} seconds.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise ServerError(f"Cannot reach {self.address}: {cause}.") from None

    @cached_property
    def _client(self) -> httpx2.Client:
        url = httpx2.URL(self.address)
        if url.scheme == "http":  # a proxy named in the environment would see the token, and no certificate is needed
            return httpx2.Client(trust_env=False, verify=False)
        return httpx2.Client(trust_env=not is_loopback(url.host), verify=httpx2.create_ssl_context())

    def _answer(self, response: httpx2.Response) -> Any:
        answer = _json_in(response)
        if response.status_code == httpx2.codes.NO_CONTENT or (response.is_success and answer is not None):
            return answer
        raise self._refusal(response)

    def _refusal(self, response: httpx2.Response) -> HoldoverError:
        status = response.status_code
        if status == httpx2.codes.UNAUTHORIZED:
            fix = f"Give it a new one with `holdover install --server {self.address}`."
            return ServerError(f"{self.address} does not accept your token. {fix}")
        match _json_in(response):
            case {"error": {"message": str(message)}} if status in _ERRORS:
                return _ERRORS[status](one_line(message, _LONGEST_MESSAGE))
            case {"error": {"message": str(message)}}:
                return ServerError(f"{self.address} answered: {one_line(message, _LONGEST_MESSAGE)}")
        return ServerError(f"{self.address} gave an answer that is not Holdover's (status {status}).")


def _json_in(response: httpx2.Response) -> Any:
    with suppress(ValueError, RecursionError):
        return response.json()
    return None


def _within[Result](seconds: float, call: Callable[[], Result]) -> Result:
    """The library's time-outs are for each step, and none covers looking up a name."""
    outcome: SimpleQueue[Result | Exception] = SimpleQueue()

    def run() -> None:
        try:
            outcome.put(call())
        except Exception as error:  # noqa: BLE001 - raised again by the thread that waits
            outcome.put(error)

    threading.Thread(target=run, daemon=True).start()
    if isinstance(result := outcome.get(timeout=seconds), Exception):
        raise result
    return result
