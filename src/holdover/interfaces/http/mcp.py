"""The MCP tools over streamable HTTP. Each request stands alone, so any server can answer it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from fastapi.exceptions import RequestValidationError
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from holdover import Holdover
from holdover.capture.trust import ModelWrites
from holdover.interfaces.http.access import Name, ProjectName, opened
from holdover.interfaces.http.errors import refusal
from holdover.interfaces.http.shapes import Body
from holdover.interfaces.mcp.server import tool_server


class _Place(Body):
    project: ProjectName | None = None
    session: Name | None = None  # whose observed turns can support the model's writes


_asking: ContextVar[tuple[Request, _Place]] = ContextVar("asking")
_memory: ContextVar[Holdover] = ContextVar("memory")


class _Caller:
    """The tools' host: whoever sent the request that is being answered."""

    def memory(self) -> Holdover:
        return _memory.get()

    def writes(self) -> ModelWrites:
        return self.memory().as_model(_asking.get()[1].session)


@contextmanager
def _calling() -> Iterator[None]:
    request, place = _asking.get()
    try:
        with opened(request, place.project) as own, _memory.set(own.during(place.session) if place.session else own):
            yield
    except Exception as error:  # noqa: BLE001 - the edge: the SDK would log its text
        raise ToolError(refusal(error).detail) from None


class McpEndpoint:
    def __init__(self, most_bytes: int) -> None:
        server = tool_server(_Caller(), _calling)
        server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            max_request_body_size=most_bytes,
            # The gate has checked Host and Origin, against the deployment's own names.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self.manager = server.session_manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            place = _Place.model_validate(dict(request.query_params))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        with _asking.set((request, place)):
            await self.manager.handle_request(scope, receive, send)
