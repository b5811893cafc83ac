"""Writing, listing and reading memories."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query
from pydantic import ConfigDict, Field

from holdover import Memory, Observed, Turn
from holdover.interfaces.http.access import AllMine, Mine, Name, Retried
from holdover.interfaces.http.shapes import Body, Cursor, PageSize, page_of, shape
from holdover.memory import PINNED, MemoryType, Scope, Status, Tier
from holdover.recall.paging import Page

router = APIRouter(tags=["memories"])

MOST_MESSAGES = 10_000
MemoryId = Annotated[str, Path(description="A memory's id, or its first four or more characters.")]
Time = Annotated[str | float | None, Field(description="ISO 8601 or Unix seconds.", examples=["2026-05-08T13:56:00Z"])]


class Revision(Body):
    content: str | None = None
    type: MemoryType | None = None
    tags: list[str] | None = None
    importance: Annotated[int, Field(ge=1, le=PINNED, strict=True)] | None = None
    scope: Scope | None = None


class Statement(Revision):
    content: str = Field(examples=["We use pnpm, never npm"])
    confidence: Annotated[float, Field(gt=0, lt=1)] | None = None
    at: Time = None


class Message(Body):
    """As the Anthropic and OpenAI APIs shape one. Only the text of the user and the assistant is kept."""

    model_config = ConfigDict(extra="ignore")

    role: str = Field(examples=["user"])
    content: str | list[dict[str, Any] | str] | None = None
    id: str | int | None = None
    name: str | None = None
    at: Time = None


class Conversation(Body):
    messages: list[Message] = Field(max_length=MOST_MESSAGES)
    session: Name = "default"
    capture: bool = Field(True, description="False keeps only the history.")


@router.post("/memories", response_model=shape(Memory))
def remember(statement: Statement, memory: Mine, attempt: Retried) -> Memory | None:
    """Store a statement. Returns the memory that now holds it: a new one, or the one that it merged into."""
    return memory.remember_once(attempt, **statement.model_dump())


@router.post("/observe", response_model=shape(Observed))
def observe(conversation: Conversation, memory: Mine) -> Observed:
    """Store a conversation and capture from it. Repeating it changes nothing."""
    messages = [message.model_dump(exclude_unset=True) for message in conversation.messages]
    return memory.observe(messages, conversation.session, capture=conversation.capture)


@router.get("/memories", response_model=page_of(Memory))
def list_memories(
    memory: Mine,
    status: Literal[Status, "all"] = "active",
    type: MemoryType | None = None,
    tag: Annotated[list[Name] | None, Query(max_length=32, description="Of several, any will do.")] = None,
    tier: Tier | None = None,
    all_projects: bool = False,
    limit: PageSize = 50,
    cursor: Cursor = None,
) -> Page[Memory]:
    """The project's memories and the global ones, the last stored first."""
    chosen = None if status == "all" else status
    return memory.page(cursor, limit, status=chosen, type=type, tags=tag, tier=tier, all_projects=all_projects)


@router.get("/memories/{id}", response_model=shape(Memory))
def get(id: MemoryId, memory: Mine) -> Memory:
    return memory.get(id)


@router.patch("/memories/{id}", response_model=shape(Memory))
def revise(id: MemoryId, revision: Revision, memory: Mine, attempt: Retried) -> Memory | None:
    """The memory keeps its id, and its earlier wording joins its history. Importance 5 pins it."""
    return memory.once(attempt, lambda: memory.revise(id, **revision.model_dump()))


@router.post("/memories/{id}/forget", response_model=shape(Memory))
def forget(id: MemoryId, memory: Mine, attempt: Retried) -> Memory | None:
    """Hide it. Restoring undoes this."""
    return memory.once(attempt, lambda: memory.forget(id))


@router.post("/memories/{id}/done", response_model=shape(Memory))
def done(id: MemoryId, memory: Mine, attempt: Retried) -> Memory | None:
    """Close a todo."""
    return memory.once(attempt, lambda: memory.done(id))


@router.post("/memories/{id}/restore", response_model=shape(Memory))
def restore(id: MemoryId, memory: Mine, attempt: Retried) -> Memory | None:
    """Make it current again, retiring whatever replaced it."""
    return memory.once(attempt, lambda: memory.restore(id))


@router.delete("/memories/{id}", status_code=204)
def erase(id: MemoryId, memory: Mine, attempt: Retried) -> None:
    """Destroy it, with its earlier wordings and the turns that said it. This cannot be undone."""
    memory.once(attempt, lambda: memory.erase(id))


@router.get("/memories/{id}/history", response_model=shape(list[Memory]))
def history(id: MemoryId, memory: Mine) -> list[Memory]:
    """Its correction chain, oldest first."""
    return memory.history(id)


@router.get("/memories/{id}/expand", response_model=shape(list[Memory]))
def expand(id: MemoryId, memory: Mine) -> list[Memory]:
    """The memories that a summary stands for."""
    return memory.expand(id)


@router.get("/memories/{id}/sources", response_model=shape(list[Turn]))
def sources(id: MemoryId, memory: Mine) -> list[Turn]:
    """The turns that said it, where history still holds them."""
    return memory.sources(id)


@router.get("/turns/{key}/around", response_model=shape(list[Turn]))
def around(key: Name, memory: AllMine, turns: Annotated[int, Query(ge=0, le=100)] = 2) -> list[Turn]:
    """A turn, with that many on each side of it."""
    return memory.around(memory.turn(key), turns)
