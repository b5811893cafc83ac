"""The one seam to a language model. Each provider is a module with a `complete` function."""

import os
from importlib import import_module
from typing import Any, NamedTuple

from holdover.errors import LlmError
from holdover.models.remote import key_from, refusal
from holdover.settings import Settings
from holdover.text.lines import one_line

KEY_VARIABLE = "HOLDOVER_LLM_KEY"
OLLAMA = "http://localhost:11434/v1"
_MODULES = {"anthropic": "anthropic_api", "claude": "claude_cli", "openai": "openai_api"}


class Request(NamedTuple):
    instructions: str
    text: str
    schema: dict[str, Any]  # of the JSON that is wanted
    max_tokens: int


class Reply(NamedTuple):
    text: str
    tokens: int | None  # in and out together, if the provider says


def complete(settings: Settings, request: Request) -> Reply:
    """One call, with no retry: the job queue does that. Any failure is an `LlmError`."""
    reply: Reply = import_module(f"{__name__}.{_MODULES[settings.llm]}").complete(settings, request)
    return reply


def own_key(settings: Settings) -> str | None:
    """The key that the person gave to Holdover in particular."""
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        return key
    return key_from(settings.llm_key_command, "llm_key_command", LlmError) if settings.llm_key_command else None


def refused(who: str, status: int) -> LlmError:
    return LlmError(one_line(refusal(who, status, "llm_model and llm_url")))
