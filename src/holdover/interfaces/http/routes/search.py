"""Searching. These are POST although they read, because proxies write a URL to their logs, and a query is private."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from holdover import Context, Hit
from holdover.interfaces.http.access import Mine, Name
from holdover.interfaces.http.shapes import Body, shape
from holdover.memory import MemoryType, Status
from holdover.recall.why import Explanation

router = APIRouter(tags=["search"])

MOST_HITS = 500
Day = Annotated[Name | None, Field(description='Such as 2026-05-08 or "last week". Both ends count.')]
Known = Annotated[str, Field(description="Text that the model has anyway, which is not given again.")]
Session = Annotated[Name | None, Field(description="Within one, nothing is given twice.")]


class Asked(Body):
    query: str = Field(examples=["package manager"])
    limit: int = Field(5, ge=1, le=MOST_HITS)


class Search(Asked):
    since: Day = None
    until: Day = None
    all_projects: bool = False


class MemorySearch(Search):
    type: MemoryType | None = None
    tags: Annotated[list[Name], Field(max_length=32)] | None = None
    status: Literal[Status, "all"] | None = None


class HistorySearch(Search):
    role: Literal["user", "assistant"] | None = None


class Question(Asked):
    memory_id: Name | None = Field(None, description="Explain what becomes of this memory, in place of the best.")
    history: bool = False
    session: Session = None
    known: Known = ""


class Opening(Body):
    session: Session = None
    known: Known = ""
    last_session: bool = Field(True, description="Say where the last session stopped.")


class Prompt(Body):
    prompt: str = Field(examples=["add lodash"])
    session: Session = None
    known: Known = ""


@router.post("/recall", response_model=shape(list[Hit]))
def recall(search: MemorySearch, memory: Mine) -> list[Hit]:
    """The nearest memories, best first, however weak."""
    return memory.recall(**search.model_dump())


@router.post("/search-history", response_model=shape(list[Hit]))
def search_history(search: HistorySearch, memory: Mine) -> list[Hit]:
    """The nearest turns of past conversations."""
    return memory.search_history(**search.model_dump())


@router.post("/brief", response_model=shape(Context))
def brief(memory: Mine, opening: Opening | None = None) -> Context:
    """What to give a model at the start of a session."""
    return memory.brief(**opening.model_dump() if opening else {})


@router.post("/context", response_model=shape(Context))
def context(prompt: Prompt, memory: Mine) -> Context:
    """What to give a model with one prompt. It is empty when nothing is relevant."""
    return memory.context(**prompt.model_dump())


@router.post("/why", response_model=shape(Explanation))
def why(question: Question, memory: Mine) -> Explanation:
    """How a query is read, and what becomes of the best rows or of one memory. It changes nothing."""
    return memory.why(**question.model_dump())
