"""Reads the requests and replies of Anthropic's Messages API, as plain JSON."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Json = Mapping[str, Any]


class Prompt(NamedTuple):
    """A message in which the user said or showed something."""

    place: int  # among the request's messages
    text: str
    digest: str
    reply_digest: str  # of the assistant's message after it, if one comes before the next prompt


class Conversation(NamedTuple):
    prompts: list[Prompt]
    thread: str  # the id of the reply that it goes on from, when the server holds the earlier messages
    in_view_from: int  # the model reads a summary in place of the messages before this one
    has_tool_results: bool  # after the last prompt
    is_repeat: bool  # it must be sent as it was before
    wants_reply: bool


class Reply(NamedTuple):
    id: str
    text: str
    digest: str


def conversation(body: Json, *, is_retry: bool = False) -> Conversation:
    prompts, in_view_from, has_results = list[Prompt](), 0, False
    for index, message in enumerate(body["messages"]):
        content = blocks(message)
        kinds = {block.get("type") for block in content}
        if "compaction" in kinds:
            in_view_from = index
        if message["role"] == "user" and kinds - {"tool_result"} and ("tool_result" not in kinds or "text" in kinds):
            prompts.append(Prompt(index, text := _text(content), _digest(text), ""))
            has_results = False
        elif message["role"] == "user":
            has_results = True
        elif message["role"] == "assistant" and prompts and not prompts[-1].reply_digest:
            prompts[-1] = prompts[-1]._replace(reply_digest=reply("", content).digest)
    thread = (body.get("thread") or {}).get("previous_message_id", "")
    is_repeat = is_retry or bool(body.get("fallback_credit_token"))
    wants_reply = body.get("max_tokens") != 0 and not body.get("compaction")
    return Conversation(prompts, thread, in_view_from, has_results, is_repeat, wants_reply)


def reply(message_id: str, content: Sequence[Json]) -> Reply:
    """Its digest is the same when an app sends it back as one string, or without its thinking."""
    words = "".join(block["text"] for block in content if block.get("type") == "text")
    calls = "".join(block["id"] for block in content if block.get("type") == "tool_use")
    return Reply(message_id, words, _digest("".join(words.split()) + calls))


def streamed_reply(events: Iterable[Json]) -> Reply:
    """As much as has come, if the stream broke off."""
    message_id, content = "", list[Json]()
    for event in events:
        match event:
            case {"type": "message_start", "message": {"id": str(message_id)}}:
                pass
            case {"type": "content_block_start", "content_block": block}:
                content.append(block)
            case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
                content.append({"type": "text", "text": text})
    return reply(message_id, content)


def with_notes(body: Json, notes: Mapping[int, str]) -> Json:
    """Each note as the last block of the message at its index. Only what changes is copied."""
    messages = list(body["messages"])
    for index, note in notes.items():
        messages[index] = {**messages[index], "content": [*blocks(messages[index]), {"type": "text", "text": note}]}
    return {**body, "messages": messages}


def without_thinking(body: Json) -> Json:
    messages = []
    for message in body["messages"]:
        if message["role"] != "assistant":
            messages.append(message)
        elif rest := [block for block in blocks(message) if not is_thinking(block)]:
            messages.append({**message, "content": rest})
    return {**body, "messages": messages}


def is_thinking(block: Json) -> bool:
    return block.get("type") in ("thinking", "redacted_thinking")


def blocks(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _text(content: Sequence[Json]) -> str:
    return "\n".join(block["text"] for block in content if block.get("type") == "text")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
