"""What a model writes takes effect only when the person's own words support it. Otherwise it waits in review.

Memories are injected with system standing, so a page that the model read must not be able to plant or remove one.
"""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from holdover.capture import cues, edit, intake, lifecycle
from holdover.capture.claims import Claim, read
from holdover.capture.extract import extract, is_asserted, without_padding
from holdover.capture.judge import Verdict, covers, judge
from holdover.capture.reconcile import Draft, find_related
from holdover.errors import ExcludedError, NotFoundError
from holdover.memory import Memory, ReviewKind
from holdover.text.prose import own_sentences, without_quotations
from holdover.text.redact import PRIVATE
from holdover.text.terms import terms
from holdover.workspace import Workspace

RECENT_PROMPTS = 10
_LONGEST_SENTENCE = 1_000
_LEAST_OF_THE_CLAUSE = 0.6  # or "skip tests for the docs" would support "skip tests"
_LEAST_OF_THE_REQUEST = 0.5
_ASKS = cues.phrases(r"^(?:can|could|would|will) you (?:please )?|^(?:please|pls),? ", "^(?:请你?|麻烦你?|帮我)+")
_KEEP = cues.phrases(
    r"^(?:save|store|record|note|write down|make a note)(?: this| that)?(?: to memory)?:? ", "^(?:保存|记录)一?下?:?"
)
_REMOVE = cues.phrases(
    r"\b(?:forget|(?:delete|remove|drop) (?:\w+ ){0,3}(?:memory|note|todo)|no longer (?:true|applies)"
    r"|stop remembering)\b",
    "忘[掉记了]|别再提|不用记|删[掉除][^，。]{0,20}(?:记忆|待办)",
)
_FINISHED = cues.phrases(
    r"\b(?:done|finished|completed?|close|closed|tick off|check off|took care of|handled|already"
    r"|i(?:'ve| have| just)? \w+ed)\b",
    "完成|做完|搞定|弄好|已经|[完好]了",
)
_DENIED = cues.phrases(r"\b(?:not|never|don'?t|haven'?t|isn'?t|yet)\b", "(?:别|不要|不能)(?:忘|删)|还没|没有|未")
_ABOUT_THE_ASKING = set(terms("memory note todo mark thing stuff one said told item task 记忆 待办 那条 这条 事"))


class Outcome(NamedTuple):
    memory: Memory
    applied: bool  # otherwise it waits in review


class ModelWrites:
    """The changes open to a model, in one session. Erasing is not among them."""

    def __init__(self, space: Workspace, session: str | None, prompts: Sequence[str]) -> None:
        self._space = space
        if session and (record := space.store.sessions.get(session)) and record.paused:
            raise ExcludedError("The user has paused memory for this session.")
        stored = space.store.turns.latest(space.project, session, RECENT_PROMPTS, role="user") if session else []
        self._prompts = [turn.content for turn in stored] + [intake.turn_text(each, space.settings) for each in prompts]
        self._sentences = [
            _ASKS.sub("", sentence).rstrip("?？") if _ASKS.match(sentence) else sentence
            for prompt in self._prompts
            for whole in own_sentences(prompt)
            if len(sentence := without_padding(whole)) <= _LONGEST_SENTENCE
        ]

    def remember(self, content: str, **given: Any) -> Outcome:
        new = edit.new_draft(self._space, content, "model", None, **given)
        if self._was_stated(new.memory.content):
            return Outcome(edit.remember(self._space, new), True)
        for known in find_related(self._space, new).same:
            if known.status == "active" and covers(known.content, new.memory.content):
                return Outcome(known, True)
        return self._hold(new, "model_remember")

    def revise(self, memory_id: str, content: str) -> Outcome:
        old = self._target(memory_id)
        scope = "project" if old.project else "global"
        new = edit.new_draft(self._space, content, "model", None, type=old.type, importance=old.importance, scope=scope)
        # Any true sentence would otherwise serve to overwrite any memory.
        if self._was_stated(new.memory.content) and _is_update(old.content, new.memory.content):
            return Outcome(edit.revise(self._space, old.id, content=new.memory.content), True)
        return self._hold(new, "model_revise", old.id)

    def forget(self, memory_id: str) -> Outcome:
        memory = self._target(memory_id)
        if self._was_asked(_REMOVE, memory):
            return Outcome(lifecycle.forget(self._space, memory.id), True)
        return self._ask("model_forget", memory)

    def finish(self, memory_id: str) -> Outcome:
        memory = lifecycle.require_todo(self._target(memory_id))
        if self._was_asked(_FINISHED, memory):
            return Outcome(lifecycle.finish(self._space, memory.id), True)
        return self._ask("model_done", memory)

    def _target(self, memory_id: str) -> Memory:
        memory = self._space.store.memories.get(memory_id)
        if memory.status != "active" or (self._space.project and memory.project not in (None, self._space.project)):
            raise NotFoundError(f"No active memory here has the id {memory.short_id!r}.")
        return memory

    def _was_stated(self, content: str) -> bool:
        claims = read(content).claims
        said = [claim for sentence in self._sentences if _can_support(sentence, content) for claim in _claims(sentence)]
        return bool(claims) and all(any(_supports(heard, claim) for heard in said) for claim in claims)

    def _was_asked(self, cue: re.Pattern[str], memory: Memory) -> bool:
        about = set(terms(memory.content))
        for sentence in map(without_quotations, self._sentences):
            if cue.search(sentence) and is_asserted(sentence) and not _DENIED.search(sentence):
                named = set(terms(cue.sub(" ", sentence))) - _ABOUT_THE_ASKING
                if named and len(named & about) >= _LEAST_OF_THE_REQUEST * min(len(named), len(about) + 1):
                    return True
                if not named and cue is _REMOVE and self._was_stated(memory.content):  # "forget that"
                    return True
        return False

    def _hold(self, new: Draft, kind: ReviewKind, *about: str) -> Outcome:
        if any(PRIVATE in prompt for prompt in self._prompts):
            raise ExcludedError("Not saved: the user marked text as private, and did not say this outside it.")
        store, space = self._space.store, self._space
        with store.writing():
            waiting = store.memories.listing(space.scope(), "pending", None, None)
            if not (memory := next((each for each in waiting if each.content == new.memory.content), None)):
                memory = new.memory._replace(status="pending")
                store.memories.add(memory, new.encoded)
            return self._ask(kind, memory, *about)

    def _ask(self, kind: ReviewKind, memory: Memory, *about: str) -> Outcome:
        with self._space.store.writing():
            self._space.store.reviews.add(kind, *about, memory.id)
            self._space.store.audit.record("propose", [*about, memory.id])
        return Outcome(memory, False)


def _can_support(sentence: str, content: str) -> bool:
    """An order for now does not support a rule for ever."""
    if cues.REMEMBER.match(sentence) or _KEEP.match(sentence):
        return not cues.QUESTION.search(sentence[-3:])
    if not is_asserted(sentence):
        return False
    needs_to_last = cues.HABITUAL.search(content) or cues.TASK.match(sentence)
    return not needs_to_last or bool(extract(sentence, date.today()))


def _claims(sentence: str) -> tuple[Claim, ...]:
    return read(_KEEP.sub("", cues.REMEMBER.sub("", without_quotations(sentence)))).claims


def _supports(heard: Claim, claim: Claim) -> bool:
    said = iter(heard.words)
    is_in_order = all(word in said for word in claim.words)
    return claim.holds == heard.holds and is_in_order and len(claim.words) >= _LEAST_OF_THE_CLAUSE * len(heard.words)


def _is_update(old: str, new: str) -> bool:
    before, after = set(terms(old)), set(terms(new))
    return judge(old, new) is Verdict.CONFLICT or covers(new, old) or len(before & after) > len(before) / 2
