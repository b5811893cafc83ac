"""Follows an app's conversations, which come as whole requests with no ids and without what was injected before.

A note is put back beside its prompt in every later request. Were it left out, the conversation would differ from the
one that the API has cached, and from the one that its thinking blocks are signed for.
"""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from holdover.capture import intake, spool
from holdover.capture.observe import RECENT_PROMPTS
from holdover.errors import StoreError
from holdover.memory import Memory
from holdover.recall.notes import note_for, still_true
from holdover.sources.messages_api import Conversation, Prompt, Reply
from holdover.store.exchanges import Exchange, Exchanges
from holdover.text.redact import PRIVATE, has_private_span
from holdover.workspace import Workspace

_KEPT_DAYS = 30
_REPEAT_SECONDS = 600  # within which an opening that is sent again is a retry
_PROMPTS_TRIED = 8  # going back, to find the conversation
_THREAD_PROMPTS = 20  # a server's thread may have been compacted, so older notes are not counted on


class Plan(NamedTuple):
    """What to do for one request."""

    notes: dict[int, str]  # by the index of their message
    exchange: Exchange | None = None  # that the reply belongs to
    prompt: Prompt | None = None  # if it is this that the request asks a first reply to
    said: str = ""  # and what is new in it
    in_view: Sequence[Memory] = ()  # in the notes beside earlier prompts


class Conversations:
    def __init__(self, space: Workspace, session: str | None) -> None:
        """Without a `session`, each conversation is given one."""
        self._space, self._exchanges = space, space.store.table(Exchanges)
        self._session = None if session is None else intake.label(session, "The session")
        self._here = (space.project or "", self._session)

    def recognise(self, talk: Conversation) -> Plan:
        """The quick part: which conversation it is, and the notes that it has had."""
        held = self._exchanges.answered_by(*self._here, talk.thread) if talk.thread else None
        if not talk.prompts:
            return Plan({}, held)
        *before, last = talk.prompts
        if last.reply_digest and (going_on := self._find(last, len(before))):
            is_same = talk.has_tool_results or going_on.reply_digest == last.reply_digest
            if is_same and not talk.thread:
                return self._replay(talk, going_on, is_answering=True)._replace(exchange=going_on)
        parent, unseen = self._parent(before)
        parent = parent or held
        plan = self._replay(talk._replace(prompts=before), parent, is_answering=False) if parent else Plan({})
        if not talk.wants_reply:
            return plan
        if exchange := self._sent_before(talk, parent):
            return plan._replace(exchange=exchange, prompt=last)
        said = "\n\n".join(prompt.text for prompt in [*unseen, last])
        return plan._replace(exchange=self._new(talk, parent), prompt=last, said=said)

    def with_note(self, talk: Conversation, plan: Plan) -> Plan:
        """The slow part: recall for the prompt."""
        if not (exchange := plan.exchange) or not plan.prompt:
            return plan
        if plan.said or not talk.is_repeat:
            space = _without_download(self._space.during(exchange.session))
            note = note_for(space, plan.said or plan.prompt.text, exchange, plan.in_view)
            exchange = exchange._replace(content=note.text, memory_ids=" ".join(hit.key for hit in note.hits))
        notes = plan.notes | ({plan.prompt.place: exchange.content} if exchange.content else {})
        return plan._replace(notes=notes, exchange=exchange)

    def record(self, talk: Conversation, plan: Plan, *, capture: bool) -> None:
        """As it was sent."""
        store = self._space.store
        if not (exchange := plan.exchange) or not plan.prompt:
            return
        if plan.prompt.place not in plan.notes:
            exchange = exchange._replace(content="", memory_ids="")
        said = intake.turn_text(plan.said, self._space.settings) if capture else ""
        is_private = any(has_private_span(prompt.text) for prompt in talk.prompts[-RECENT_PROMPTS:])

        def write() -> None:
            self._exchanges.save(exchange)
            spool.put(self._space, exchange.session, exchange.id, "user", said)
            # The model can repeat a prompt that was never captured, in a reply or in a file.
            if is_private and not spool.has_private_text(self._space, exchange.session):
                spool.put(self._space, exchange.session, f"{exchange.id}-private", "user", PRIVATE)
            if exchange.content:
                store.sessions.mark_shown(exchange.session, exchange.memory_ids.split())
                store.audit.record("context", exchange.memory_ids.split())

        self._soon(write)

    def answered(self, plan: Plan, reply: Reply, *, capture: bool) -> None:
        if not (exchange := plan.exchange):
            return
        said = intake.turn_text(reply.text, self._space.settings) if capture else ""

        def write() -> None:
            self._exchanges.answer(exchange.id, reply.id, reply.digest if plan.prompt else None)
            spool.put(self._space, exchange.session, intake.digest(exchange.id, reply.digest), "assistant", said)

        self._soon(write)

    def _soon(self, write: Callable[[], None]) -> None:
        """Without waiting for the disk, since the next call waits for this. Only a busy store takes the slow way."""
        try:
            with self._space.store.writing(bookkeeping=True):
                write()
        except StoreError:
            with self._space.store.writing():
                write()

    def _find(self, prompt: Prompt, position: int) -> Exchange | None:
        return self._exchanges.likeliest(*self._here, prompt.digest, prompt.reply_digest, position)

    def _parent(self, before: Sequence[Prompt]) -> tuple[Exchange | None, list[Prompt]]:
        """The latest of them that is known, and those after it that wait for the same reply as the last one.

        Others are not captured: they may be examples that the app made up.
        """
        unseen, is_waiting = list[Prompt](), True
        for position, prompt in list(enumerate(before))[: -_PROMPTS_TRIED - 1 : -1]:
            found = self._find(prompt, position)
            if found and (prompt.reply_digest or not found.reply_digest):
                return found, unseen
            if is_waiting := is_waiting and not prompt.reply_digest:
                unseen.insert(0, prompt)
        return None, unseen

    def _replay(self, talk: Conversation, newest: Exchange, *, is_answering: bool) -> Plan:
        """A note stays through its own tool loop, though the prompt beside it may just have retired a memory in it."""
        line = self._exchanges.lineage(newest.id, _THREAD_PROMPTS if talk.thread else len(talk.prompts))
        sound = still_true(self._space, line)
        if talk.thread:
            return Plan({}, in_view=[memory for memories in sound.values() for memory in memories])
        prompts = reversed(talk.prompts)
        placed = [
            (prompt.place, exchange)
            for exchange in line
            if (prompt := next((each for each in prompts if each.digest == exchange.prompt_digest), None))
            and (exchange.id in sound or (is_answering and exchange.id == newest.id and exchange.content))
        ]
        in_view = [memory for index, each in placed if index >= talk.in_view_from for memory in sound.get(each.id, ())]
        return Plan({index: exchange.content for index, exchange in placed}, in_view=in_view)

    def _sent_before(self, talk: Conversation, parent: Exchange | None) -> Exchange | None:
        """An opening has no past to be known by. It is the same if it soon comes again, unanswered or next in line."""
        found = self._exchanges.following(*self._here, parent.id if parent else "", talk.prompts[-1].digest)
        if not found or parent:
            return found
        is_recent = talk.is_repeat or self._space.store.now().timestamp() - found.at < _REPEAT_SECONDS
        return found if is_recent and (not found.message_id or found == self._exchanges.latest(*self._here)) else None

    def _new(self, talk: Conversation, parent: Exchange | None) -> Exchange:
        new_id, now = os.urandom(12).hex(), self._space.store.now().timestamp()
        session = self._session or (parent.session if parent else f"chat-{new_id}")
        position = parent.position + 1 if parent and talk.thread else len(talk.prompts) - 1
        place = (self._here[0], session, parent.id if parent else "", position)
        return Exchange(new_id, *place, talk.prompts[-1].digest, "", "", "", "", now)


def drop_old(space: Workspace) -> None:
    """A note may quote history, so it is kept no longer than that."""
    days = min(_KEPT_DAYS, space.settings.history_days or _KEPT_DAYS)
    with space.store.writing(bookkeeping=True):
        space.store.table(Exchanges).drop_before((space.store.now() - timedelta(days)).timestamp())


def _without_download(space: Workspace) -> Workspace:
    """Until the model has been fetched, which capture sees to, recall goes by keywords and waits for nothing."""
    from holdover.models import loader

    return space if space.settings.has_endpoint or loader.model_folder().exists() else space._replace(model="none")
