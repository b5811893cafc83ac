"""Puts one question to the language model: within the cap, and with one round of repair."""

import json
import re
from collections.abc import Callable, Mapping
from importlib import resources
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from holdover.errors import CapError, LlmError
from holdover.models.llm import Request, complete
from holdover.settings import config_folder
from holdover.text.lines import estimated_tokens
from holdover.workspace import Workspace

_ANSWER_TOKENS = 2_000
_LONGEST_PROMPT = 30_000
# What providers add around a request. `claude -p` sends the most.
_FRAMING_TOKENS = 500
_WRAPPING = re.compile(r"\A\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?)?|```\s*\Z", re.S | re.I)

# Whether a project's text may go to the model.
MaySend = Callable[[str | None], bool]


def _strict(schema: dict[str, Any]) -> None:
    """As structured output needs it. Titles would only cost tokens."""
    schema |= {"additionalProperties": False, "required": list(schema["properties"])}
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
        part.pop("default", None)


class Answer(BaseModel):
    model_config = ConfigDict(json_schema_extra=_strict, allow_inf_nan=False)


def ask[Shape: Answer](
    space: Workspace, prompt: str, given: Mapping[str, object], shape: type[Shape], most_items: int
) -> Shape:
    """`given` goes as JSON, so that nothing in it can pass for part of the prompt. The shape holds one list."""
    schema = shape.model_json_schema()
    for items in schema["properties"].values():
        items["maxItems"] = most_items  # a small model may otherwise repeat itself until it is cut off
    text = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
    request = Request(prompt_text(prompt), text, schema, _ANSWER_TOKENS)
    try:
        return shape.model_validate_json(_call(space, request))
    except ValidationError as error:
        instructions = f"{request.instructions}\n\n{prompt_text('repair')} {_fault(error)}"
    try:
        return shape.model_validate_json(
            _call(space, request._replace(instructions=instructions, max_tokens=2 * _ANSWER_TOKENS))
        )
    except ValidationError as error:
        raise LlmError(f"The language model's answer was not usable, twice: {_fault(error)}.", billed=True) from None


def prompt_text(name: str) -> str:
    """The person's own file, or else the one that ships."""
    own = config_folder() / "prompts" / f"{name}.txt"
    try:
        source = own if own.exists() else resources.files(__package__).joinpath("prompts", own.name)
        text = source.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise LlmError(f"{own} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise LlmError(f"Cannot read {own}: {error.strerror}.") from None
    if not 0 < len(text) <= _LONGEST_PROMPT or "\0" in text:
        raise LlmError(f"{own} must hold 1 to {_LONGEST_PROMPT:,} characters of UTF-8 text. Delete it for the default.")
    return text


def _call(space: Workspace, request: Request) -> str:
    """The most that it could cost is counted first, and put right afterwards. A crash leaves it counted."""
    spend, cap = space.store.spend, space.settings.llm_daily_tokens
    sent = _FRAMING_TOKENS + estimated_tokens(request.instructions + request.text + json.dumps(request.schema))
    most = sent + request.max_tokens
    if not (day := spend.reserve(most, cap)):
        raise CapError(
            f"The language model has reached its daily cap of {cap:,} tokens. Its work goes on tomorrow, "
            "or raise llm_daily_tokens. Local capture is not affected."
            if most <= cap
            else f"The daily cap of {cap:,} tokens is less than one call may take ({most:,}). Raise llm_daily_tokens."
        )
    try:
        reply = complete(space.settings, request)
    except LlmError as error:
        if not error.billed:
            spend.correct(day, -most)
        raise
    spend.correct(day, (reply.tokens or sent + estimated_tokens(reply.text)) - most)
    return _WRAPPING.sub("", reply.text.encode(errors="replace").decode())


def _fault(error: ValidationError) -> str:
    """Without the answer's own words, since this is logged."""
    first = error.errors(include_input=False)[0]
    return f"{first['msg']} at {'.'.join(map(str, first['loc']))}" if first["loc"] else first["msg"]
