"""The tools that the model sees. Their docstrings are its instructions."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Protocol

from pydantic import Field

from holdover import Hit, Holdover, Memory, NotFoundError, Turn
from holdover.capture.trust import ModelWrites, Outcome
from holdover.memory import MemoryType
from holdover.recall.render import fenced, match_line, memory_line, turn_line

_COMPACT, _FOUND_TURN, _NEARBY_TURN = 200, 1_200, 300
_MOST_SEARCHED = 500

MemoryId = Annotated[str, Field(description="The short id shown in brackets before a memory.")]
Day = Annotated[str | None, Field(description="Such as 2026-05-08.")]


class ToolHost(Protocol):
    """Says whose memory a call is about, and from which project and session."""

    def memory(self) -> Holdover: ...
    def writes(self) -> ModelWrites: ...


class Tools:
    def __init__(self, host: ToolHost) -> None:
        self._host = host

    def remember(
        self,
        content: Annotated[
            str, Field(description="One self-contained sentence, in the user's own words and language.")
        ],
        type: MemoryType | None = None,
    ) -> str:
        """Save a lasting decision, preference, fact or todo that the user stated. Never save secrets or guesses."""
        return _told(self._host.writes().remember(content, type), "Remembered")

    def recall(
        self,
        query: str = "",
        ids: Annotated[list[str], Field(max_length=10, description="Get these in full, in place of a search.")] = [],  # noqa: B006
        limit: Annotated[int, Field(ge=1, le=30)] = 5,
        type: MemoryType | None = None,
        tag: str | None = None,
        since: Day = None,
        until: Day = None,
    ) -> str:
        """Search the user's memories. Results are one line each; pass ids for the source and history of any."""
        memory = self._host.memory()
        if ids:
            return fenced([line for memory_id in ids for line in _details(memory, memory_id)])
        if not query.strip():
            return memory.brief(last_session=False).text or _nothing(memory)
        tags, everywhere = [tag] if tag else None, memory.project is None
        search = partial(memory.recall, query, type=type, tags=tags, since=since, until=until, all_projects=everywhere)
        hits = _visible(memory, search, limit)
        return fenced([memory_line(hit.memory, _COMPACT) for hit in hits if hit.memory]) if hits else _nothing(memory)

    def search_history(
        self,
        query: str,
        limit: Annotated[int, Field(ge=1, le=10)] = 3,
        surrounding: Annotated[int, Field(ge=0, le=5, description="Turns to show on each side of a match.")] = 1,
        since: Day = None,
        until: Day = None,
    ) -> str:
        """Search what the user and the assistant said in earlier sessions. Use it for "what did I say about..."."""
        memory = self._host.memory()
        search = partial(memory.search_history, query, since=since, until=until, all_projects=memory.project is None)
        lines = []
        for number, hit in enumerate(_visible(memory, search, limit), 1):
            lines.append(f"Match {number}:")
            for turn in memory.around(hit.turn, surrounding) if hit.turn else ():
                is_match = turn == hit.turn
                lines.append(
                    f"> {match_line(turn, query, _FOUND_TURN)}" if is_match else f"  {turn_line(turn, _NEARBY_TURN)}"
                )
        return fenced(lines) if lines else "Nothing in the history matches."

    def revise(self, id: MemoryId, content: Annotated[str, Field(description="The whole corrected sentence.")]) -> str:
        """Correct a memory that the user says is wrong or out of date. The earlier wording is kept."""
        return _told(self._host.writes().revise(id, content), "Revised")

    def forget(self, id: MemoryId) -> str:
        """Hide a memory when the user asks. They can restore it. Only they can destroy it, with `holdover erase`."""
        return _told(self._host.writes().forget(id), "Forgotten")

    def done(self, id: MemoryId) -> str:
        """Close a remembered todo that is finished."""
        return _told(self._host.writes().finish(id), "Closed")


def _details(memory: Holdover, memory_id: str) -> list[str]:
    found = memory.get(memory_id)
    if not _may_see(memory, found):
        raise NotFoundError(f"No memory here has the id {memory_id[:40]!r}.")
    tags = ", ".join(found.tags) or "none"
    # A global memory may have been said in another project, whose conversations stay there.
    said = [turn for turn in memory.sources(found.id) if _may_see(memory, turn)]
    others = [other for other in memory.history(found.id) if other.id != found.id and _may_see(memory, other)]
    return [
        memory_line(found),
        f"  importance {found.importance}, confidence {found.confidence:.2f}, tags: {tags}",
        *(f"  summarises: {memory_line(part)[2:]}" for part in memory.get_many(found.summarises)),
        *(f"  source: {turn_line(turn, _NEARBY_TURN)}" for turn in said[-1:]),
        *(f"  history: {memory_line(other, _COMPACT)[2:]}" for other in others[-5:]),
    ]


def _visible(memory: Holdover, search: Callable[[int], list[Hit]], limit: int) -> list[Hit]:
    """Rows of excluded projects may fill the first places. A server cannot leave them out: the setting is ours."""
    for asked in (limit, 4 * limit, _MOST_SEARCHED):
        hits = search(asked)
        visible = [hit for hit in hits if (found := hit.memory or hit.turn) and _may_see(memory, found)]
        if len(visible) >= limit or len(hits) < asked:
            break
    return visible[:limit]


def _may_see(memory: Holdover, found: Memory | Turn) -> bool:
    """Only this project's and global ones or, for a client with no project, those of any that is not excluded."""
    if isinstance(found, Memory) and (found.status == "pending" or found.reason == "forgotten"):
        return False
    if memory.project or found.project is None:
        return found.project in (None, memory.project)
    return not memory.is_excluded(found.project)


def _nothing(memory: Holdover) -> str:
    if not memory.is_empty():
        return "No memory matches."
    return (
        "Nothing is remembered yet. If it would help, ask the user a few open questions about their work and "
        "preferences. `holdover import` learns from their past Claude Code sessions."
    )


def _told(outcome: Outcome, verb: str) -> str:
    if outcome.applied and verb == "Remembered" and outcome.memory.status != "active":
        return "Not in effect: the user has since changed or dropped this."
    if outcome.applied:
        return f"{verb} ({outcome.memory.short_id})."
    return (
        f"Not in effect yet ({outcome.memory.short_id}): the user's own messages do not show this, "
        "so it waits for their approval. Tell them to run `holdover review`."
    )
