"""The methods that search and read."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from holdover.errors import InputError
from holdover.facade.opened import Opened
from holdover.memory import (
    Context,
    Hit,
    Memory,
    MemoryType,
    Review,
    Status,
    Tier,
    Turn,
)
from holdover.recall import inject, lookup, shared
from holdover.upkeep.projects import ProjectGiven
from holdover.workspace import Workspace

if TYPE_CHECKING:
    from holdover.recall.filters import Moment
    from holdover.recall.why import Explanation

_UUID = "00000000-0000-0000-0000-000000000000"


class Reading(Opened):
    def recall(
        self,
        query: str,
        limit: int = 5,
        *,
        type: MemoryType | None = None,
        tags: Iterable[str] | None = None,
        status: Status | Literal["all"] | None = None,
        since: Moment = None,
        until: Moment = None,
        project: ProjectGiven = None,
        all_projects: bool = False,
        rerank: bool | None = None,
    ) -> list[Hit]:
        """The nearest memories, however weak. Of several `tags`, any will do."""
        filters = {"type": type, "tags": tags, "status": status, "since": since, "until": until}
        return lookup.recall(self._searching(project, rerank), query, limit, filters | {"all_projects": all_projects})

    def search_history(
        self,
        query: str,
        limit: int = 5,
        *,
        role: Literal["user", "assistant"] | None = None,
        since: Moment = None,
        until: Moment = None,
        project: ProjectGiven = None,
        all_projects: bool = False,
        rerank: bool | None = None,
    ) -> list[Hit]:
        filters = {"role": role, "since": since, "until": until, "all_projects": all_projects}
        return lookup.search_history(self._searching(project, rerank), query, limit, filters)

    def why(
        self,
        query: str,
        memory_id: str | None = None,
        *,
        limit: int = 5,
        history: bool = False,
        session: str | None = None,
        known: str = "",
    ) -> Explanation:
        """How a query is read, and what becomes of the best rows or of one memory."""
        from holdover.recall.why import why

        limit = lookup.checked_limit(limit, lookup.MAX_HITS)
        session, known = _session(session), _known(known)
        space = shared.holder(self._space.during(session), memory_id)
        return why(space, query, memory_id, limit, history=history, session=session, known=known)

    def around(self, turn: Turn, turns: int = 2) -> list[Turn]:
        """A turn with those just before and after it."""
        return self._store.turns.around(turn, turns)

    def brief(self, session: str | None = None, *, known: str = "", last_session: bool = True) -> Context:
        """For a session's start. `known` is text that the model has anyway, such as CLAUDE.md."""
        return inject.brief(self._space, _session(session), _known(known), note=last_session)

    def context(self, prompt: str, session: str | None = None, *, known: str = "") -> Context:
        """For one prompt, and empty when nothing is relevant. Within a `session`, nothing is given twice."""
        session = _session(session)
        return inject.context(self._space.during(session), prompt, session, _known(known))

    def memories(
        self,
        status: Status | None = "active",
        *,
        type: MemoryType | None = None,
        all_projects: bool = False,
        limit: int | None = None,
    ) -> list[Memory]:
        """This project's and the global ones, newest first. A status of `None` lists them all."""
        return lookup.listing(self._space, status, type, all_projects, limit)

    def get(self, memory_id: str) -> Memory:
        """By its id, or the first four or more characters of it."""
        return lookup.get(self._space, memory_id)

    def get_many(self, memory_ids: Iterable[str]) -> list[Memory]:
        """By their whole ids, less any that are gone."""
        return lookup.get_many(self._space, list(memory_ids))

    def expand(self, summary_id: str) -> list[Memory]:
        """The memories that a summary stands for. Any other memory has none."""
        return self.get_many(shared.get(self._space, summary_id).summarises)

    def tier(self, memory: Memory) -> Tier:
        from holdover.recall.freshness import tier_of

        return tier_of(memory, self._store.now(), self.settings)

    def history(self, memory_id: str) -> list[Memory]:
        """Its correction chain, oldest first."""
        return shared.chain(self._space, self.get(memory_id))

    def sources(self, memory_id: str) -> list[Turn]:
        """The turns that said it, where history still holds them."""
        return lookup.sources(self._space, memory_id)

    def reviews(self, *, spot_checks: bool = False) -> list[Review]:
        """The open questions and then, if asked for, borderline captures, this week's additions and a sample."""
        from holdover.capture import questions

        return questions.open_questions(self._space) + (questions.spot_checks(self._space) if spot_checks else [])

    def is_empty(self) -> bool:
        return self._store.memories.is_empty() and self._store.turns.is_empty() and not shared.listing(self._space, 1)

    def _searching(self, project: ProjectGiven, rerank: bool | None) -> Workspace:
        space = self._space if project is None else self.in_project(project)._space
        return space if rerank is None else space._replace(settings=space.settings._replace(rerank=rerank))


def _session(given: object) -> str | None:
    """As `observe` stores it. The client's own ids pass as they are, which spares its hooks loading the redactor."""
    if given is None or given == "":
        return None
    if isinstance(given, str) and re.sub("[0-9a-f]", "0", given) == _UUID:
        return given
    from holdover.capture.intake import label

    return label(given, "The session")


def _known(given: object) -> str:
    if not isinstance(given, str):
        raise InputError(f"`known` must be text, not {type(given).__name__}.")
    return given
