"""A durable queue. A claimed job is only leased, so it comes back if its runner dies."""

import os
from typing import Literal, NamedTuple

from holdover.store.database import Table

JobKind = Literal["read", "embed"]

_LEASE_SECONDS = 60
_FIRST_RETRY_SECONDS = 5
_LAST_RETRY_SECONDS = 3_600
# Nothing waits longer than the last retry, so a later time means that the clock was set back.
_DUE = f"user_id = :user AND (due_at <= :now OR due_at > :now + {2 * _LAST_RETRY_SECONDS})"
_HELD = "user_id = :user AND kind = :kind AND subject = :subject AND lease = :lease"


class Job(NamedTuple):
    kind: JobKind
    subject: str
    asked: int  # rises with each request, so one that arrives mid-run is not lost
    attempts: int
    lease: str


class Jobs(Table):
    def add(self, kind: JobKind, subject: str = "") -> None:
        """Asking again for a waiting job does not make a second one."""
        self._insert(
            "jobs",
            {"kind": kind, "subject": subject, "asked": 1, "attempts": 0, "due_at": self._now()},
            "ON CONFLICT (user_id, kind, subject) DO UPDATE SET asked = jobs.asked + 1",
        )

    def any_due(self) -> bool:
        return bool(self._value(f"SELECT 1 FROM jobs WHERE {_DUE} LIMIT 1", now=self._now()))

    def claim(self) -> Job | None:
        if not self.any_due():
            return None
        # Reading goes first: a turn is searchable by keyword before it has a vector.
        first = f"SELECT kind, subject FROM jobs WHERE {_DUE} ORDER BY kind = 'embed', due_at LIMIT 1"
        with self._database.transaction():
            rows = self._rows(
                f"UPDATE jobs SET lease = :lease, due_at = :now + {_LEASE_SECONDS}, attempts = attempts + 1 "
                f"WHERE {_DUE} AND (kind, subject) = ({first}) RETURNING {', '.join(Job._fields)}",
                lease=os.urandom(8).hex(),
                now=self._now(),
            )
        return Job._make(rows[0]) if rows else None

    def finish(self, job: Job, *, more: bool = False) -> None:
        with self._database.transaction():
            if not more:
                self._rows(f"DELETE FROM jobs WHERE {_HELD} AND asked = :asked", **job._asdict())
            self._release(job._replace(attempts=0), 0, None)

    def fail(self, job: Job, error: str) -> None:
        with self._database.transaction():
            self._release(job, min(_LAST_RETRY_SECONDS, _FIRST_RETRY_SECONDS * 2 ** (job.attempts - 1)), error)

    def waiting(self) -> int:
        return int(self._value("SELECT count(*) FROM jobs WHERE user_id = :user"))

    def errors(self) -> list[str]:
        return [row[0] for row in self._rows("SELECT error FROM jobs WHERE user_id = :user AND error IS NOT NULL")]

    def _release(self, job: Job, delay: float, error: str | None) -> None:
        sql = f"UPDATE jobs SET lease = NULL, attempts = :attempts, due_at = :due, error = :error WHERE {_HELD}"
        self._rows(sql, due=self._now() + delay, error=error, **job._asdict())
