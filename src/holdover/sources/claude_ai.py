"""Reads claude.ai's export: conversations, what Claude remembered, and the projects' instructions."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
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

_MEMORY_KEYS = ("conversations_memory", "project_memories", "memory_files")
_KEYS = ("chat_messages", "prompt_template", *_MEMORY_KEYS)
_SPEAKERS = ("human", "user", "assistant")
_LONGEST_NAME = 100


def recognises(source: Input) -> bool:
    return has_keys(source, "|".join(("chat_messages", *_MEMORY_KEYS))) or _lists_projects(source)


def read(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    names = surroundings.once(__name__, lambda: _project_names(surroundings))
    for place, record, _ in records(source, _is_record):
        if not isinstance(record, dict) or not _is_record(record):
            raise source.error(place, 'it is not a conversation, as it has no "chat_messages"')
        try:
            if "chat_messages" in record:
                yield from _conversation(place, record, names)
            elif "prompt_template" in record:
                yield from _project(place, record, names)
            else:
                yield from _memories(place, record, names)
        except InputError as error:
            raise source.error(place, error) from None


def _is_record(record: dict[str, Any]) -> bool:
    return any(key in record for key in _KEYS)


def _lists_projects(source: Input) -> bool:
    return has_keys(source, "uuid", "prompt_template")


def _project_names(surroundings: Surroundings) -> dict[str, str]:
    """By UUID. Two projects of one name are kept apart."""
    names = {}
    for source in surroundings.inputs:
        with suppress(InputError):  # it is reported when its own turn comes
            if "project" in source.name.lower() and _lists_projects(source):
                for _, project, _ in records(source, _is_record):
                    names[string(project, "uuid")] = string(project, "name").strip()[:_LONGEST_NAME]
    uses = Counter(names.values())
    return {uuid: name if uses[name] == 1 else f"{name} {uuid[:8]}" for uuid, name in names.items() if name}


def _home(uuid: str, names: dict[str, str], name: str = "") -> str | None:
    return names.get(uuid) or name.strip()[:_LONGEST_NAME] or (f"claude.ai {uuid[:8]}" if uuid else None)


def _conversation(place: str, chat: dict[str, Any], names: dict[str, str]) -> Iterator[Found]:
    listed = chat["chat_messages"] or []
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise InputError('"chat_messages" is not a list of messages')
    messages = {string(each, "uuid") or str(number): each for number, each in enumerate(listed)}
    parents = {key: string(each, "parent_message_uuid") for key, each in messages.items()}
    # Older messages name no parent, and follow one another.
    parents = {key: parents[key] or before for before, key in zip(["", *parents], parents, strict=False)}
    is_linked = any(parent in messages for parent in parents.values())
    keys = branch(parents, string(chat, "current_leaf_message_uuid")) if is_linked else list(messages)
    at = chat.get("created_at")
    session, said = string(chat, "uuid") or digest(at, chat.get("name")), []
    for key in keys:
        if (sender := string(messages[key], "sender").strip().lower()) not in _SPEAKERS:
            yield Skipped("message from an unknown sender", place)
        elif text := _words(messages[key]):
            at = time_or_none(messages[key].get("created_at")) or time_or_none(at)
            turn = Said(message_id(session, key), "user", text, at, None, True)
            said.append(turn._replace(role="assistant") if sender == "assistant" else turn)
    project = mapping(chat, "project")
    uuid = string(chat, "project_uuid") or string(project, "uuid")
    yield Conversation(session, said, _home(uuid, names, string(project, "name")))
    yield Skipped("message that was edited or answered again", place, len(messages) - len(keys))


def _words(message: dict[str, Any]) -> str:
    """Where there are blocks, `text` repeats them with the thinking and the tools mixed in."""
    if blocks := sequence(message, "content"):
        return "\n".join(string(block, "text") for block in blocks if _is_text(block)).strip()
    return (string(message, "text") or string(message, "content")).strip()


def _is_text(block: object) -> bool:
    return string(block, "type").strip().lower() in ("text", "")


def _project(place: str, project: dict[str, Any], names: dict[str, str]) -> Iterator[Found]:
    if project.get("is_starter_project"):
        yield Skipped("example project", place)
        return
    home = _home(string(project, "uuid"), names, string(project, "name"))
    at = time_or_none(project.get("updated_at") or project.get("created_at"))
    for field in ("description", "prompt_template"):
        like = Entry(place, "", home, source="claude.ai project", said_at=at)
        yield from statements.entries(string(project, field), like)
    yield Skipped("document uploaded to a project", place, len(sequence(project, "docs")))


def _memories(place: str, record: dict[str, Any], names: dict[str, str]) -> Iterator[Found]:
    like = Entry(place, "", source="claude.ai memory")
    yield from statements.entries(string(record, "conversations_memory"), like)
    by_project = mapping(record, "project_memories")
    for uuid in by_project:
        yield from statements.entries(string(by_project, uuid), like._replace(home=_home(uuid, names)))
    for file in sequence(record, "memory_files"):
        folder, _, rest = string(file, "path").lstrip("/").partition("/")
        home = _home(rest.partition("/")[0], names) if folder == "projects" and "/" in rest else None
        at = time_or_none(file.get("updated_at")) if isinstance(file, dict) else None
        yield from statements.entries(string(file, "content"), like._replace(home=home, said_at=at))
