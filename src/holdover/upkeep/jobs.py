"""Runs the queued jobs."""

import time

from holdover.errors import HoldoverError
from holdover.logs import log
from holdover.store.jobs import Job
from holdover.text.redact import redact
from holdover.upkeep.sessions import Sessions
from holdover.workspace import Workspace


def run_jobs(space: Workspace, seconds: float) -> bool:
    """Until none is due, or the time is up. Returns whether any is left to run."""
    jobs, deadline = space.store.jobs, time.monotonic() + seconds
    while job := jobs.claim():
        try:
            more = _run(space, job)
        except Exception as error:  # noqa: BLE001 - the edge: one failing job must not stop the others
            is_expected = isinstance(error, HoldoverError)
            log.error("A %s job failed: %s", job.kind, error, exc_info=not is_expected)
            jobs.fail(job, redact(str(error)) if is_expected else f"{type(error).__name__} in a {job.kind} job.")
        else:
            jobs.finish(job, more=more)
        if time.monotonic() >= deadline:
            break
    return jobs.any_due()


def warm_up(space: Workspace) -> None:
    """Also queues whatever was written while there was no model, or by another one."""
    store = space.store
    store.memory_index.catch_up()
    embedder = space.embedder()
    if embedder and any(table.lacking_vectors(embedder.name, 1) for table in (store.memories, store.turns)):
        with store.writing(bookkeeping=True):
            store.jobs.add("embed")


def _run(space: Workspace, job: Job) -> bool:
    """Returns whether it has more to do. Embedding goes a batch at a time, so that it never outlasts its lease."""
    if job.kind == "read":
        Sessions(space).catch_up(job.subject)
        return False
    return bool(space.fill_vectors(space.store.memories) or space.fill_vectors(space.store.turns))
