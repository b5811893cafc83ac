"""Runs the queued jobs."""

import time
from collections.abc import Sequence
from functools import partial

from holdover.capture import spool
from holdover.errors import CapError, HoldoverError, LlmError
from holdover.logs import log
from holdover.store.jobs import Job, JobKind
from holdover.store.searchable import Lacking, SearchableTable
from holdover.text.redact import redact
from holdover.upkeep.projects import listing, may_send
from holdover.upkeep.schedule import is_due
from holdover.upkeep.sessions import Sessions
from holdover.workspace import Workspace

# After this many failures in a row the provider is at fault, not the batch, and a backlog should not hammer it.
_FAILURES_IN_A_ROW, _PROVIDER_REST_SECONDS = 3, 600
_CAP_CHECK_SECONDS = 3_600
_UPKEEP_LEASE_SECONDS = 1_800
_EMBEDDED_ROWS, _EMBEDDED_BYTES = 64, 16_000


def run_jobs(space: Workspace, seconds: float, kinds: Sequence[JobKind]) -> bool:
    """Until none is due, or the time is up. Returns whether any is left to run."""
    jobs, deadline = space.store.jobs, time.monotonic() + seconds
    failures = 0
    while job := jobs.claim(kinds, space.settings.llm_seconds):
        try:
            more = _run(space, job)
        except CapError as error:
            with space.store.writing():
                jobs.give_back(job)
                jobs.hold_llm_work(_CAP_CHECK_SECONDS, str(error))
        except Exception as error:  # noqa: BLE001 - the edge: one failing job must not stop the others
            is_expected = isinstance(error, HoldoverError)
            log.error("The %s job failed: %s", job.kind, error, exc_info=not is_expected)
            cause = redact(str(error)) if is_expected else f"{type(error).__name__} in the {job.kind} job."
            jobs.fail(job, cause)
            failures += isinstance(error, LlmError)
            if failures >= _FAILURES_IN_A_ROW:
                jobs.hold_llm_work(_PROVIDER_REST_SECONDS, cause)
        else:
            jobs.finish(job, more=more)
            failures = 0
        if time.monotonic() >= deadline:
            break
    return jobs.any_due(kinds)


def hurry(space: Workspace, kinds: Sequence[JobKind]) -> None:
    """Stop waiting: for a batch to fill, for a failure to pass, or for the cap to be looked at again."""
    with space.store.writing(bookkeeping=True):
        for kind in kinds:
            space.store.jobs.hurry(kind)


def warm_up(space: Workspace) -> None:
    """Also queues whatever was written while there was no model, or by another one."""
    store = space.store
    store.memory_index.catch_up()
    if not (space.settings.history or space.settings.has_llm) and store.unread.count():
        with store.writing():  # these were held only for a language model, which is now off
            store.unread.clear()
    space.embedder()
    queue_embedding(space)


def queue_embedding(space: Workspace) -> bool:
    if not (name := space.embedder_name()) or not (_next_to_embed(space, name) or space.store.graphs_behind()):
        return False
    with space.store.writing(bookkeeping=True):
        space.store.jobs.add("embed")
    return True


def _embed_some(space: Workspace) -> bool:
    """Each batch is stored as it is done, so a run that is stopped loses nothing. Returns whether there was any."""
    if (embedder := space.search_embedder()) and (batch := _next_to_embed(space, embedder.name)):
        space.fill_vectors(*batch)
        return True
    for graph in space.store.graphs_behind():
        graph.extend()
        return True
    return bool(space.store.turns.bring_up_to_format())


def _next_to_embed(space: Workspace, embedder: str) -> tuple[SearchableTable, list[Lacking]] | None:
    store, withheld = space.store, []
    if space.settings.has_endpoint and space.settings.exclude:
        withheld = [project.name for project in listing(store) if not may_send(space, project.name)]
    for table in (store.memories, store.turns):
        if first := table.lacking_vectors(embedder, 1, skipped_projects=withheld):  # which may be too long for a batch
            return table, table.lacking_vectors(embedder, _EMBEDDED_ROWS, _EMBEDDED_BYTES, withheld) or first
    return None


def _run(space: Workspace, job: Job) -> bool:
    """Returns whether it has more to do. Embedding goes a batch at a time, so that it never outlasts its lease."""
    if job.kind == "read" and job.subject == spool.JOB:
        return spool.drain_some(space)
    if job.kind == "read":
        Sessions(space).catch_up(job.subject)
        return False
    if job.kind == "embed":
        return _embed_some(space)
    if job.kind in ("backup", "tidy", "distil"):
        _look_after(space, job)
        return False
    from holdover.capture.llm import batches, extraction, judging

    is_sendable = partial(may_send, space)
    if job.kind == "judge":
        return judging.judge_waiting(space, job.subject, is_sendable)
    if job.kind == "extract":
        return extraction.read_batch(space, job.subject, is_sendable)
    batches.seal(space, job.subject)
    return False


def _look_after(space: Workspace, job: Job) -> None:
    space.store.jobs.renew(job, _UPKEEP_LEASE_SECONDS)
    if job.kind == "backup":
        from holdover.upkeep import backups

        backups.daily(space)
        return
    from holdover.upkeep.tidy.run import Run

    if job.kind == "distil":
        Run(space).ask_the_model(weigh=is_due(space, "distil"))
    elif space.settings.upkeep:  # it may have been turned off since
        Run(space).apply_rules()
        if space.settings.has_llm:
            with space.store.writing():
                space.store.jobs.add("distil")
