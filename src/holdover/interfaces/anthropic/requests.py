"""The changes made to a request. Each gives a new one, and leaves the caller's objects as they were."""

import copy
from typing import Any, cast

import httpx2
from anthropic import APIRequest, omit

from holdover.interfaces.anthropic.caller import HEADER
from holdover.sources import messages_api
from holdover.sources.messages_api import Json

_BINDING_BETA = "thinking-binding-controls-2026-08-01"


def is_message(request: APIRequest) -> bool:
    return request.method.lower() == "post" and request.path == "/v1/messages"


def body_of(request: APIRequest) -> Json:
    return cast(Json, request.json)


def header(request: APIRequest, name: str) -> str | None:
    found = (value for key, value in request.headers.items() if key.lower() == name and isinstance(value, str))
    return next(found, None)


def to_send(request: APIRequest, notes: dict[int, str]) -> APIRequest:
    if not notes and header(request, HEADER) is None:
        return request
    body = messages_api.with_notes(body_of(request), notes) if notes else request.json
    return _changed(request, body, {HEADER: omit})


def has_signed_thinking(request: APIRequest) -> bool:
    """Unless the caller has said what is to become of thinking that no longer fits."""
    body = body_of(request)
    if ((body.get("thinking") or {}).get("block_binding") or {}).get("prefix_mismatch_behavior"):
        return False
    return any(messages_api.is_thinking(block) for each in body["messages"] for block in messages_api.blocks(each))


def refuses_thinking(response: httpx2.Response) -> bool:
    """As it does once a note that stood before that thinking has been withdrawn, or could not be read in time."""
    return "thinking" in response.text


def dropping_thinking(request: APIRequest) -> APIRequest:
    """The API can be told to drop just the blocks that no longer fit, but only by a request that turns thinking on."""
    body = body_of(request)
    if (body.get("thinking") or {}).get("type") not in ("adaptive", "enabled"):
        return _changed(request, messages_api.without_thinking(body), {})
    thinking = {**body["thinking"], "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    betas = ",".join(filter(None, [header(request, "anthropic-beta"), _BINDING_BETA]))
    return _changed(request, {**body, "thinking": thinking}, {"anthropic-beta": betas})


def _changed(request: APIRequest, body: object, headers: dict[str, Any]) -> APIRequest:
    """`copy` makes a deep copy of the body that it replaces, which for a long chat costs more than recall."""
    bare = copy.copy(request)
    bare.options = request.options.model_copy(update={"json_data": None})
    return bare.copy(body=body, headers={**request.headers, **headers})
