"""For Holdover's own hooks and MCP server, running on a member's machine. Other programs use the other routes."""

from contextlib import suppress
from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from holdover import ExcludedError, Holdover, InputError, SettingsError, Turn
from holdover.capture.intake import label
from holdover.capture.trust import Outcome
from holdover.interfaces.claude_code.replies import Cue, reply
from holdover.interfaces.http.access import AllMine, Name, ProjectName
from holdover.interfaces.http.shapes import Body, shape
from holdover.memory import MemoryType
from holdover.upkeep.relay import Clone, Parcel

router = APIRouter(prefix="/relay", tags=["relay"])

_MOST_TURNS = _MOST_FILES = 200


class GivenClone(Body):
    name: ProjectName
    id: Name | Literal[""] = Field("", description="The same whenever this machine speaks of this project.")
    remote: ProjectName | Literal[""] = Field("", examples=["git.example.com/acme/shop"])


class Place(Body):
    clone: GivenClone | None = None
    preferences: dict[str, bool | int | float] = Field({}, description="The person's own settings.")


class GivenTurn(BaseModel):
    id: str
    key: str = Field(description="A turn that arrives again with this key is not stored again.")
    role: Literal["user", "assistant"]
    content: str = Field(description="Empty for a turn that is not to be kept.")
    at: datetime
    name: str | None = None
    attended: bool = True


class Turns(Place):
    session: str
    turns: list[GivenTurn] = Field(max_length=_MOST_TURNS)
    files: list[str] = Field([], max_length=_MOST_FILES)
    todos: dict[str, str] = Field({}, max_length=_MOST_FILES)


class Event(Place):
    name: Literal[
        "SessionStart", "SubagentStart", "UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd"
    ]
    session: str
    prompt: str = ""
    known: str = ""
    is_startup: bool = False
    afresh: bool = False
    is_quiet: bool = False


class Write(Place):
    verb: Literal["remember", "revise", "forget", "done"]
    session: str | None = None
    prompt: str = Field("", description="The person's latest, which may not be among the turns yet.")
    memory_id: str = ""
    content: str = ""
    type: MemoryType | None = None


class Named(BaseModel):
    project: str | None


class Reply(BaseModel):
    context: str = Field(description="For the model.")
    notice: str = Field(description="For the person.")


@router.post("/project")
def relay_project(place: Place, memory: AllMine) -> Named:
    """The name of a clone's project."""
    return Named(project=_seen_from(place, memory).project)


@router.post("/turns", status_code=204)
def relay_turns(given: Turns, memory: AllMine) -> None:
    """Store turns and capture from them. Those of a project that the server excludes are dropped."""
    turns = [Turn(session=given.session, project=None, **turn.model_dump()) for turn in given.turns]
    with suppress(ExcludedError):
        _seen_from(given, memory).receive(Parcel(given.session, turns, given.files, given.todos))


@router.post("/event")
def relay_event(event: Event, memory: AllMine) -> Reply:
    """Answer one of Claude Code's hooks."""
    try:
        memory = _seen_from(event, memory)
    except ExcludedError:
        return Reply(context="", notice="")
    cue = Cue(**event.model_dump(include=set(Cue._fields)))._replace(session=label(event.session, "The session"))
    if cue.name != "SubagentStart":
        memory.note_event(cue.session, ends=cue.name == "SessionEnd", closes_batch=cue.name == "PreCompact")
    context, notice = reply(memory, cue)
    return Reply(context=context, notice=notice)


@router.post("/write", response_model=shape(Outcome))
def relay_write(write: Write, memory: AllMine) -> Outcome:
    """A model's write. It takes effect if the person's words in the session support it, and else waits in review."""
    writes = _seen_from(write, memory).as_model(write.session and label(write.session, "The session"), write.prompt)
    if write.verb == "remember":
        return writes.remember(write.content, write.type)
    if write.verb == "revise":
        return writes.revise(write.memory_id, write.content)
    return (writes.forget if write.verb == "forget" else writes.finish)(write.memory_id)


def _seen_from(place: Place, memory: Holdover) -> Holdover:
    try:
        return memory.for_client(Clone(**place.clone.model_dump()) if place.clone else None, place.preferences)
    except SettingsError as error:
        raise InputError(str(error)) from error
