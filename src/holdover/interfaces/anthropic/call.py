"""One attempt at one request: recall while its caller waits, and the records that follow."""

import threading
import time
from collections.abc import Callable

from holdover.facade import apps
from holdover.interfaces.anthropic.background import Background
from holdover.interfaces.anthropic.caller import Caller
from holdover.interfaces.anthropic.lanes import logged
from holdover.logs import log
from holdover.sources.messages_api import Conversation, Reply
from holdover.upkeep.conversations import Plan

_RECORD_SECONDS = 0.1


class Call:
    def __init__(self, background: Background, caller: Caller, talk: Conversation, seconds: float) -> None:
        self._background, self._caller, self._talk = background, caller, talk
        self._plan = Plan({})
        self._is_settled = False  # the plan stays as it is from then on, so that what is recorded is what was sent
        self._lock = threading.Lock()
        self._ready, self.recorded = threading.Event(), threading.Event()
        # If the store has been stuck for that long already, waiting for it again would only stall the chat.
        is_stuck = background.calls.busy_for(caller.user) > seconds
        is_queued = background.call(caller.user, self._prepare)
        self._deadline = time.monotonic() + (seconds if is_queued and not is_stuck else 0)

    def notes(self) -> dict[int, str]:
        """Blocks until recall is done, or its time is up."""
        is_in_time = self._ready.wait(self._deadline - time.monotonic())
        with self._lock:
            self._is_settled = True
        if not is_in_time:
            log.warning("Recall was not done in time, and the call goes on without it.")
        return self._plan.notes

    def wait_for_record(self) -> None:
        """So that a prompt that has been answered survives a kill. A real model takes far longer than this does."""
        if self._ready.is_set():
            self.recorded.wait(_RECORD_SECONDS)

    def end(self, read_reply: Callable[[], Reply] | None = None) -> None:
        """With nothing to read, it failed. What the person said is captured all the same."""
        self._background.call(self._caller.user, lambda: self._finish(read_reply))

    def _prepare(self) -> None:
        caller = self._caller
        try:
            with self._background.people.open(caller.user, caller.project) as memory:
                conversations = apps.conversations(memory, caller.session)
                known = conversations.recognise(self._talk)
                if self._offer(known) and (plan := logged(lambda: conversations.with_note(self._talk, known))):
                    self._offer(plan)
                self._ready.set()
                conversations.record(self._talk, self._plan, capture=caller.capture)
        finally:
            self._ready.set()
            self.recorded.set()

    def _offer(self, plan: Plan) -> bool:
        with self._lock:
            self._plan = plan._replace(notes=self._plan.notes) if self._is_settled else plan
            return not self._is_settled

    def _finish(self, read_reply: Callable[[], Reply] | None) -> None:
        caller = self._caller
        if not self._plan.exchange:
            return
        try:
            if read_reply and (reply := read_reply()).id:
                with self._background.people.open(caller.user, caller.project) as memory:
                    apps.conversations(memory, caller.session).answered(self._plan, reply, capture=caller.capture)
        finally:
            self._background.capture(caller.user)
