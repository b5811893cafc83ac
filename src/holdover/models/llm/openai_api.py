"""Any server with OpenAI's chat completions endpoint, such as Ollama or llama.cpp."""

import os
from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel, Field, ValidationError

from holdover.errors import LlmError
from holdover.models.llm import OLLAMA, Reply, Request, own_key, refused
from holdover.models.remote import post
from holdover.settings import Settings


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def complete(settings: Settings, request: Request) -> Reply:
    if not settings.llm_model:
        raise LlmError("An OpenAI-compatible server needs a model's name. Set llm_model.")
    url = (settings.llm_url or OLLAMA).rstrip("/").removesuffix("/chat/completions")
    host = urlsplit(url).hostname
    is_openai = host == "api.openai.com"  # its key goes to no other server
    key = own_key(settings) or (os.environ.get("OPENAI_API_KEY") if is_openai else None)
    schema = {"name": "answer", "strict": True, "schema": request.schema}
    body = {
        "model": settings.llm_model,
        "messages": [{"role": "system", "content": request.instructions}, {"role": "user", "content": request.text}],
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    # OpenAI's newer models refuse both of the fields that other servers need.
    limits = {"max_completion_tokens": request.max_tokens}
    limits = limits if is_openai else {"max_tokens": request.max_tokens, "temperature": 0}
    try:
        response = post(f"{url}/chat/completions", body | limits, key, settings.llm_seconds)
    except httpx2.ReadTimeout:
        raise LlmError(f"{host} did not answer in {settings.llm_seconds:g} seconds.", billed=True) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise LlmError(f"Cannot reach the model's server at {host} ({type(error).__name__}).") from None
    if not response.is_success:
        raise refused(f"The model's server at {host}", response.status_code)
    try:
        completion = _Completion.model_validate_json(response.content)
    except ValidationError:
        raise LlmError(f"The answer from {host} is not a chat completion. Check llm_url.") from None
    usage = completion.usage or _Usage()
    return Reply(completion.choices[0].message.content or "", usage.prompt_tokens + usage.completion_tokens or None)
