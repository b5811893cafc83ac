"""The methods that look after the store, and measure it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from holdover.facade.opened import Opened
from holdover.memory import (
    Project,
)
from holdover.store.jobs import job_kinds
from holdover.upkeep import projects, schedule
from holdover.upkeep.sessions import Sessions

if TYPE_CHECKING:
    from holdover.upkeep.evaluation import CaptureReport
    from holdover.upkeep.recall_evaluation import RecallReport


class Upkeep(Opened):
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

    def evaluate_capture(
        self, path: str | os.PathLike[str], limit: int | None = None, progress: Callable[[int, int], None] | None = None
    ) -> CaptureReport:
        """Scores capture with these settings on labelled examples, in a temporary store."""
        from holdover.upkeep.evaluation import evaluate_capture

        return evaluate_capture(self._space, Path(path).expanduser(), limit, progress)

    def evaluate_recall(
        self, path: str | os.PathLike[str], *, tune: bool = False, progress: Callable[[int, int], None] | None = None
    ) -> RecallReport:
        """Scores recall from this store on labelled questions, and with `tune` proposes weights. It changes nothing."""
        from holdover.upkeep.recall_evaluation import evaluate_recall

        return evaluate_recall(self._space, Path(path).expanduser(), tune, progress)

    def work(self, seconds: float = float("inf"), *, flush: bool = True, llm: bool = True, daily: bool = True) -> bool:
        """Run queued jobs for about that long. Returns whether any is left.

        With `flush`, rows that lack vectors are queued first, and the language model reads even less than a batch.
        With `daily`, a backup and a tidy run are among them when they are due.
        """
        from holdover.upkeep.jobs import hurry, queue_embedding, run_jobs

        llm = llm and self.settings.has_llm
        if flush:
            queue_embedding(self._space)
        if flush and llm:
            hurry(self._space, ["batch"])
        if daily:
            schedule.queue_if_due(self._space)
        return run_jobs(self._space, seconds, [kind for kind in job_kinds(llm) if daily or kind not in schedule.DAILY])

    def has_slow_work(self) -> bool:
        """Whether daily upkeep or the language model has some to do. That is best done in a process of its own."""
        return schedule.queue_if_due(self._space) or (self.settings.has_llm and self.has_work())

    def has_work(self) -> bool:
        return self._store.jobs.any_due(job_kinds(self.settings.has_llm))

    def queue_embedding(self) -> bool:
        """Queue the rows that have no vectors from the embedder that is now set. Returns whether there are any."""
        from holdover.upkeep.jobs import queue_embedding

        return queue_embedding(self._space)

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
