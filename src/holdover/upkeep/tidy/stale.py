"""Which memories to ask about because they may no longer be true. Asking changes nothing else."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from holdover.memory import Memory, Review
from holdover.recall.freshness import idle_days
from holdover.settings import Settings
from holdover.text.dates import local_date
from holdover.upkeep.tidy.report import Planned

_MOST_OPEN = 5  # more questions than this at a time, and none gets answered
_GRACE = timedelta(days=7)
_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")  # as capture writes every date that it resolves


def stale(memories: Iterable[Memory], questions: Sequence[Review], now: datetime, settings: Settings) -> list[Planned]:
    """First those about a day that has since passed, then those that have lain unused for longest."""
    asked = {memory_id for question in questions for memory_id in question.memory_ids}
    room = max(0, _MOST_OPEN - sum(question.kind == "stale" for question in questions))
    passed = str(local_date(now - _GRACE))
    signs = [
        (_was_looking_ahead(memory, passed), idle_days(memory, now), memory)
        for memory in memories
        if memory.id not in asked
    ]
    signs = [(is_past, idle, memory) for is_past, idle, memory in signs if is_past or idle >= 2 * settings.unused_days]
    return [Planned("stale", [memory]) for *_, memory in sorted(signs, key=lambda sign: sign[:2], reverse=True)[:room]]


def _was_looking_ahead(memory: Memory, passed: str) -> bool:
    days = _DAY.findall(memory.content)
    return bool(days) and str(local_date(memory.said_at)) < max(days) <= passed
