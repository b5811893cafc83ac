"""How time bears on a memory."""

from datetime import datetime, timedelta

from holdover.memory import Memory, Tier
from holdover.settings import Settings

_HALF_USED = 3


def idle_days(memory: Memory, now: datetime) -> float:
    return max(0.0, (now - max(memory.said_at, memory.last_used_at or memory.said_at)) / timedelta(days=1))


def tier_of(memory: Memory, now: datetime, settings: Settings) -> Tier:
    """Never stored, so never out of date."""
    is_in_use = memory.last_used_at and now - memory.last_used_at <= timedelta(settings.hot_days)
    if is_in_use and memory.used_count >= settings.hot_uses:
        return "hot"
    return "warm" if idle_days(memory, now) <= settings.warm_days else "cold"


def use(memory: Memory) -> float:
    """From 0 towards 1."""
    return memory.used_count / (memory.used_count + _HALF_USED)


def has_lapsed(memory: Memory, now: datetime) -> bool:
    return memory.status == "active" and memory.has_expired(now)


def freshness(memory: Memory, now: datetime, settings: Settings) -> float:
    return faded(idle_days(memory, now), settings)


def faded(days: float, settings: Settings) -> float:
    return float(0.5 ** (max(0.0, days) / settings.half_life_days))
