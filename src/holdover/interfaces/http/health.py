"""For whatever watches the server."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

router = APIRouter(tags=["health"])

_NO_TOKEN = {"security": []}  # type: ignore[var-annotated]


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz", openapi_extra=_NO_TOKEN)
async def live() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz", openapi_extra=_NO_TOKEN)
def ready(request: Request) -> Health:
    """The store answers too. Otherwise this is a 503."""
    request.app.state.tokens.user_of("")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """In Prometheus's text format. Any token will do."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
