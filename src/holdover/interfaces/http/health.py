"""For whatever watches the server."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from holdover.interfaces.http.access import BEARER

router = APIRouter(tags=["health"])

_PLAIN_TEXT: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}}


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def live() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz")
def ready(request: Request) -> Health:
    """The store answers too. Otherwise this is a 503."""
    request.app.state.tokens.user_of("")
    return Health()


@router.get("/metrics", response_class=Response, responses=_PLAIN_TEXT, dependencies=[BEARER])
def metrics(request: Request) -> Response:
    """In Prometheus's text format. Any token will do."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
