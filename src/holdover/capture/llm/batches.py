"""Decides when the language model reads: rarely, and in batches, so that its cost grows only with what is said.

A `batch` job is a timer for a session. When it is due, whatever that session has waiting becomes `extract` and
`judge` jobs. The session's end and a compaction bring it forward.
"""

import os
from collections.abc import Iterator, Sequence

from holdover.memory import Turn
from holdover.store.backlog import Exchange
from holdover.text.dates import local_date
from holdover.text.prose import own_lines
from holdover.workspace import Workspace

_QUIET_SECONDS = 3 * 3_600
_SAID_CHARACTERS, _REPLY_CHARACTERS = 2_000, 600
_BATCH_CHARACTERS = 16_000


def queue_prompt(space: Workspace, turn: Turn, reply_to: str, *, is_explicit: bool) -> None:
    """Pasted code, logs and quotations stay out: no memory may come of them."""
    if said := "\n".join(own_lines(turn.content)):
        half = _SAID_CHARACTERS // 2
        said = said if len(said) <= _SAID_CHARACTERS else f"{said[:half]}\n…\n{said[-half:]}"
        day, reply_to = str(local_date(turn.at)), reply_to[-_REPLY_CHARACTERS:]
        space.store.unread.add(
            Exchange(turn.key, turn.id, turn.project, turn.session, turn.at, day, said, reply_to, is_explicit)
        )


def queue_judging(space: Workspace, memory_id: str, session: str) -> None:
    space.store.unjudged.add(memory_id, session)
    space.store.jobs.add("batch", session, delay=_QUIET_SECONDS)


def after_prompts(space: Workspace, session: str, *, has_signal: bool) -> None:
    """A clear signal starts a session's first batch at once, and a later one when it is half full."""
    store, size = space.store, space.settings.llm_batch_prompts
    if not (waiting := store.unread.open_in(session)):
        return
    store.jobs.add("batch", session, delay=_QUIET_SECONDS)
    if len(waiting) >= size:
        seal(space, session)
    elif has_signal:
        is_first = len(store.turns.latest(space.project, session, size, role="user")) == len(waiting)
        if is_first or 2 * len(waiting) >= size:
            _seal_prompts(space, waiting)


def seal(space: Workspace, session: str) -> None:
    with space.store.writing():
        waiting = space.store.unread.open_in(session)
        _seal_prompts(space, waiting)
        if waiting or space.store.unjudged.of(session, 1):
            space.store.jobs.add("judge", session)  # it runs after the reading, and takes in what that finds


def _seal_prompts(space: Workspace, waiting: Sequence[Exchange]) -> None:
    for batch in _batches(waiting, 2 * space.settings.llm_batch_prompts):
        space.store.unread.seal([each.key for each in batch], name := os.urandom(8).hex())
        space.store.jobs.add("extract", name)


def _batches(waiting: Sequence[Exchange], most: int) -> Iterator[list[Exchange]]:
    """Each is of one project: two projects may have a session of the same name."""
    for project in dict.fromkeys(each.project for each in waiting):
        batch, characters = list[Exchange](), 0
        for exchange in (each for each in waiting if each.project == project):
            size = len(exchange.said) + len(exchange.reply_to)
            if len(batch) >= most or characters + size > _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
            batch.append(exchange)
            characters += size
        yield batch
