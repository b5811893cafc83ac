"""Stores turns as history and captures from them. Each batch is one transaction, and safe to repeat."""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import date

from holdover.capture.extract import EXPLICIT, extract
from holdover.capture.reconcile import Draft, draft, reconcile, reconciling
from holdover.memory import Observed, Turn
from holdover.text.redact import PRIVATE
from holdover.workspace import Workspace

RECENT_PROMPTS = 10
_BATCH_TURNS = 200


def observe(space: Workspace, turns: Sequence[Turn], *, capture: bool = True) -> Observed:
    """The turns are of one session, and have been through `intake`."""
    capture = capture and space.settings.capture
    added, memories = 0, []
    for start in range(0, len(turns), _BATCH_TURNS):
        batch = _observe_batch(space, turns[start : start + _BATCH_TURNS], capture)
        added += batch.turns
        memories += batch.memories
    return Observed(added, memories)


def pass_over(space: Workspace, turns: Sequence[Turn]) -> None:
    """Store only the turns' ids, so that no later reading keeps them either."""
    with space.store.writing():
        for turn in turns:
            space.store.turns.add(turn, None)
            space.store.turns.claim_for_capture(turn.key)


def _observe_batch(space: Workspace, turns: Sequence[Turn], capture: bool) -> Observed:
    store = space.store
    seen = store.turns.captured([turn.key for turn in turns])
    unread = [turn for turn in turns if turn.key not in seen or (capture and not seen[turn.key])]
    if not unread:
        return Observed(0, [])
    kept = [turn for turn in _keepable(space, turns) if turn.key not in seen]
    encoded = dict(zip((turn.key for turn in kept), space.encode([turn.content for turn in kept]), strict=True))
    drafts = _drafts(space, turns, {turn.key for turn in unread}) if capture else {}

    added, new_ids = 0, []
    with reconciling(space) if any(drafts.values()) else store.writing():
        for turn in unread:
            added += store.turns.add(turn, encoded.get(turn.key)) and turn.key in encoded
            if capture and store.turns.claim_for_capture(turn.key):  # false if another process got there first
                for new in drafts.get(turn.key, ()):
                    memory = reconcile(space, new)
                    store.memories.add_source(memory.id, turn.key)
                    new_ids.append(new.memory.id)
    return Observed(added, store.memories.by_ids(new_ids))


def _keepable(space: Workspace, turns: Sequence[Turn]) -> Iterator[Turn]:
    """While a recent prompt has a private span, replies are left out, as they may well repeat it."""
    if not space.settings.history:
        return
    earlier = space.store.turns.latest(space.project, turns[0].session, RECENT_PROMPTS, role="user")
    are_private = deque((PRIVATE in prompt.content for prompt in earlier), maxlen=RECENT_PROMPTS)
    for turn in turns:
        if turn.role == "user":
            are_private.append(PRIVATE in turn.content)
        if turn.role == "user" or not any(are_private):
            yield turn


def _drafts(space: Workspace, turns: Sequence[Turn], unread: set[str]) -> dict[str, list[Draft]]:
    drafts = {}
    before = next(iter(space.store.turns.latest(space.project, turns[0].session, 1)), None)
    for turn in turns:
        if turn.role == "user" and turn.key in unread:
            proposal = before.content if before and before.role == "assistant" else ""
            drafts[turn.key] = list(_drafts_from(space, turn, proposal))
        before = turn
    return drafts


def _drafts_from(space: Workspace, turn: Turn, proposal: str) -> Iterator[Draft]:
    settings = space.settings
    threshold = settings.capture_threshold if turn.attended or settings.capture_unattended else EXPLICIT
    found = {finding.content: finding for finding in extract(turn.content, _local_date(turn), proposal)}
    for finding in found.values():
        if finding.strength >= threshold and len(finding.content) <= settings.max_memory_characters:
            memory, encoded = draft(space, finding.content, "capture", turn.at, type=finding.type)
            yield Draft(memory._replace(source_session=turn.session, source_turn=turn.id), encoded)


def _local_date(turn: Turn) -> date:
    """Clients stamp turns in UTC wherever the person is. Any other zone is taken to be theirs."""
    return (turn.at if turn.at.utcoffset() else turn.at.astimezone()).date()
