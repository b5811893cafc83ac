"""Follows live Claude Code sessions: each transcript is read on from where the last reading stopped."""

import math
import os
import time
from pathlib import Path

from holdover.errors import InputError, NotFoundError
from holdover.memory import Memory
from holdover.store.jobs import job_kinds
from holdover.store.sessions import Session
from holdover.upkeep import schedule
from holdover.upkeep.projects import is_excluded, is_excluded_folder, require_included
from holdover.workspace import Workspace

# More than this is left to the worker, so that a session never waits long to start.
_CATCH_UP_SECONDS, _BYTES_READ_AT_ONCE = 1, 8_000_000
_ABANDONED_SECONDS = 7 * 86_400


class Sessions:
    def __init__(self, space: Workspace) -> None:
        self._space, self._store = space, space.store

    def project_of(self, session: str) -> str | None:
        record = self._store.sessions.get(session)
        return (record.project or None) if record else None

    def require_included(self, folder: Path) -> None:
        require_included(self._space.settings, folder)

    def follow(self, session: str, transcript: str | None, attended: bool | None) -> None:
        record = self._store.sessions.get(session)
        changes: dict[str, object] = {}
        if transcript and not (record and record.transcript == transcript):
            changes |= {"transcript": transcript, "read_to": 0}
        if attended is not None and not (record and record.attended == attended):
            changes["attended"] = attended
        if changes or not (record and record.live):
            with self._store.if_writable(), self._store.writing(bookkeeping=True):
                self._store.sessions.save(session, self._space.project, live=True, **changes)

    def reset_shown(self, session: str) -> None:
        with self._store.if_writable(), self._store.writing(bookkeeping=True):
            self._store.sessions.clear_shown(session)

    def catch_up(
        self, session: str, *, leave_unanswered: bool = False, hasty: bool = False, deadline: float = math.inf
    ) -> bool:
        """Read what is new, now. Returns whether that is done by the deadline, which is on the monotonic clock.

        A `hasty` reading takes only what is clear without the model, and leaves the lines to be read again.
        """
        if not (record := self._store.sessions.get(session)) or not (unread := self._unread_bytes(record)):
            return True
        from holdover.sources.claude_code import Transcript
        from holdover.upkeep.transcripts import take_in, work_of

        settings = self._space.settings
        transcript = Transcript(Path(record.transcript or ""), unread.start, record.files, record.todos)
        if settings.exclude and (folder := transcript.start()[1]) and is_excluded_folder(settings, Path(folder)):
            return True
        saved_to, is_done = record.read_to, True
        for batch in take_in(self._space, transcript, record, leave_unanswered=leave_unanswered, hasty=hasty):
            saved_to, is_done = saved_to if hasty else transcript.offset, not hasty
            with self._store.writing(bookkeeping=True):
                for memory in batch.memories:
                    self._store.sessions.add_news(record.project, memory.id)
                self._store.jobs.add("embed")
                self._save_place(record, saved_to, work_of(self._space, transcript, record))
                if not record.live:
                    self.close_batch(session)
            if time.monotonic() > deadline:
                return False
        if is_done and transcript.offset != saved_to:  # lines that held no turn
            self._save_place(record, transcript.offset, work_of(self._space, transcript, record))
        return is_done

    def catch_up_all(self) -> bool:
        """Read what interrupted and crashed sessions left unread. Returns whether a worker has some to finish.

        This project's are read at once, so that its brief is never stale.
        """
        deadline, queued = time.monotonic() + _CATCH_UP_SECONDS, False
        hasty = self._space.model == "none" and self._space.settings.embedding
        for record in self._store.sessions.live():
            if not (unread := self._unread_bytes(record)):
                if record.seen_at < self._store.now().timestamp() - _ABANDONED_SECONDS:
                    self.end(record.id)
                continue
            is_urgent = record.project == self._space.project and len(unread) <= _BYTES_READ_AT_ONCE
            if not (is_urgent and time.monotonic() < deadline and self._could_catch_up(record.id, deadline, hasty)):
                queued |= self.queue(record.id)
        return queued

    def catch_up_fully(self) -> None:
        """Before erasing: words that are still unread would bring the memory back."""
        for record in self._store.sessions.live():
            self._could_catch_up(record.id, math.inf, hasty=False)

    def queue(self, session: str) -> bool:
        """Leave the reading to a worker. Returns whether there is any to do."""
        if not (record := self._store.sessions.get(session)) or not self._unread_bytes(record):
            return False
        with self._store.writing(bookkeeping=True):
            self._store.jobs.add("read", session)
        return True

    def end(self, session: str) -> bool:
        """As `queue`, and later sessions stop looking at this one."""
        with self._store.writing(bookkeeping=True):
            self._store.sessions.save(session, self._space.project, live=False)
            return self.queue(session) | self.close_batch(session)

    def close_batch(self, session: str) -> bool:
        """Have the language model read what this session has waiting. Returns whether one is on."""
        if self._space.settings.has_llm:
            with self._store.writing(bookkeeping=True):
                self._store.jobs.add("batch", session, delay=0)
        return self._space.settings.has_llm

    def set_paused(self, session: str | None, paused: bool) -> str:
        """Nothing said while paused is kept, even by a later reading. By default, this project's latest session."""
        here = (record.id for record in self._store.sessions.live() if record.project == self._space.project)
        if not (session := session or next(here, None)) or not self._store.sessions.get(session):
            raise NotFoundError("Holdover knows of no Claude Code session that is running here.")
        self.catch_up(session)
        with self._store.writing():
            self._store.sessions.save(session, self._space.project, paused=paused)
        return session

    def is_paused(self, session: str) -> bool:
        return self._store.sessions.is_paused(session)

    def inherit_pause(self, session: str) -> None:
        """A cleared or forked conversation has a new id, but to the person it is the one that they paused."""
        if (before := self._store.sessions.last_seen(self._space.project, session)) and before.paused:
            self.set_paused(session, True)

    def news(self) -> list[Memory]:
        """What was captured, forgotten or closed in this project since the person was last told."""
        ids = []
        with self._store.if_writable():
            ids = self._store.sessions.take_news(self._space.project)
        memories = [memory for memory in self._store.memories.by_ids(ids) if memory.status in ("active", "archived")]
        return sorted(memories, key=lambda memory: memory.said_at)

    def tidy_news(self) -> str:
        return schedule.news(self._space)

    def failures(self) -> list[str]:
        return self._store.jobs.errors(job_kinds(self._space.settings.has_llm))

    def _could_catch_up(self, session: str, deadline: float, hasty: bool) -> bool:
        try:
            return self.catch_up(session, hasty=hasty, deadline=deadline)
        except InputError:
            return False  # one unreadable transcript must not stop every later session: its job will report it

    def _unread_bytes(self, record: Session) -> range:
        try:
            size = os.path.getsize(record.transcript or "")
        except OSError, ValueError:  # the client makes the file only after the first prompt
            return range(0)
        if size == record.read_to or is_excluded(self._store, self._space.settings, record.project):
            return range(0)
        return range(record.read_to if size > record.read_to else 0, size)  # a shorter file was rewritten

    def _save_place(self, record: Session, offset: int, work: dict[str, object]) -> None:
        with self._store.writing(bookkeeping=True):
            self._store.sessions.save(record.id, record.project, read_to=offset, **work)
