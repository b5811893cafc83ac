"""What a model writes takes effect only when the person's own words support it. Otherwise it waits in review.

Memories are injected with system standing, so a page that the model read must not be able to plant or remove one.
"""

from typing import NamedTuple

from holdover import teams
from holdover.capture import describe, edit, intake, lifecycle
from holdover.capture.drafts import Draft
from holdover.capture.judge import covers
from holdover.capture.observe import RECENT_PROMPTS
from holdover.capture.reconcile import find_related, reconcile, reconciling
from holdover.capture.summaries import require_statement
from holdover.capture.support import Sentence, Support, is_update
from holdover.errors import ExcludedError, NotFoundError
from holdover.memory import Memory, MemoryType, Reason, ReviewKind, Turn
from holdover.text.redact import PRIVATE
from holdover.workspace import Workspace


class Outcome(NamedTuple):
    memory: Memory
    applied: bool  # otherwise it waits in review


class ModelWrites:
    """The changes open to a model, in one session. Erasing is not among them."""

    def __init__(self, space: Workspace, session: str | None, prompt: str) -> None:
        self._space, store = space, space.store
        if store.sessions.is_paused(session):
            raise ExcludedError("The user has paused memory for this session.")
        prompts = store.turns.latest(space.project, session, RECENT_PROMPTS, role="user") if session else []
        if (text := intake.turn_text(prompt, space.settings)) and text not in (turn.content for turn in prompts[-1:]):
            prompts.append(Turn("", "user", text, store.now(), session or "", space.project, key=""))
        self._support = Support(prompts)
        self._has_private_text = any(PRIVATE in turn.content for turn in prompts)

    def remember(self, content: str, type: MemoryType | None = None) -> Outcome:
        space = self._space
        content = intake.statement(content, space.settings)
        if outcome := self.remember_if_said(content, type):
            return outcome
        new = edit.new_draft(space, content, "model", None, type=type)
        for known in find_related(space, new).same:
            if known.status == "active" and covers(known.content, content):
                return Outcome(known, True)
        return self._hold(new, "model_remember")

    def remember_if_said(self, content: str, type: MemoryType | None = None) -> Outcome | None:
        """The `content` has been through `intake`. Unless the person said it, nothing happens."""
        space = self._space
        if not (said := self._support.stating(content)):
            return None
        # The person's sentence sets the time and the scope, so the model can neither revive nor widen it.
        scope = "global" if describe.is_global(said.text) else "project"
        new = edit.new_draft(space, content, "model", said.turn.at, type=type, scope=scope)
        with reconciling(space):
            return self._from(said, reconcile(space, new))

    def revise(self, memory_id: str, content: str) -> Outcome:
        old, content = self._target(memory_id), intake.statement(content, self._space.settings)
        said = self._support.stating(content)
        if said and said.turn.at >= old.said_at and is_update(old.content, content):
            return self._from(said, edit.revise(self._space, old.id, content=content))
        kept = {"type": old.type, "importance": old.importance, "scope": "project"}
        new = edit.new_draft(self._space._replace(project=old.project), content, "model", None, **kept)
        return self._hold(new, "model_revise", old.id)

    def forget(self, memory_id: str) -> Outcome:
        memory = self._target(memory_id, unless="forgotten")
        if memory.reason or self._support.asks_to_forget(memory.content):
            return Outcome(lifecycle.forget(self._space, memory.id), True)
        return self._ask("model_forget", memory)

    def finish(self, memory_id: str) -> Outcome:
        memory = lifecycle.require_todo(self._target(memory_id, unless="done"))
        if memory.reason or self._support.says_it_is_done(memory.content):
            return Outcome(lifecycle.finish(self._space, memory.id), True)
        return self._ask("model_done", memory)

    def _target(self, memory_id: str, unless: Reason | None = None) -> Memory:
        """It must be active, `unless` the person's own words have already had the effect that is asked for."""
        memory = require_statement(teams.own(self._space, memory_id))
        is_here = not self._space.project or memory.project in (None, self._space.project)
        if is_here and memory.status == "superseded":
            raise NotFoundError(f"{memory.short_id} has already been replaced by a newer statement.")
        if not is_here or (memory.status != "active" and (not unless or memory.reason != unless)):
            raise NotFoundError(f"No active memory here has the id {memory.short_id!r}.")
        return memory

    def _from(self, said: Sentence, memory: Memory) -> Outcome:
        """Erasing the memory must be able to find the turn that said it."""
        if said.turn.key:
            with self._space.store.writing():
                self._space.store.memories.add_source(memory.id, said.turn.key)
        return Outcome(memory, True)

    def _hold(self, new: Draft, kind: ReviewKind, *about: str) -> Outcome:
        if self._has_private_text:
            raise ExcludedError("Not saved: the user marked text as private, and did not say this outside it.")
        store = self._space.store
        with store.writing():
            waiting = store.memories.listing([new.memory.project or ""], "pending", None, None)
            if not (memory := next((each for each in waiting if each.content == new.memory.content), None)):
                memory = new.memory._replace(status="pending")
                store.memories.add(memory, new.encoded)
            return self._ask(kind, memory, *about)

    def _ask(self, kind: ReviewKind, memory: Memory, *about: str) -> Outcome:
        with self._space.store.writing():
            self._space.store.reviews.add(kind, *about, memory.id)
            self._space.store.audit.record("propose", [*about, memory.id])
        return Outcome(memory, False)
