"""Capture in two steps: a quick write that survives a kill, and later the slow reading."""

from typing import Literal

from holdover.capture import intake
from holdover.capture.observe import RECENT_PROMPTS, observe
from holdover.errors import StoreError
from holdover.logs import log
from holdover.memory import Turn
from holdover.store.database import to_time
from holdover.store.spool import Spool, Spooled
from holdover.text.redact import PRIVATE
from holdover.workspace import Workspace

JOB = "/spool"  # the subject of the job that reads it, should the process that wrote it die first
_AT_ONCE = 20


def put(space: Workspace, session: str, turn_id: str, role: Literal["user", "assistant"], text: str) -> None:
    """Inside a transaction. The `text` has been through `intake`."""
    store = space.store
    if text and not store.sessions.is_paused(session) and (role == "user" or not has_private_text(space, session)):
        store.table(Spool).add(Spooled(0, space.project or "", session, turn_id, role, text, store.now().timestamp()))
        store.jobs.add("read", JOB)


def has_private_text(space: Workspace, session: str) -> bool:
    """In a recent prompt, so that what the model writes may well repeat it."""
    waiting = space.store.table(Spool).prompts(space.project or "", session, RECENT_PROMPTS)
    stored = space.store.turns.latest(space.project, session, RECENT_PROMPTS - len(waiting), role="user")
    return any(PRIVATE in text for text in [*waiting, *(turn.content for turn in stored)])


def drain(space: Workspace) -> None:
    while drain_some(space):
        pass


def drain_some(space: Workspace) -> bool:
    """Returns whether there were any. Two processes may read the same turns: `observe` is safe to repeat."""
    spool = space.store.table(Spool)
    waiting = spool.first(_AT_ONCE)
    for row in waiting:
        _read(space._replace(project=row.project or None).during(row.session), _turn(row))
        with space.store.writing(bookkeeping=True):
            spool.remove(row.number)
    return bool(waiting)


def _read(space: Workspace, turn: Turn) -> None:
    try:
        observe(space, [turn])
    except StoreError:
        raise
    except Exception:  # noqa: BLE001 - the edge: one turn that cannot be read must not hold up all that follow
        log.exception("A turn could not be captured, and is kept as history only.")
        observe(space, [turn], capture=False, embed=False)


def _turn(row: Spooled) -> Turn:
    project = row.project or None
    key = intake.turn_key(project, row.session, row.id)
    return Turn(row.id, row.role, row.content, to_time(row.at), row.session, project, key)
