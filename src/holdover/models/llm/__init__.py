"""The one seam to a language model. Each provider is a module with a `complete` function."""

import os
import subprocess
from importlib import import_module
from typing import Any, NamedTuple

from holdover.errors import LlmError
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
    if not settings.llm_key_command:
        return None
    try:
        done = subprocess.run(
            settings.llm_key_command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except subprocess.TimeoutExpired:
        raise LlmError("llm_key_command gave no key within 30 seconds.") from None
    if done.returncode or not (key := done.stdout.decode(errors="replace").strip()):
        raise LlmError(f"llm_key_command gave no key (exit code {done.returncode}).")
    return key


def refused(who: str, status: int) -> LlmError:
    """The body is left out: a server may echo the request, and errors are logged."""
    hints = {
        401: "Check its key.",
        403: "Check its key.",
        404: "Check llm_model and llm_url.",
        429: "It is rate-limited.",
    }
    return LlmError(one_line(f"{who} answered {status}. {hints.get(status, '')}"))
