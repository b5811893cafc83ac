"""How time bears on a memory."""

from datetime import datetime, timedelta

from holdover.memory import Memory
from holdover.settings import Settings


def idle_days(memory: Memory, now: datetime) -> float:
    return max(0.0, (now - max(memory.said_at, memory.last_used_at or memory.said_at)) / timedelta(days=1))


def has_lapsed(memory: Memory, now: datetime) -> bool:
    return memory.status == "active" and memory.has_expired(now)


def freshness(memory: Memory, now: datetime, settings: Settings) -> float:
    return faded(idle_days(memory, now), settings)


def faded(days: float, settings: Settings) -> float:
    return float(0.5 ** (max(0.0, days) / settings.half_life_days))
