"""Takes conversations into the store as history, and captures from them."""

from collections import Counter
from collections.abc import Iterable
from itertools import batched

from holdover.capture.intake import label
from holdover.capture.llm.batches import seal
from holdover.sources.claude_code import Said
from holdover.sources.found import Conversation
from holdover.sources.inputs import Input
from holdover.store.sessions import Session
from holdover.upkeep.importing.run import Run
from holdover.upkeep.transcripts import BATCH_TURNS, take_batch, turns_of


def take_conversation(run: Run, source: Input, conversation: Conversation) -> None:
    store, project = run.space.store, run.project_of(conversation.home)
    original = conversation.copy_of
    if original and (store.sessions.get(original) or store.turns.latest(project, original, 1)):
        run.skip("session that is stored from its transcript", source.name)
        return
    session = store.sessions.blank(label(conversation.id, "id"), project or "")
    if source.modified:  # for turns that have no time
        session = session._replace(seen_at=min(session.seen_at, source.modified.timestamp()))
    take_turns(run, conversation.said, session, skipped := Counter[str]())
    for reason, count in skipped.items():
        run.skip(reason, source.name, count)


def take_turns(run: Run, said: Iterable[Said], session: Session, skipped: Counter[str]) -> int:
    """Returns how many were new."""
    space, before = run.space._replace(project=session.project or None), run.turns
    for batch in map(list, batched(said, BATCH_TURNS, strict=False)):
        if not run.dry_run:
            added = take_batch(space, batch, session, skipped)
            run.turns, run.memories = run.turns + added.turns, run.memories + len(added.memories)
        elif space.settings.history and not session.paused:
            keys = [turn.key for turn in turns_of(space, batch, session, skipped)]
            new = set(keys) - run.counted - space.store.turns.captured(keys).keys()
            run.turns += len(new)
            run.counted |= new
    if space.settings.has_llm and not run.dry_run:
        seal(space, session.id)
    if run.turns > before:
        run.projects.add(space.project)
    return run.turns - before
