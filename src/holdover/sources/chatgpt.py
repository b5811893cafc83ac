"""Reads ChatGPT's export: the branch of each conversation that was last on screen, and the custom instructions."""

import re
from collections.abc import Iterator
from typing import Any

from holdover.capture.intake import digest
from holdover.errors import InputError
from holdover.sources import statements
from holdover.sources.chats import branch, message_id
from holdover.sources.claude_code import Said
from holdover.sources.found import Conversation, Entry, Found, Skipped, Surroundings
from holdover.sources.inputs import Input
from holdover.sources.json_records import has_keys, mapping, records, sequence, string
from holdover.sources.times import time_or_none

_SPOKEN = ("text", "multimodal_text")
_CITATION = re.compile(r" ?\ue200[^\ue200\ue201]{0,2000}\ue201|[\ue200-\ue206]|【[\d:]{1,12}†[^】]{0,200}】")


def recognises(source: Input) -> bool:
    return has_keys(source, "mapping", "current_node|create_time|children|author")


def read(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    # Each conversation has a copy of the instructions as they stood, and only the newest in any shard still holds.
    newest, instructions = surroundings.once(__name__, lambda: [0.0]), list[Entry]()
    for place, chat, _ in records(source, lambda record: "mapping" in record):
        if not isinstance(chat, dict) or not isinstance(chat.get("mapping"), dict):
            raise source.error(place, 'it is not a conversation, as it has no "mapping"')
        try:
            messages = _on_screen(chat)
        except InputError as error:
            raise source.error(place, error) from None
        yield (conversation := _conversation(chat, messages))
        spoken = sum(bool(_words(mapping(node, "message"))) for node in chat["mapping"].values())
        yield Skipped("message that was edited or answered again", place, spoken - len(list(conversation.said)))
        at = time_or_none(chat.get("create_time"))
        if at and at.timestamp() >= newest[0] and (given := list(_instructions(place, messages))):
            newest[0], instructions = at.timestamp(), [each._replace(said_at=at) for each in given]
    yield from instructions


def _on_screen(chat: dict[str, Any]) -> list[dict[str, Any]]:
    nodes = chat["mapping"]
    parents = {key: string(node, "parent") for key, node in nodes.items()}
    keys = branch(parents, string(chat, "current_node")) if any(parents.values()) else list(nodes)
    return [{"id": key} | message for key in keys if (message := mapping(nodes[key], "message"))]


def _conversation(chat: dict[str, Any], messages: list[dict[str, Any]]) -> Conversation:
    at = chat.get("create_time")
    session = string(chat, "conversation_id") or string(chat, "id") or digest(at, next(iter(chat["mapping"]), None))
    is_remembered = not chat.get("is_do_not_remember")
    said = []
    for message in messages:
        if text := _words(message):
            at = time_or_none(message.get("create_time")) or time_or_none(at)
            role = message["author"]["role"]
            said.append(Said(message_id(session, message["id"]), role, text, at, None, is_remembered))
    return Conversation(session, said)


def _words(message: dict[str, Any]) -> str:
    content = mapping(message, "content")
    if (
        mapping(message, "author").get("role") not in ("user", "assistant")
        or message.get("recipient") not in (None, "all")
        or mapping(message, "metadata").get("is_visually_hidden_from_conversation")
        or content.get("content_type", "text") not in _SPOKEN
    ):
        return ""
    # A part that is not text is a picture, or speech with its transcription.
    parts = (part if isinstance(part, str) else string(part, "text") for part in sequence(content, "parts"))
    return _CITATION.sub("", "\n".join(filter(None, parts))).strip()


def _instructions(place: str, messages: list[dict[str, Any]]) -> Iterator[Entry]:
    for message in messages:
        given = mapping(mapping(message, "metadata"), "user_context_message_data")
        about = Entry(place, "", scope="global", source="ChatGPT's custom instructions")
        for name, like in (("about_user_message", about), ("about_model_message", about._replace(type="preference"))):
            found = statements.entries(string(given, name), like)
            yield from (each for each in found if isinstance(each, Entry))
