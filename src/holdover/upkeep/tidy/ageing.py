"""Which memories to archive for their age, or to make room."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from holdover.capture.questions import BORDERLINE
from holdover.memory import LASTING, PINNED, Memory
from holdover.recall.freshness import freshness, idle_days, use
from holdover.settings import Settings
from holdover.upkeep.tidy.report import Archiving, Planned


def never_ages(memory: Memory) -> bool:
    return memory.importance >= LASTING or memory.type == "preference" or memory.sensitive


def aged(memories: Iterable[Memory], now: datetime, settings: Settings) -> Iterator[Planned]:
    for memory in memories:
        if not never_ages(memory) and (why := _why_it_goes(memory, now, settings)):
            yield Planned(why, [memory])


def crowded_out(memories: Iterable[Memory], excess: int, now: datetime, settings: Settings) -> list[Planned]:
    """The lowest scores, of those that may go."""

    def worth(memory: Memory) -> float:
        return memory.importance / PINNED + memory.confidence / 2 + use(memory) + freshness(memory, now, settings)

    if excess <= 0:
        return []
    weakest = sorted((memory for memory in memories if not never_ages(memory)), key=worth)
    return [Planned("capacity", [memory]) for memory in weakest[:excess]]


def _why_it_goes(memory: Memory, now: datetime, settings: Settings) -> Archiving | None:
    idle = idle_days(memory, now)
    if (memory.importance == 1 or memory.has_expired(now)) and idle >= settings.temporary_days:
        return "expired"
    if idle < settings.unused_days:
        return None
    return "doubtful" if memory.confidence < BORDERLINE else None if memory.used_count else "unused"
