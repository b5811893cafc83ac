"""What a tidy run did, or would do."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from holdover.memory import Memory
from holdover.text.lines import counted

Archiving = Literal["expired", "unused", "doubtful", "capacity", "passing"]
# "kept" is the language model's verdict that something stays as it is. It is recorded so as not to be asked again.
Action = Literal[Archiving, "merged", "stale", "summarised", "rewritten", "kept"]

_ARCHIVED = {
    "expired": "temporary",
    "unused": "never used",
    "doubtful": "of low confidence",
    "capacity": "past the capacity",
    "passing": "of passing interest",
}


class Planned(NamedTuple):
    """It is carried out only if the memories are still as they are here."""

    action: Action
    memories: list[Memory]
    wording: str = ""  # of a rewritten summary


class Change(NamedTuple):
    action: Action
    memory_ids: list[str]  # of a merge, the one that stays is first; of a summary, these are its sources


class TidyReport(NamedTuple):
    id: str | None  # a dry run has none
    at: datetime
    counts: dict[str, int]  # by action
    tiers: dict[str, int]  # the active memories afterwards: hot, warm and cold
    turns_dropped: int  # by `history_days`
    changes: list[Change]
    llm_problem: str = ""
    undone: bool = False


def in_words(counts: Mapping[str, int], turns_dropped: int = 0) -> list[str]:
    archived = {why: counts[action] for action, why in _ARCHIVED.items() if counts.get(action)}
    reasons = ", ".join(f"{count:,} {why}" for why, count in archived.items())
    parts = [
        (sum(archived.values()), f"{counted(sum(archived.values()), 'memory', 'memories')} archived ({reasons})"),
        (count := counts.get("merged", 0), f"{counted(count, 'duplicate')} merged"),
        (count := counts.get("stale", 0), f"{count:,} flagged for review as stale"),
        (count := counts.get("summarised", 0), f"{counted(count, 'topic')} summarised"),
        (count := counts.get("rewritten", 0), f"{counted(count, 'summary', 'summaries')} rewritten"),
        (turns_dropped, f"{counted(turns_dropped, 'old turn')} dropped"),
    ]
    return [words for count, words in parts if count]
