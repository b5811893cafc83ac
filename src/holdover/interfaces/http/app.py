"""Puts the server together."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from holdover import __version__
from holdover.facade.people import People
from holdover.facade.tokens import TOKENS, Tokens
from holdover.interfaces.http import health
from holdover.interfaces.http.access import BEARER, refuse_unknown_parameters
from holdover.interfaces.http.errors import Failure, shape_errors
from holdover.interfaces.http.gate import Admission, KnownSites
from holdover.interfaces.http.housekeeper import Housekeeper
from holdover.interfaces.http.mcp import McpEndpoint
from holdover.interfaces.http.metrics import Metrics, Recording
from holdover.interfaces.http.routes import ROUTERS
from holdover.interfaces.web import routes, sign_in
from holdover.interfaces.web.files import PageFiles
from holdover.settings import Settings, load_settings

_FAILURES: dict[int | str, dict[str, Any]] = {
    statuses: {"model": Failure, "description": whose}
    for statuses, whose in [("4XX", "The request is at fault."), ("5XX", "The server or its store is.")]
}


def create_app(
    store: str | os.PathLike[str] | None = None, *, hosts: Iterable[str] = (), work: bool = True, **options: Any
) -> FastAPI:
    """`hosts` adds to `serve_hosts`. Without `work` no jobs are run. `options` are those of `Holdover`."""
    settings = load_settings({name: value for name, value in options.items() if name in Settings._fields})
    options |= {"interface": "http"}
    people = People(store, most_users=settings.serve_open_users + 1, **options)  # one more for the tokens
    visitors, tokens, metrics = People(store, most_users=1, **options), Tokens(people), Metrics(people)
    # A language model may take minutes over a job, so it has a thread to itself.
    lanes = {False, settings.has_llm} if work else set()
    housekeepers = [Housekeeper(people, visitors, tokens, metrics, llm=llm) for llm in lanes]
    mcp = McpEndpoint(settings.serve_body_bytes)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with people, visitors, ExitStack() as running:
            await run_in_threadpool(_warm_up, people)
            for housekeeper in housekeepers:
                housekeeper.start()
                running.callback(housekeeper.stop)
            async with mcp.manager.run():
                yield

    app = _described(lifespan=lifespan, middleware=_layers(settings, hosts, tokens, metrics))
    app.state.people, app.state.tokens, app.state.metrics = people, tokens, metrics
    app.state.housekeepers = housekeepers
    shape_errors(app)
    app.include_router(health.router)
    app.include_router(sign_in.public)
    for router in (*ROUTERS, routes.router, sign_in.router):
        app.include_router(router, prefix="/v1", dependencies=[BEARER, Depends(refuse_unknown_parameters)])
    app.router.routes.append(Route("/mcp", mcp, methods=["POST"]))
    return app


def _described(**parts: Any) -> FastAPI:
    return FastAPI(
        title="Holdover",
        summary="Long-term memory for Claude. The token decides whose.",
        version=__version__,
        responses=_FAILURES,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        docs_url=None,  # those pages run scripts from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # it can see bodies
        **parts,
    )


def _layers(settings: Settings, hosts: Iterable[str], tokens: Tokens, metrics: Metrics) -> list[Middleware]:
    """Outermost first."""
    origins = [origin.lower().rstrip("/") for origin in settings.serve_origins]
    anything = {"allow_methods": ["*"], "allow_headers": ["*"], "expose_headers": ["*"]}
    return [
        Middleware(Recording, metrics),
        Middleware(KnownSites, [*settings.serve_hosts, *hosts], origins),
        Middleware(PageFiles),
        *[Middleware(CORSMiddleware, origins, **anything)] * bool(origins),  # type: ignore[arg-type]
        Middleware(Admission, tokens, settings),
    ]


def _warm_up(people: People) -> None:
    """The model is loaded before the first request, and once for all users."""
    with people.open(TOKENS) as any_store:
        any_store.warm_up()
