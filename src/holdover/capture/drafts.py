"""Makes a statement into a memory that is ready to store. That may call the model, so it precedes any transaction."""

import os
from datetime import datetime, timedelta
from typing import NamedTuple

from holdover.capture import describe
from holdover.capture import tags as whitelist
from holdover.memory import Memory, MemoryType, Origin, Scope
from holdover.store.searchable import Encoded
from holdover.text.chunks import chunks
from holdover.workspace import Workspace


class Draft(NamedTuple):
    memory: Memory
    encoded: Encoded
    waiting_tags: tuple[str, ...] = ()


def draft(
    space: Workspace,
    content: str,
    origin: Origin,
    at: datetime,
    *,
    type: MemoryType | None = None,
    tags: list[str] | None = None,
    importance: int | None = None,
    confidence: float | None = None,
    scope: Scope | None = None,
) -> Draft:
    """What is not given is read from the words."""
    encoded, states = None, None
    if embedder := space.embedder():
        vector, states = embedder.look_inside(content)
        if not space.settings.has_endpoint and chunks(content) == [content]:
            encoded = Encoded(b"", vector, embedder.name)
    encoded = encoded or space.encode([content])[0]
    read = describe.describe(content, states, type)
    by_person = tags is not None and origin == "person"
    found = [] if by_person else [*read.tags, *whitelist.own_tags_in(space, content)]
    sorted_tags = whitelist.sort(space, [*(tags or ()), *found], by_person=by_person)
    # What the person saves on purpose never expires unasked.
    importance = importance or (read.importance if origin == "capture" else max(read.importance, 3))
    at = min(at, space.store.now())  # a statement from the future could never be corrected
    memory = Memory(
        id=new_id(),
        type=read.type,
        content=content,
        tags=sorted_tags.applied,
        project=None if (scope or read.scope) == "global" else space.project,
        status="active",
        importance=importance,
        confidence=confidence or space.settings.confidence,
        origin=origin,
        created_at=at,
        updated_at=at,
        said_at=at,
        expires_at=expiry(space, importance, at),
        sensitive=read.sensitive,
        unconfirmed=read.sensitive,
    )
    return Draft(memory, encoded._replace(terms=whitelist.terms_of(memory)), tuple(sorted_tags.waiting))


def new_id() -> str:
    return os.urandom(8).hex()


def expiry(space: Workspace, importance: int | None, at: datetime) -> datetime | None:
    return at + timedelta(space.settings.temporary_days) if importance == 1 else None


def encode(space: Workspace, memory: Memory) -> Encoded:
    return space.encode([memory.content])[0]._replace(terms=whitelist.terms_of(memory))
