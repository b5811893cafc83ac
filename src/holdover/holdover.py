"""The library's one entry point. It wires the parts together, and holds no logic.

The parts that need numpy or the model are imported by the methods that use them: a hook must load neither.
"""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from holdover.capture import lifecycle
from holdover.memory import (
    AuditEntry,
    Context,
    Hit,
    Memory,
    MemoryType,
    Observed,
    PairKind,
    Project,
    Review,
    Scope,
    Status,
    Tag,
    Turn,
    one_of,
)
from holdover.recall import inject, lookup
from holdover.settings import Settings, load_settings, store_folder
from holdover.store import Store
from holdover.store.database import Clock
from holdover.store.jobs import job_kinds
from holdover.store.sqlite import open_sqlite
from holdover.upkeep import projects
from holdover.upkeep.projects import ProjectGiven
from holdover.upkeep.sessions import Sessions
from holdover.workspace import ModelUse, Workspace

if TYPE_CHECKING:
    from holdover.capture.trust import ModelWrites
    from holdover.recall.filters import Moment
    from holdover.recall.why import Explanation
    from holdover.upkeep.doctor import Finding
    from holdover.upkeep.evaluation import CaptureReport
    from holdover.upkeep.importing import ImportReport
    from holdover.upkeep.status import StoreStatus


class Holdover:
    """One user's memory, seen from one project. Threads may share it, and processes may share its store.

    `store` is a folder, by default HOLDOVER_HOME or ~/.holdover. `project` is a name, or the `Path` of a folder;
    without one, only global memories are read and written. Any setting can be given by name.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        user: str | None = None,
        project: ProjectGiven = None,
        *,
        key: str | None = None,
        model: ModelUse = "fetch",
        interface: str = "library",
        clock: Clock = lambda: datetime.now(UTC),
        **settings: object,
    ) -> None:
        self.settings: Settings = load_settings(settings if user is None else settings | {"user": user})
        self.home = store_folder(store)
        model = one_of(model, ModelUse, "model")
        self._store = Store(open_sqlite(self.home, self.settings, key), self.settings.user, clock, interface)
        try:
            self._space = Workspace(
                self._store, self.settings, projects.resolve(self._store, self.settings, project), model
            )
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.database.close()

    @property
    def project(self) -> str | None:
        return self._space.project

    @property
    def file(self) -> Path:
        return self._store.database.path

    def in_project(self, project: ProjectGiven) -> Self:
        """The same open store, seen from another project."""
        view = copy.copy(self)
        view._space = self._space._replace(project=projects.resolve(self._store, self.settings, project))
        return view

    # Writing

    def remember(
        self,
        content: str,
        *,
        type: MemoryType | None = None,
        tags: Iterable[str] | None = None,
        importance: int | None = None,
        confidence: float | None = None,
        scope: Scope | None = None,
        at: datetime | str | None = None,
    ) -> Memory:
        """Returns the memory that now holds the statement: a new one, or the one that it merged into."""
        from holdover.capture import edit

        given = {"type": type, "tags": tags, "importance": importance, "confidence": confidence, "scope": scope}
        return edit.remember(self._space, edit.new_draft(self._space, content, "person", at, **given))

    def observe(
        self, messages: Iterable[Mapping[str, Any]], session: str = "default", *, capture: bool = True
    ) -> Observed:
        """Store a conversation and capture from it. Repeating it changes nothing."""
        from holdover.capture import intake, observe

        turns = intake.turns(
            messages, intake.label(session, "The session"), self.project, self._store.now(), self.settings
        )
        return observe.observe(self._space, list(turns), capture=capture)

    def revise(
        self,
        memory_id: str,
        content: str | None = None,
        *,
        type: MemoryType | None = None,
        tags: Iterable[str] | None = None,
        importance: int | None = None,
        scope: Scope | None = None,
    ) -> Memory:
        """The memory keeps its id, and its earlier wording joins its history."""
        from holdover.capture import edit

        return edit.revise(
            self._space, memory_id, content=content, type=type, tags=tags, importance=importance, scope=scope
        )

    def forget(self, memory_id: str) -> Memory:
        """Hide it. `restore` undoes this."""
        return lifecycle.forget(self._space, memory_id)

    def done(self, memory_id: str) -> Memory:
        """Close a todo."""
        return lifecycle.finish(self._space, memory_id)

    def restore(self, memory_id: str) -> Memory:
        """Make it current again, retiring whatever replaced it."""
        from holdover.capture import edit

        return edit.restore(self._space, memory_id)

    def erase(self, memory_id: str) -> None:
        """Destroy it, with its earlier wordings and the turns that said it."""
        from holdover.capture.erase import erase

        self.sessions.catch_up_fully()
        erase(self._space, memory_id)

    def resolve(self, review_id: str, *, accept: bool, relation: PairKind | None = None) -> None:
        """Answer one of `reviews()`. `relation` answers a suspected duplicate as a conflict, or the reverse."""
        from holdover.capture.review import resolve

        resolve(self._space, review_id, accept, relation and one_of(relation, PairKind, "relation"))

    def as_model(self, session: str | None, prompt: str = "") -> "ModelWrites":
        """The writes to offer a model as tools. `prompt` is the person's latest, if `observe` has not seen it."""
        from holdover.capture.trust import ModelWrites

        return ModelWrites(self._space, session, prompt)

    # Reading

    def recall(
        self,
        query: str,
        limit: int = 5,
        *,
        type: MemoryType | None = None,
        tags: Iterable[str] | None = None,
        status: Status | Literal["all"] | None = None,
        since: "Moment" = None,
        until: "Moment" = None,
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
        since: "Moment" = None,
        until: "Moment" = None,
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
    ) -> "Explanation":
        """How a query is read, and what becomes of the best rows or of one memory."""
        from holdover.recall.why import why

        limit = lookup.checked_limit(limit, lookup.MAX_HITS)
        return why(self._space, query, memory_id, limit, history=history, session=session, known=known)

    def around(self, turn: Turn, turns: int = 2) -> list[Turn]:
        """A turn with those just before and after it."""
        return self._store.turns.around(turn, turns)

    def brief(self, session: str | None = None, *, known: str = "", last_session: bool = True) -> Context:
        """For a session's start. `known` is text that the model has anyway, such as CLAUDE.md."""
        return inject.brief(self._space, session, known, note=last_session)

    def context(self, prompt: str, session: str | None = None, *, known: str = "") -> Context:
        """For one prompt, and empty when nothing is relevant. Within a `session`, nothing is given twice."""
        return inject.context(self._space, prompt, session, known)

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

    def history(self, memory_id: str) -> list[Memory]:
        """Its correction chain, oldest first."""
        return self._store.memories.chain(self.get(memory_id))

    def sources(self, memory_id: str) -> list[Turn]:
        """The turns that said it, where history still holds them."""
        return lookup.sources(self._space, memory_id)

    def reviews(self, *, spot_checks: bool = False) -> list[Review]:
        """The open questions and then, if asked for, borderline captures, this week's additions and a sample."""
        from holdover.capture import questions

        return questions.open_questions(self._space) + (questions.spot_checks(self._space) if spot_checks else [])

    def audit(self, memory_id: str | None = None, limit: int = 100) -> list[AuditEntry]:
        """Who read or changed what, newest first."""
        return self._store.audit.entries(memory_id, limit)

    def is_empty(self) -> bool:
        return self._store.memories.is_empty() and self._store.turns.is_empty()

    # Tags

    def tags(self) -> list[Tag]:
        from holdover.capture import tags

        return tags.listing(self._space)

    def approve_tags(self, *names: str) -> None:
        from holdover.capture import tags

        tags.approve(self._space, *names)

    def reject_tags(self, *names: str) -> None:
        """Take them off the whitelist, and off every memory."""
        from holdover.capture import tags

        tags.reject(self._space, *names)

    def merge_tags(self, *names: str, into: str) -> None:
        """They become aliases of `into`, which may be new: that is how a tag is renamed."""
        from holdover.capture import tags

        tags.merge(self._space, *names, into=into)

    # Upkeep

    def projects(self) -> list[Project]:
        return projects.listing(self._store)

    def move_project(self, old: str, new: str) -> None:
        """Rename a project. If `new` exists, the two become one."""
        projects.move(self._space, old, new)

    def separate_project(self, folder: str | os.PathLike[str]) -> str:
        """Give a clone a new, empty project of its own, and return its name."""
        return projects.separate(self._store, Path(folder).absolute())

    def is_excluded(self, project: str) -> bool:
        return projects.is_excluded(self._store, self.settings, project)

    def status(self) -> "StoreStatus":
        from holdover.upkeep.status import status

        return status(self._space)

    def doctor(self) -> "list[Finding]":
        from holdover.upkeep.doctor import findings

        return findings(self._space)

    def evaluate_capture(
        self, path: str | os.PathLike[str], limit: int | None = None, progress: Callable[[int, int], None] | None = None
    ) -> "CaptureReport":
        """Scores capture with these settings on labelled examples, in a temporary store."""
        from holdover.upkeep.evaluation import evaluate_capture

        return evaluate_capture(self._space, Path(path).expanduser(), limit, progress)

    def import_transcripts(
        self, path: str | os.PathLike[str], progress: Callable[[int, int], None] | None = None
    ) -> "ImportReport":
        """Claude Code sessions, from a file or a folder. They are searchable by keyword at once; `work` embeds them."""
        from holdover.upkeep.importing import import_transcripts

        return import_transcripts(self._space, Path(path).expanduser(), progress)

    def work(self, seconds: float = float("inf"), *, flush: bool = True, llm: bool = True) -> bool:
        """Run queued jobs for about that long. Returns whether any is left.

        With `flush`, the language model reads what is waiting even if that is less than a batch.
        """
        from holdover.upkeep.jobs import hurry, run_jobs

        llm = llm and self.settings.has_llm
        if flush and llm:
            hurry(self._space, ["batch"])
        return run_jobs(self._space, seconds, job_kinds(llm))

    def has_work(self) -> bool:
        return self._store.jobs.any_due(job_kinds(self.settings.has_llm))

    def retry_now(self) -> None:
        """Make work that failed, or met the cap, due at once."""
        from holdover.upkeep.jobs import hurry

        hurry(self._space, job_kinds(self.settings.has_llm))

    def warm_up(self) -> None:
        """Load the model and the index now, so that the first prompt need not."""
        from holdover.upkeep.jobs import warm_up

        warm_up(self._space)

    @property
    def sessions(self) -> Sessions:
        """Follows live Claude Code sessions, for the hooks."""
        return Sessions(self._space)

    def _searching(self, project: ProjectGiven, rerank: bool | None) -> Workspace:
        space = self._space if project is None else self.in_project(project)._space
        return space if rerank is None else space._replace(settings=space.settings._replace(rerank=rerank))
