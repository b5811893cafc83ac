"""The outermost layer: counts and logs each request, marks each answer private, and answers for any failure."""

import time
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from holdover.facade.people import People
from holdover.interfaces.http.errors import response_to
from holdover.logs import log

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class Metrics:
    """No label takes its value from a request, so a caller can neither add series nor learn of another."""

    def __init__(self, people: People) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "holdover_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "holdover_request_seconds", "Time to answer.", ["method", "route"], buckets=_SECONDS, registry=registry
        )
        self.in_progress = Gauge("holdover_requests_in_progress", "Requests not yet answered.", registry=registry)
        self.work_failures = Counter(
            "holdover_work_failures", "Times that a store's background work could not run.", registry=registry
        )
        Gauge("holdover_open_stores", "Stores held open.", registry=registry).set_function(lambda: len(people.users()))


class Recording:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        status, began = 0, time.perf_counter()

        async def marking(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message.get("headers", ()), *_PRIVATE]
            await send(message)

        try:
            with self._metrics.in_progress.track_inprogress():
                await self._app(scope, receive, marking)
        except Exception as error:  # noqa: BLE001 - the edge: it is logged, without its text
            response = response_to(error)
            if not status:  # otherwise the connection is dropped, so that half an answer cannot pass for a whole one
                await response(scope, receive, marking)
        finally:
            self._record(scope, status, time.perf_counter() - began)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod else "other"
        route = _template(scope)
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        log.debug("%s %s %s in %.1f ms", method, route, status, 1000 * seconds)


def _template(scope: Scope) -> str:
    """Such as /v1/memories/{id}. The path itself is the caller's text."""
    if "endpoint" not in scope:
        return "none"
    if not scope.get("path_params"):
        return str(scope["path"])  # it matched a route letter for letter
    return f"/v1{scope['route'].path}"
