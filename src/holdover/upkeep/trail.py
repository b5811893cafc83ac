"""Reads the audit trail. That leaves no entry of its own."""

from typing import TYPE_CHECKING

from holdover.errors import InputError
from holdover.memory import AuditEntry
from holdover.recall.lookup import checked_limit
from holdover.store.database import to_time
from holdover.workspace import Workspace

if TYPE_CHECKING:
    from holdover.recall.filters import Moment


def trail(
    space: Workspace,
    memory_id: str | None,
    limit: int,
    *,
    action: str | None,
    interface: str | None,
    since: Moment,
    before: int | None,
) -> list[AuditEntry]:
    """The id is not looked up: the trail of an erased memory can still be read."""
    if (prefix := _word(memory_id)) is not None and not (prefix.isascii() and prefix.isalnum()):
        raise InputError(f"{prefix[:40]!r} is not a memory's id, nor the start of one.")
    start = None
    if since is not None:
        from holdover.recall.filters import turn_filter

        start = to_time(turn_filter(space, since=since).since or 0)
    return space.store.audit.entries(
        prefix,
        checked_limit(limit, 10**9),
        action=_word(action),
        interface=_word(interface),
        since=start,
        before=before,
    )


def _word(given: object) -> str | None:
    return None if given is None else str(given).strip().lower()
