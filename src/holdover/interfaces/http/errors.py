"""The one shape of every failure. What a client is told names nothing on the server."""

import os
import re
import traceback
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from holdover.errors import ExcludedError, ForbiddenError, HoldoverError, InputError, NotFoundError, StoreError
from holdover.logs import log
from holdover.settings import config_folder
from holdover.text.redact import redact

_FAULTS_TOLD, _LONGEST_PLACE = 5, 80
_PLACE = re.compile(r"(?:\b[a-z][\w+]*://|(?<![\w/])(?:~?/|[A-Za-z]:\\))[^\s`'\"]*[^\s`'\".,:;)]")
_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "too_slow",
    413: "too_large",
    415: "not_json",
    422: "invalid",
    429: "rate_limited",
    500: "internal",
    503: "unavailable",
}
_OF_THE_ROUTER = {
    404: "There is no such route. /openapi.json lists them.",
    405: "This route does not take that method. The Allow header lists those that it does.",
}


class Problem(BaseModel):
    code: str = Field(examples=list(_CODES.values()))
    message: str = Field(description="Names the cause, and is fit to show a person.")


class Failure(BaseModel):
    error: Problem


def refusal(error: Exception) -> HTTPException:
    """What the client may know of an error. The rest goes to the log."""
    match error:
        case HTTPException():
            return error
        case RequestValidationError(body=bytes()):
            return HTTPException(415, "Send the body as JSON, with the header Content-Type: application/json.")
        case RequestValidationError():
            return HTTPException(422, _faults(error))
        case InputError():
            return HTTPException(422, str(error))
        case NotFoundError():
            return HTTPException(404, str(error))
        case ExcludedError() | ForbiddenError():
            return HTTPException(403, str(error))
    incident = os.urandom(4).hex()
    # The text of an unforeseen error may quote a query or a memory, so only where it arose is kept.
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("Incident %s: %s", incident, error if isinstance(error, HoldoverError) else f"{type(error)}\n{frames}")
    if isinstance(error, StoreError):
        return HTTPException(503, f"The store cannot be used now (incident {incident}).", {"Retry-After": "5"})
    return HTTPException(500, f"The server failed (incident {incident}).")


def response_to(error: Exception) -> JSONResponse:
    refused = refusal(error)
    status, message = refused.status_code, refused.detail
    if message == HTTPStatus(status).phrase:
        message = _OF_THE_ROUTER.get(status, message)
    problem = {"code": _CODES.get(status, HTTPStatus(status).name.lower()), "message": _printable(message)}
    return JSONResponse({"error": problem}, status, refused.headers)


def shape_errors(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> JSONResponse:
        if isinstance(error, HTTPException) and error.status_code == 405:  # the router names only one route's methods
            routes = [each for each in iter_route_contexts(app.routes) if each.path_regex.match(request.scope["path"])]
            error.headers = {"Allow": ", ".join(sorted({method for each in routes for method in each.methods or ()}))}
        return response_to(error)

    for kind in (HTTPException, RequestValidationError, HoldoverError):
        app.add_exception_handler(kind, handle)


def without_places(text: str, home: Path) -> str:
    """For sentences that are written for whoever runs the server, and name its files and addresses."""
    for folder in (home, config_folder()):  # these may have spaces in them, at which the pattern would stop
        text = text.replace(str(folder), "/folder")
    return _PLACE.sub("[on the server]", text)


def _faults(error: RequestValidationError) -> str:
    return " ".join(map(_fault, error.errors()[:_FAULTS_TOLD]))


def _fault(fault: Mapping[str, object]) -> str:
    match fault:
        case {"type": "json_invalid", "loc": (_, position), "ctx": {"error": cause}}:
            return f"The body is not valid JSON, at character {position}: {cause}."
        case {"loc": (*path,)}:
            place = ".".join(map(str, path))[:_LONGEST_PLACE]
    return f"{place}: {str(fault['msg']).removeprefix('Value error, ')}."


def _printable(message: str) -> str:
    """It may quote the request, which may hold a secret or half of a character."""
    return redact(message.encode(errors="replace").decode())
