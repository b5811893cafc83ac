"""One tidy run, from its plan to its record."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from holdover.errors import LlmError
from holdover.store.retention import Retention
from holdover.store.rounds import Rounds
from holdover.store.tidyings import Tidying, Tidyings
from holdover.upkeep import conversations
from holdover.upkeep.tidy.plan import plan
from holdover.upkeep.tidy.report import Change, Planned, TidyReport
from holdover.upkeep.tidy.steps import Steps
from holdover.workspace import Workspace

# The store is written for this long at a time, and then left alone for as long, so that hooks always get their turn.
_SLICE_SECONDS = 0.02
_SHOWN_DAYS = 30


class Run:
    def __init__(self, space: Workspace) -> None:
        self._space, self._log = space, space.store.table(Tidyings)
        self.report = TidyReport(os.urandom(4).hex(), space.store.now(), {}, {}, 0, [])

    def apply_rules(self) -> None:
        changes, tiers = plan(self._space)
        self.report = self.report._replace(tiers=tiers)
        self._carry_out(changes)
        self._drop_old_history()
        store, settings = self._space.store, self._space.settings
        with store.writing():
            store.table(Retention).prune_shown(store.now() - timedelta(_SHOWN_DAYS))
            self._log.delete(
                run.id for run in self._log.all() if run.at < store.now() - timedelta(settings.unused_days)
            )
            store.table(Rounds).mark("tidy")
            self._save()

    def ask_the_model(self, *, weigh: bool) -> None:
        """What each call decides is stored at once, so a failure later costs nothing that was paid for."""
        from holdover.upkeep.tidy import distil

        if weigh:
            for changes in distil.weighed(self._space):
                self._carry_out(changes)
            with self._space.store.writing():
                self._space.store.table(Rounds).mark("distil")
        for changes in distil.rewritten(self._space):
            self._carry_out(changes)

    def _carry_out(self, changes: Sequence[Planned]) -> None:
        steps, counts = Steps(self._space), self.report.counts

        def carry_out(change: Planned) -> None:
            if done := steps.carry_out(change):
                self._log.add(self.report.id or "", done)
                if change.action != "kept":
                    self._space.store.audit.record(f"tidy {change.action}", done.memory_ids)
                    self.report.changes.append(Change(change.action, done.memory_ids))
                    counts[change.action] = counts.get(change.action, 0) + 1

        in_slices(self._space, changes, carry_out, self._save)

    def _drop_old_history(self) -> None:
        store, retention = self._space.store, self._space.store.table(Retention)

        def drop(key: str) -> None:
            store.unread.take(key)
            store.turns.blank(key)

        if keys := _old_turns(self._space):
            self.report = self.report._replace(turns_dropped=len(keys))
            with store.writing():
                retention.set_leftovers(remain=True)  # first, so that the next run makes up for one that is killed
                retention.clear_sessions(store.now() - timedelta(self._space.settings.history_days))
                store.audit.record("drop history")
            in_slices(self._space, keys, drop, self._save)
        with store.writing():
            conversations.drop_old(self._space)  # the middleware may no longer run to do it
        if retention.has_leftovers():
            store.database.scrub()
            with store.writing():
                retention.set_leftovers(remain=False)

    def _save(self) -> None:
        """With each slice, so that even a run that is killed can be undone."""
        kept = {name: getattr(self.report, name) for name in ("counts", "tiers", "turns_dropped")}
        self._log.save(Tidying(self.report.id or "", self.report.at, kept))
        if self.report.counts:
            self._space.store.table(Rounds).mark("tidy change")


def tidy(space: Workspace, llm: bool | None) -> TidyReport:
    """With `llm` left at none, the model weighs memories only if its weekly pass is due."""
    from holdover.upkeep.schedule import is_due

    run = Run(space)
    run.apply_rules()
    if llm is False or not space.settings.has_llm:
        return run.report
    try:
        run.ask_the_model(weigh=llm or is_due(space, "distil"))
    except LlmError as error:
        with space.store.writing():
            space.store.jobs.add("distil")
        return run.report._replace(llm_problem=str(error))
    return run.report


def dry_run(space: Workspace) -> TidyReport:
    planned, tiers = plan(space)
    changes = [Change(each.action, [memory.id for memory in each.memories]) for each in planned]
    counts = Counter[str](change.action for change in changes)
    return TidyReport(None, space.store.now(), dict(counts), tiers, len(_old_turns(space)), changes)


def in_slices[Item](
    space: Workspace, items: Iterable[Item], write: Callable[[Item], object], finish: Callable[[], None] | None = None
) -> None:
    left = list(items)[::-1]
    while left:
        with space.store.writing():
            deadline = time.monotonic() + _SLICE_SECONDS
            write(left.pop())
            while left and time.monotonic() < deadline:
                write(left.pop())
            if finish:
                finish()
        time.sleep(_SLICE_SECONDS if left else 0)


def _old_turns(space: Workspace) -> list[str]:
    days = space.settings.history_days
    return space.store.table(Retention).turns_before(space.store.now() - timedelta(days)) if days else []
