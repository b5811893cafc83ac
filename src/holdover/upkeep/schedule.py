"""Queues recurring work when it is due. Whatever uses the store asks, so there is no timer and no daemon."""

from collections import Counter
from datetime import timedelta

from holdover.store.jobs import JobKind
from holdover.store.rounds import Rounds
from holdover.workspace import Workspace

DAILY: tuple[JobKind, ...] = ("backup", "tidy")
_WITHOUT_A_WORKER = ("library", "cli")
# A little short, or someone who starts at the same hour would miss every other time.
_DAY, _WEEK = timedelta(hours=20), timedelta(days=6, hours=20)


def is_due(space: Workspace, work: JobKind) -> bool:
    """Also if the clock has been set back that far."""
    last = space.store.table(Rounds).last(work)
    return last is None or abs(space.store.now() - last) >= (_WEEK if work == "distil" else _DAY)


def queue_if_due(space: Workspace) -> bool:
    """Returns whether daily work waits to be run. A new store has none for its first day."""
    store, rounds = space.store, space.store.table(Rounds)
    wanted = {"backup": space.settings.backup_days, "tidy": space.settings.upkeep}
    due = [work for work in DAILY if wanted[work] and is_due(space, work)]
    if due and not (store.memories.is_empty() and store.turns.is_empty()):
        with store.if_writable(), store.writing(bookkeeping=True):
            for work in due:
                if rounds.last(work) is None:
                    rounds.mark(work, rounds.first_activity())
                if is_due(space, work):
                    rounds.mark(work)  # from here on it is the queue that sees it done
                    store.jobs.add(work)
    return store.jobs.any_due(DAILY)


def run_if_due(space: Workspace) -> None:
    """For a program that has no worker. A failure is recorded for `doctor`, and is not the caller's."""
    with space.store.if_writable():
        if space.store.interface in _WITHOUT_A_WORKER and queue_if_due(space):
            from holdover.upkeep.jobs import run_jobs

            run_jobs(space, float("inf"), DAILY)


def news(space: Workspace) -> str:
    """What the runs have done since the person was last told. Summaries alone are no news."""
    store, rounds = space.store, space.store.table(Rounds)
    if not (ran := rounds.last("tidy change")) or ((told := rounds.last("tidy told")) and told >= ran):
        return ""
    from holdover.store.tidyings import Tidyings
    from holdover.upkeep.tidy.report import in_words

    if not (runs := [run for run in store.table(Tidyings).all() if not told or run.at >= told]):
        return ""
    with store.if_writable(), store.writing(bookkeeping=True):
        rounds.mark("tidy told", store.now() + timedelta(seconds=1))
    counts = sum((Counter(run.report["counts"]) for run in runs if not run.report.get("undone")), Counter[str]())
    del counts["summarised"], counts["rewritten"]
    return f"tidied up: {'; '.join(done)}. See `holdover tidy --log`." if (done := in_words(counts)) else ""
