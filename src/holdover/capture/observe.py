"""Stores turns as history and captures from them. Each batch is one transaction, and safe to repeat."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from holdover.capture.control import obey
from holdover.capture.cues import STRONG
from holdover.capture.drafts import Draft, draft
from holdover.capture.extract import EXPLICIT, extract
from holdover.capture.feedback import note_use
from holdover.capture.llm import batches
from holdover.capture.orders import Order
from holdover.capture.reconcile import reconcile, reconciling
from holdover.memory import Observed, Turn
from holdover.store.searchable import Encoded
from holdover.text.dates import local_date
from holdover.text.redact import PRIVATE
from holdover.text.terms import overlaps
from holdover.workspace import Workspace

RECENT_PROMPTS = 10
_BATCH_TURNS = 200


class _Captured(NamedTuple):
    drafts: list[Draft]
    orders: list[Order]
    strongest: float


def observe(
    space: Workspace, turns: Sequence[Turn], *, capture: bool = True, embed: bool = True, hasty: bool = False
) -> Observed:
    """The turns are of one session, and have been through `intake`.

    Without `embed`, their vectors wait for a job. A `hasty` reading takes only what is clear without the model, and
    leaves the turns to be read again.
    """
    capture = capture and space.settings.capture
    added, memories = 0, []
    for start in range(0, len(turns), _BATCH_TURNS):
        batch = _observe_batch(space, turns[start : start + _BATCH_TURNS], capture, embed, hasty)
        added += batch.turns
        memories += batch.memories
    return Observed(added, memories)


def pass_over(space: Workspace, turns: Sequence[Turn]) -> None:
    """Store only the turns' ids, so that no later reading keeps them either."""
    with space.store.writing():
        for turn in turns:
            space.store.turns.add(turn, None)
            space.store.turns.claim_for_capture(turn.key)


def _observe_batch(space: Workspace, turns: Sequence[Turn], capture: bool, embed: bool, hasty: bool) -> Observed:
    store = space.store
    seen = store.turns.captured([turn.key for turn in turns])
    unread = [turn for turn in turns if turn.key not in seen or (capture and not seen[turn.key])]
    if not unread:
        return Observed(0, [])
    fresh = {turn.key: turn for turn in _shareable(space, turns) if turn.key not in seen}
    kept = list(fresh.values()) if space.settings.history else []
    encodings = (space if embed else space._replace(model="none")).encode([turn.content for turn in kept])
    encoded = dict(zip((turn.key for turn in kept), encodings, strict=True))
    replied_to = _replied_to(space, turns, fresh)
    prompts = [turn for turn in unread if turn.role == "user"] if capture else []
    captured = {turn.key: _capture(space, turn, replied_to[turn.key], hasty) for turn in prompts}

    added, new_ids, replies = 0, list[str](), list[Turn]()
    with reconciling(space) if any(each.drafts for each in captured.values()) else store.writing():
        for turn in unread:
            is_new = store.turns.add(*_as_stored(turn, encoded.get(turn.key)))
            added += is_new and turn.key in encoded
            replies += [turn] * (is_new and turn.role == "assistant")
            # Not if another process got there first.
            is_ours = capture and (
                not store.turns.captured([turn.key])[turn.key] if hasty else store.turns.claim_for_capture(turn.key)
            )
            if is_ours and turn.key in captured:
                new_ids += _apply(space, turn, captured[turn.key])
                if space.settings.has_llm and not hasty and _may_capture_freely(space, turn):
                    _queue_for_llm(space, turn, captured[turn.key], replied_to[turn.key])
        note_use(space, replies, turns)
        if space.settings.has_llm and captured:
            batches.after_prompts(
                space, turns[0].session, has_signal=any(each.strongest >= STRONG for each in captured.values())
            )
    return Observed(added, store.memories.by_ids(new_ids))


def _as_stored(turn: Turn, encoded: Encoded | None) -> tuple[Turn, Encoded | None]:
    """A prompt that is not kept still shows that it had a private span, which the model must not write down."""
    if encoded is None and turn.role == "user" and PRIVATE in turn.content:
        return turn._replace(content=PRIVATE, name=None), Encoded(b"")
    return turn, encoded


def _shareable(space: Workspace, turns: Sequence[Turn]) -> Iterator[Turn]:
    """While a recent prompt has a private span, replies are left out, as they may well repeat it."""
    earlier = space.store.turns.latest(space.project, turns[0].session, RECENT_PROMPTS, role="user")
    are_private = deque((PRIVATE in prompt.content for prompt in earlier), maxlen=RECENT_PROMPTS)
    for turn in turns:
        if turn.role == "user":
            are_private.append(PRIVATE in turn.content)
        # With no history, there is no telling whether an earlier prompt had one.
        if turn.role == "user" or not (any(are_private) or (earlier and not space.settings.history)):
            yield turn


def _replied_to(space: Workspace, turns: Sequence[Turn], fresh: dict[str, Turn]) -> dict[str, str]:
    """For each turn, the assistant's words just before it.

    A turn that was seen before counts as it is stored, not as it is given again: it may since have been erased.
    """
    store, first = space.store, turns[0]
    usable = fresh | {turn.key: turn for turn in store.turns.by_keys([turn.key for turn in turns])}
    # If a hasty reading has been here, the first is stored already, and the session has gone on past it.
    is_stored = store.turns.captured([first.key])
    stored = store.turns.before(first) if is_stored else store.turns.latest(space.project, first.session, 1)
    before = [next(iter(stored), None), *(usable.get(turn.key) for turn in turns)]
    return {
        turn.key: reply.content if reply and reply.role == "assistant" else ""
        for turn, reply in zip(turns, before, strict=False)
    }


def _capture(space: Workspace, turn: Turn, reply_to: str, hasty: bool) -> _Captured:
    settings = space.settings
    threshold = max(settings.capture_threshold, STRONG * hasty) if _may_capture_freely(space, turn) else EXPLICIT
    embedder = space.embedder() if threshold < EXPLICIT else None
    heard = extract(turn.content, local_date(turn.at), threshold, embedder, reply_to)
    drafts = []
    for finding in heard.findings:
        if len(finding.content) <= settings.max_memory_characters:
            confidence = round(min(settings.confidence, finding.strength), 2)
            new = draft(
                space,
                finding.content,
                "capture",
                turn.at,
                type=finding.type,
                importance=finding.importance,
                confidence=confidence,
            )
            drafts.append(new._replace(memory=new.memory._replace(source_session=turn.session, source_turn=turn.id)))
    orders = heard.orders if _may_capture_freely(space, turn) else []
    return _Captured(drafts, orders, max((finding.strength for finding in heard.findings), default=0))


def _apply(space: Workspace, turn: Turn, captured: _Captured) -> Iterator[str]:
    """Yields the ids that its memories have, if they turn out to be new."""
    memories = space.store.memories
    hastily_taken = memories.from_turn(turn.key) if captured.drafts or captured.orders else []
    if not any(each.status == "archived" for each in hastily_taken):  # obeyed again, it would find the next best
        for order in captured.orders:
            obey(space, order, turn, spare=hastily_taken)
    for new in captured.drafts:
        if not any(overlaps(each.content, new.memory.content) for each in hastily_taken):
            memories.add_source(reconcile(space, new).id, turn.key)
            yield new.memory.id


def _queue_for_llm(space: Workspace, turn: Turn, captured: _Captured, reply_to: str) -> None:
    is_forgetting = any(order.kind != "done" for order in captured.orders)  # and the reply may repeat what is to go
    batches.queue_prompt(space, turn, "" if is_forgetting else reply_to, is_explicit=captured.strongest == EXPLICIT)


def _may_capture_freely(space: Workspace, turn: Turn) -> bool:
    return turn.attended or space.settings.capture_unattended
