"""Which of two copies of one memory stands: the export's, or the store's."""

from datetime import datetime, timedelta
from typing import Any

from holdover.memory import DORMANT, Memory
from holdover.sources.records import MemoryRecord

CLOCKS_DIFFER_BY = timedelta(days=1)

_WORDING = ("content", "said_at", "sensitive", "unconfirmed", "confidence")
_STATE = ("status", "reason", "replaced_by", "type", "tags", "project", "importance", "expires_at", "updated_at")
_USE = ("shown_count", "used_count", "last_used_at")


def is_newer(record: MemoryRecord, here: Memory, now: datetime) -> bool:
    """When it was said counts before when it was touched, or a tidying there would undo an edit here."""
    if max(record.said_at, record.updated_at) > now + CLOCKS_DIFFER_BY:
        return False  # it would win for good
    if here.status in ("superseded", "archived") and here.reason not in DORMANT and record.reason != here.reason:
        is_forgetting = record.reason == "forgotten" and record.updated_at > here.updated_at
        return is_forgetting or record.said_at > here.updated_at  # restored or said again, since it was put away here
    if record.reason in ("forgotten", "done") and record.updated_at > here.updated_at:
        return True
    return (record.said_at, record.updated_at) > (here.said_at, here.updated_at)


def changes_from(theirs: Memory, here: Memory) -> dict[str, Any]:
    """For a newer copy. It may be newer in its words only, or in its state only."""
    names = _WORDING * (theirs.said_at >= here.said_at) + _STATE * (theirs.updated_at >= here.updated_at)
    return {"updated_at": here.updated_at} | {name: getattr(theirs, name) for name in names}


def more_use(record: MemoryRecord, here: Memory) -> dict[str, Any]:
    """The higher of each count, as adding them would count a repeated import twice."""
    pairs = {name: (getattr(record, name), getattr(here, name)) for name in _USE}
    return {name: theirs for name, (theirs, ours) in pairs.items() if theirs and (not ours or theirs > ours)}
