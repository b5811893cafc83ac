"""The routes under /v1 that only the page needs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from holdover import Turn
from holdover.interfaces.http.access import AllMine, Mine, Name
from holdover.interfaces.http.shapes import Body, PageSize, page_of, shape
from holdover.memory import MemoryType, PairKind, Status, Tier
from holdover.recall.browsing import Entry, Life
from holdover.recall.paging import Page
from holdover.recall.past_sessions import Exchange, PastSession
from holdover.recall.preview import Preview
from holdover.store.backups import Backup
from holdover.store.marks import Mark
from holdover.upkeep.overview import MOST_DAYS, Outline, Pulse, Trends

router = APIRouter(tags=["page"])

Position = Annotated[str, Query(pattern="^[0-9]{1,18}$", description="The `next` of the page before.")]
SessionId = Annotated[Name, Query()]


class Browsing(Body):
    query: str = Field("", description="Without one, the last stored come first.")
    status: Literal[Status, "all"] = "active"
    type: MemoryType | None = None
    tags: Annotated[list[Name], Field(max_length=32)] | None = None
    tier: Tier | None = None
    all_projects: bool = False
    limit: int = Field(50, ge=1, le=500)
    cursor: Annotated[str, Field(max_length=100)] | None = None


class Trial(Body):
    prompt: str = Field(examples=["add lodash"])


class Marking(Trial):
    memory_ids: Annotated[list[Name], Field(max_length=100)] | None = Field(
        description="Empty: nothing should be shown. Null takes the prompt out of the set."
    )


class Answering(Body):
    review: Name
    accept: bool
    relation: PairKind | None = None


class Answered(BaseModel):
    id: str


@router.get("/outline", response_model=shape(Outline))
def outline(memory: AllMine) -> Outline:
    """The names of the caller's projects and tags."""
    return memory.outline()


@router.get("/pulse", response_model=shape(Pulse))
def pulse(memory: AllMine) -> Pulse:
    """Poll it to learn that something has changed."""
    return memory.pulse()


@router.post("/warm-up", status_code=204)
def warm_up(memory: AllMine) -> None:
    """Load the caller's search index now, so that the first search need not."""
    memory.warm_up()


@router.get("/trends", response_model=shape(Trends))
def trends(memory: AllMine, days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = 30) -> Trends:
    """Growth, use and spend by the server's calendar day, and the active memories by type and tier."""
    return memory.trends(days)


@router.post("/browse", response_model=page_of(Entry))
def browse(browsing: Browsing, memory: Mine) -> Page[Entry]:
    """List or search, with each memory's tier. A search has one page, and revives nothing."""
    status = None if browsing.status == "all" else browsing.status
    return memory.browse(**browsing.model_dump(exclude={"status"}), status=status)


@router.get("/memories/{id}/life", response_model=shape(Life))
def life(id: Name, memory: Mine) -> Life:
    """A memory with its tier, and the last sessions that were given it."""
    return memory.life(id)


@router.post("/preview", response_model=shape(Preview))
def preview(trial: Trial, memory: Mine) -> Preview:
    """What /context would give, and what it would cut. It changes nothing."""
    return memory.preview(trial.prompt)


@router.get("/marks", response_model=shape(list[Mark]))
def marks(memory: Mine) -> list[Mark]:
    """The project's evaluation set."""
    return memory.marked_prompts()


@router.post("/marks/find", response_model=shape(Mark | None))
def mark_of(trial: Trial, memory: Mine) -> Mark | None:
    return memory.marked_prompt(trial.prompt)


@router.put("/marks", status_code=204)
def mark(marking: Marking, memory: Mine) -> None:
    """Say which memories a prompt should be given."""
    memory.mark_prompt(marking.prompt, marking.memory_ids)


@router.post("/answers")
def answer(answering: Answering, memory: AllMine) -> Answered:
    """Answer a review so that it can be undone."""
    return Answered(id=memory.answer(answering.review, accept=answering.accept, relation=answering.relation))


@router.delete("/answers/{id}", status_code=204)
def undo_answer(id: Name, memory: AllMine) -> None:
    """Within a day, unless one of its memories has changed since."""
    memory.undo_answer(id)


@router.get("/sessions", response_model=page_of(PastSession))
def past_sessions(
    memory: Mine, all_projects: bool = False, limit: PageSize = 50, cursor: Position = "0"
) -> Page[PastSession]:
    """The latest first."""
    return memory.past_sessions(int(cursor), limit, all_projects=all_projects)


@router.get("/sessions/turns", response_model=page_of(Turn))
def session_turns(session: SessionId, memory: Mine, limit: PageSize = 50, cursor: Position = "0") -> Page[Turn]:
    return memory.session_turns(session, int(cursor), limit)


@router.get("/sessions/memories", response_model=shape(Exchange))
def session_memories(session: SessionId, memory: Mine) -> Exchange:
    """What it was given, and what it taught."""
    return memory.session_memories(session)


@router.post("/backups", response_model=shape(Backup))
def back_up(memory: AllMine) -> Backup:
    """Make and verify a backup now. Past ten of these in a day, it is refused."""
    return memory.back_up_sparingly()
