"""Has the language model read a batch of prompts, and fits what it finds in with what local capture found."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

from pydantic import Field

from holdover.capture import describe, intake, tags
from holdover.capture.drafts import Draft, draft
from holdover.capture.llm.ask import Answer, MaySend, ask
from holdover.capture.llm.batches import queue_judging
from holdover.capture.llm.grounding import is_grounded
from holdover.capture.merge import reword
from holdover.capture.orders import named_in
from holdover.capture.questions import BORDERLINE
from holdover.capture.reconcile import reconcile, reconciling
from holdover.logs import log
from holdover.memory import Memory, MemoryType, Scope
from holdover.store.backlog import Exchange
from holdover.text.dates import resolve_dates
from holdover.text.redact import has_gap
from holdover.text.terms import overlaps
from holdover.workspace import Workspace

_MOST_PER_TURN, _MOST_TAGS, _MOST_TAGS_OFFERED = 10, 3, 80
_USUAL_PER_TURN = 3
_MOST_LOST = 0.15  # the share of its words that a rewording may leave out
_LONGEST_MEMORY, _LONGEST_TAG = 600, 30
_LEAST_CONFIDENT, _MOST_CONFIDENT = 0.5, 0.9  # only the person takes it higher


class Proposed(Answer):
    turn: int
    quote: str
    content: str
    type: MemoryType
    importance: Literal[1, 2, 3, 4, 5] = 3
    confidence: float = 0.8
    scope: Scope = "project"
    tags: list[str] = Field([], json_schema_extra={"maxItems": _MOST_TAGS})


class Extraction(Answer):
    memories: list[Proposed]


class Cited(NamedTuple):
    new: Draft
    quote: str


def read_batch(space: Workspace, batch: str, may_send: MaySend) -> bool:
    """Returns whether any is left: a turn that was cut or moved while the model was thinking is read again."""
    store = space.store
    if not (exchanges := store.unread.in_batch(batch)):
        return False
    space = space._replace(project=exchanges[0].project)
    found = _found_in(space, exchanges) if may_send(space.project) else None
    with reconciling(space):
        for exchange in store.unread.in_batch(batch):
            if exchange in exchanges and store.unread.take(exchange.key) and found is not None:
                _store(space, exchange, found[exchange.key])
        return bool(store.unread.in_batch(batch))


def _found_in(space: Workspace, exchanges: Sequence[Exchange]) -> dict[str, list[Cited]]:
    earlier = ["", *(each.said for each in exchanges)]
    turns = [
        {"n": number, "date": each.day, "assistant": each.reply_to, "person": each.said}
        for number, each in enumerate(exchanges, 1)
    ]
    given = {"tags": tags.approved(space)[:_MOST_TAGS_OFFERED], "turns": turns}
    found: dict[str, list[Cited]] = {each.key: [] for each in exchanges}
    for proposed in ask(space, "extract", given, Extraction, _USUAL_PER_TURN * (len(exchanges) + 1)).memories:
        if not 1 <= proposed.turn <= len(exchanges):
            continue
        exchange, content = exchanges[proposed.turn - 1], " ".join(intake.clean(proposed.content).split())
        if (
            len(content) <= min(_LONGEST_MEMORY, space.settings.max_memory_characters)
            and len(found[exchange.key]) < _MOST_PER_TURN
            and proposed.confidence >= _LEAST_CONFIDENT
            and not has_gap(content)
            and is_grounded(content, proposed.quote, exchange.said, exchange.reply_to, earlier[proposed.turn - 1])
        ):
            found[exchange.key].append(Cited(_draft(space, exchange, proposed, content), proposed.quote))
        else:
            log.info("Dropped a memory that the language model proposed: it is unsure, too long or not in the turn.")
    return found


def _draft(space: Workspace, exchange: Exchange, proposed: Proposed, content: str) -> Draft:
    new = draft(
        space,
        resolve_dates(content, date.fromisoformat(exchange.day)),
        "capture",
        exchange.at,
        type=proposed.type,
        tags=intake.tags(tag for tag in proposed.tags[:_MOST_TAGS] if len(tag) <= _LONGEST_TAG and "," not in tag),
        importance=proposed.importance,
        confidence=min(proposed.confidence, _MOST_CONFIDENT),
        # Its word alone does not carry a project's business into every other project.
        scope="global" if proposed.scope == "global" and describe.is_personal(content) else None,
    )
    return new._replace(memory=new.memory._replace(source_session=exchange.session, source_turn=exchange.id))


def _store(space: Workspace, exchange: Exchange, found: list[Cited]) -> None:
    """Local capture has been here first. The model may reword what that kept or cast doubt on it, but not remove it."""
    store = space.store
    local = [memory for memory in store.memories.from_turn(exchange.key) if memory.reason != "reworded"]
    unconfirmed = {each.id for each in local if not exchange.is_explicit and _is_untouched(space, each, exchange)}
    for new, quote in found:
        if not (twin := next((each for each in local if _is_from_the_same_words(each, new.memory, quote)), None)):
            memory = reconcile(space, new)
            store.memories.add_source(memory.id, exchange.key)
            if memory.id == new.memory.id:
                store.sessions.tell(exchange.session, memory.id)
        elif twin.id in unconfirmed:
            unconfirmed.remove(twin.id)
            twin, words = store.memories.get(twin.id), named_in(twin.content)
            is_whole = len(words - named_in(new.memory.content)) <= _MOST_LOST * len(words)
            if is_whole and _is_untouched(space, twin, exchange):
                reword(space, twin, new)
                queue_judging(space, twin.id, exchange.session)
    for memory in store.memories.by_ids(sorted(unconfirmed)):
        store.memories.update(memory.id, confidence=min(memory.confidence, round(BORDERLINE - 0.05, 2)))


def _is_from_the_same_words(local: Memory, proposed: Memory, quote: str) -> bool:
    """A quote much longer than the local capture may well support something else."""
    return overlaps(local.content, proposed.content) or (
        len(quote) < 2 * len(local.content) and overlaps(local.content, quote)
    )


def _is_untouched(space: Workspace, memory: Memory, exchange: Exchange) -> bool:
    """Captured from this turn, and not since restated, changed or confirmed."""
    is_from_here = memory.origin == "capture" and memory.source_turn == exchange.id
    is_as_it_was = memory.status == "active" and memory.said_at == memory.created_at
    return is_from_here and is_as_it_was and not space.store.reviews.is_checked(memory.id)
