"""The open questions, and the tags."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from holdover import Review, Tag
from holdover.interfaces.http.access import AllMine, Name, Retried
from holdover.interfaces.http.shapes import Body, Cursor, PageSize, page_of, shape
from holdover.memory import PairKind
from holdover.recall.paging import Page, page_among

router = APIRouter(tags=["review"])


class Answer(Body):
    accept: bool
    relation: PairKind | None = Field(None, description="Puts a question about two memories the other way.")


class TagNames(Body):
    names: Annotated[list[Name], Field(min_length=1, max_length=100)]


class TagMerger(TagNames):
    into: Name


@router.get("/reviews", response_model=page_of(Review))
def reviews(memory: AllMine, spot_checks: bool = False, limit: PageSize = 50, cursor: Cursor = None) -> Page[Review]:
    """Oldest first. `spot_checks` adds borderline captures, this week's additions and a sample."""
    return page_among(memory.reviews(spot_checks=spot_checks), cursor, limit)


@router.post("/reviews/{id}", status_code=204)
def resolve(id: Name, answer: Answer, memory: AllMine, attempt: Retried) -> None:
    memory.once(attempt, lambda: memory.resolve(id, **answer.model_dump()))


@router.get("/tags", response_model=shape(list[Tag]))
def tags(memory: AllMine) -> list[Tag]:
    return memory.tags()


@router.post("/tags/approve", status_code=204)
def approve_tags(tags: TagNames, memory: AllMine, attempt: Retried) -> None:
    memory.once(attempt, lambda: memory.approve_tags(*tags.names))


@router.post("/tags/reject", status_code=204)
def reject_tags(tags: TagNames, memory: AllMine, attempt: Retried) -> None:
    """Take them off the whitelist, and off every memory."""
    memory.once(attempt, lambda: memory.reject_tags(*tags.names))


@router.post("/tags/merge", status_code=204)
def merge_tags(tags: TagMerger, memory: AllMine, attempt: Retried) -> None:
    """They become aliases of `into`, which may be new: that is how a tag is renamed."""
    memory.once(attempt, lambda: memory.merge_tags(*tags.names, into=tags.into))
