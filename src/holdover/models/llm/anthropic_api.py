"""The Anthropic API, through its own SDK."""

from holdover.errors import LlmError
from holdover.models.llm import KEY_VARIABLE, Reply, Request, own_key, refused
from holdover.settings import Settings

_MODEL = "claude-haiku-5-5"


def complete(settings: Settings, request: Request) -> Reply:
    try:
        import anthropic
    except ImportError:
        raise LlmError("The Anthropic SDK is not installed. Install Holdover with its `anthropic` extra.") from None
    try:
        with anthropic.Anthropic(
            api_key=own_key(settings), base_url=settings.llm_url or None, timeout=settings.llm_seconds, max_retries=0
        ) as client:
            if not (client.api_key or client.auth_token or client.credentials):
                raise LlmError(f"No key for the Anthropic API. Set {KEY_VARIABLE} or llm_key_command.")
            message = client.messages.create(
                model=settings.llm_model or _MODEL,
                max_tokens=request.max_tokens,
                system=request.instructions,
                messages=[{"role": "user", "content": request.text}],
                output_config={"format": {"type": "json_schema", "schema": anthropic.transform_schema(request.schema)}},
            )
    except anthropic.APIStatusError as error:
        raise refused("The Anthropic API", error.status_code) from None
    except anthropic.APITimeoutError:
        raise LlmError(f"The Anthropic API did not answer in {settings.llm_seconds:g} seconds.", billed=True) from None
    except anthropic.AnthropicError as error:
        raise LlmError(f"Cannot reach the Anthropic API ({type(error).__name__}).") from None
    if not isinstance(message, anthropic.types.Message) or not message.usage:
        raise LlmError("The server's answer is not a message of the Anthropic API. Check llm_url.")
    text = "".join(block.text for block in message.content if block.type == "text")
    return Reply(text, message.usage.input_tokens + message.usage.output_tokens)
