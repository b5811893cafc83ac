"""The routes by which the page signs in and out."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from holdover import InputError
from holdover.facade.sign_in import SignIn
from holdover.interfaces.http.access import Everyone
from holdover.interfaces.http.limits import read_body
from holdover.interfaces.http.shapes import Body

public, router = APIRouter(tags=["page"]), APIRouter(tags=["page"])

_MOST_BYTES = 1_000


class Code(Body):
    code: str


class SignedIn(BaseModel):
    token: str


_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": Code.model_json_schema()}}}}


@public.post("/sign-in", openapi_extra=_BODY)
async def sign_in(request: Request, people: Everyone) -> SignedIn:
    """Exchange the one-time code of `holdover serve --open` for a token that lasts a day."""
    try:  # anyone may call this, so the body is read here, under a small limit
        given = Code.model_validate_json(await read_body(request, _MOST_BYTES))
    except ValidationError, ClientDisconnect:
        raise InputError('The body must be JSON like {"code": "..."}.') from None
    return SignedIn(token=await run_in_threadpool(SignIn(people).exchange, given.code))


@router.post("/sign-out", status_code=204)
def sign_out(request: Request, people: Everyone) -> None:
    """Revoke the caller's token, if signing in made it."""
    SignIn(people).sign_out(request.headers["authorization"].split()[-1])
