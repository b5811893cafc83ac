"""A durable queue. A claimed job is only leased, so it comes back if its runner dies."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from holdover.store.database import Shared, Table, listed

# In the order that they run. Reading goes first: a turn is searchable by keyword before it has a vector.
JobKind = Literal["read", "embed", "backup", "tidy", "batch", "extract", "judge", "distil"]
LOCAL_KINDS: tuple[JobKind, ...] = ("read", "embed", "backup", "tidy")
LLM_KINDS: tuple[JobKind, ...] = ("batch", "extract", "judge", "distil")

_LEASE_SECONDS = 60
_HOUR, _DAY = 3_600, 86_400
_IS_LOCAL = f"kind IN {LOCAL_KINDS}"
# Nothing waits longer than its last retry, so a later time means that the clock was set back.
_LONGEST_WAIT = f"CASE WHEN {_IS_LOCAL} THEN {_HOUR} ELSE {_DAY} END"
_IS_DUE = f"(due_at <= :now OR due_at > :now + 2 * {_LONGEST_WAIT})"
_DUE = f"user_id = :user AND {_IS_DUE}"
_RANK = f"CASE kind {' '.join(f'WHEN {kind!r} THEN {rank}' for rank, kind in enumerate(get_args(JobKind)))} END"
# What was just said is read by the model ahead of a backlog, and ahead of what has failed before.
_ORDER = f"{_RANK}, CASE WHEN {_IS_LOCAL} THEN due_at ELSE attempts END, due_at DESC"
_HELD = "user_id = :user AND kind = :kind AND subject = :subject AND lease = :lease"


def job_kinds(with_llm: bool) -> tuple[JobKind, ...]:
    """While no language model is on, its jobs lie still: another process may have one."""
    return LOCAL_KINDS + LLM_KINDS * with_llm


class Job(NamedTuple):
    kind: JobKind
    subject: str
    asked: int  # rises with each request, so one that arrives mid-run is not lost
    attempts: int
    lease: str


class Jobs(Table):
    def add(self, kind: JobKind, subject: str = "", *, delay: float | None = None) -> None:
        """Asking again for a waiting job does not make a second one. A `delay` puts off one that is not yet due."""
        put_off = ", due_at = CASE WHEN jobs.due_at <= :now THEN jobs.due_at ELSE :now + :delay END"
        self._rows(
            "INSERT INTO jobs (user_id, kind, subject, asked, attempts, due_at) "
            "VALUES (:user, :kind, :subject, 1, 0, :now + :delay) "
            f"ON CONFLICT (user_id, kind, subject) DO UPDATE SET asked = jobs.asked + 1{put_off * (delay is not None)}",
            kind=kind,
            subject=subject,
            now=self._now(),
            delay=delay or 0.0,
        )

    def any_due(self, kinds: Sequence[JobKind]) -> bool:
        marks, values = listed(kinds)
        return bool(
            self._value(f"SELECT 1 FROM jobs WHERE {_DUE} AND kind IN ({marks}) LIMIT 1", now=self._now(), **values)
        )

    def claim(self, kinds: Sequence[JobKind], llm_seconds: float) -> Job | None:
        """The lease on a job that calls a language model outlasts a call and its repair."""
        if not self.any_due(kinds):
            return None
        marks, values = listed(kinds)
        first = f"SELECT kind, subject FROM jobs WHERE {_DUE} AND kind IN ({marks}) ORDER BY {_ORDER} LIMIT 1"
        until = f":now + {_LEASE_SECONDS} + CASE WHEN {_IS_LOCAL} THEN 0 ELSE {2 * llm_seconds} END"
        values |= {"lease": os.urandom(8).hex(), "now": self._now(), "user": self._user}
        lease = (
            f"UPDATE jobs SET lease = :lease, due_at = {until}, attempts = attempts + 1 "
            f"WHERE {_DUE} AND (kind, subject) = ({first} {{}}) RETURNING {', '.join(Job._fields)}"
        )
        if isinstance(self._database, Shared):
            rows = self._database.claim(lease.format("FOR UPDATE SKIP LOCKED"), values)
        else:
            with self._database.transaction():
                rows = self._database.rows(lease.format(""), values)
        return Job._make(rows[0]) if rows else None

    def users_due(self, kinds: Sequence[JobKind]) -> list[str]:
        """All in the database who have such a job due, the longest waiting first. A file holds only its own user."""
        if not isinstance(self._database, Shared):
            return [self._user] * self.any_due(kinds)
        marks, values = listed(kinds)
        sql = f"SELECT user_id FROM jobs WHERE {_IS_DUE} AND kind IN ({marks}) GROUP BY user_id ORDER BY min(due_at)"
        return self._database.survey(sql, values | {"now": self._now()})

    def renew(self, job: Job, seconds: float = _LEASE_SECONDS) -> None:
        """For a job that may run for longer than its lease."""
        with self._database.transaction(bookkeeping=True):
            self._rows(f"UPDATE jobs SET due_at = :due WHERE {_HELD}", due=self._now() + seconds, **job._asdict())

    def finish(self, job: Job, *, more: bool = False) -> None:
        with self._database.transaction():
            if not more:
                self._rows(f"DELETE FROM jobs WHERE {_HELD} AND asked = :asked", **job._asdict())
            self._release(job._replace(attempts=0), 0, None)

    def fail(self, job: Job, error: str) -> None:
        """A model's jobs back off further: each retry of a batch that it cannot read costs tokens."""
        first, growth, last = (5, 2, _HOUR) if job.kind in LOCAL_KINDS else (60, 4, _DAY)
        with self._database.transaction():
            self._release(job, min(last, first * growth ** (job.attempts - 1)), error)

    def hold_llm_work(self, seconds: float, why: str) -> None:
        """For what would stop each of them alike, such as the cap. It does not count as a try."""
        with self._database.transaction():
            self._rows(
                f"UPDATE jobs SET due_at = :now + {seconds}, error = :why WHERE {_DUE} AND kind IN "
                "('extract', 'judge', 'distil')",
                now=self._now(),
                why=why,
            )

    def give_back(self, job: Job) -> None:
        with self._database.transaction():
            self._release(job._replace(attempts=job.attempts - 1), 0, None)

    def hurry(self, kind: JobKind) -> None:
        """Make all of a kind due now, unless they are running."""
        waiting = "user_id = :user AND kind = :kind AND lease IS NULL AND due_at > :now"
        self._rows(f"UPDATE jobs SET due_at = :now WHERE {waiting}", now=self._now(), kind=kind)

    def waiting(self, kinds: Sequence[JobKind]) -> int:
        marks, values = listed(kinds)
        return int(self._value(f"SELECT count(*) FROM jobs WHERE user_id = :user AND kind IN ({marks})", **values))

    def errors(self, kinds: Sequence[JobKind]) -> list[str]:
        """Each cause once, the latest first."""
        marks, values = listed(kinds)
        where = f"user_id = :user AND error IS NOT NULL AND kind IN ({marks})"
        return [
            row[0]
            for row in self._rows(
                f"SELECT error FROM jobs WHERE {where} GROUP BY error ORDER BY max(due_at) DESC", **values
            )
        ]

    def _release(self, job: Job, delay: float, error: str | None) -> None:
        sql = f"UPDATE jobs SET lease = NULL, attempts = :attempts, due_at = :due, error = :error WHERE {_HELD}"
        self._rows(sql, due=self._now() + delay, error=error, **job._asdict())
