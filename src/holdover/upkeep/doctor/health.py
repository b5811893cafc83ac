"""Whether the memory is still sharp. None of this is a fault, and a small or young store is not judged."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from holdover.capture.judge import Verdict, judge
from holdover.memory import Memory
from holdover.store.rounds import Rounds
from holdover.store.searchable import Filter
from holdover.store.vitals import Vitals
from holdover.text.lines import counted
from holdover.upkeep.doctor.findings import Check, Finding, note
from holdover.upkeep.status import StoreStatus
from holdover.workspace import Workspace

_SAMPLE = 50
_SMALL, _LARGE = 50, 100  # between the two, a store is judged once it is no longer young
_YOUNG, _SETTLED, _MONTH = timedelta(days=7), timedelta(days=90), timedelta(days=30)
_MOST_FACTS, _MOST_DUPLICATES, _LEAST_SUPERSEDED = 0.7, 0.1, 0.01
_MANY_TAGS, _MANY_WAITING_TAGS = 50, 20
_FAST_GROWTH, _LEAST_GROWTH = 3, 300


def memories(space: Workspace, state: StoreStatus) -> Check:
    vitals, now = space.store.table(Vitals), space.store.now()
    active, age = sum(vitals.active_by("type").values()), now - (space.store.table(Rounds).first_activity() or now)
    found = []
    if active >= (_LARGE if age < _YOUNG else _SMALL):
        found += [*_facts(vitals, active), *_duplicates(space), *_tags(space)]
    if active >= _LARGE and age >= _SETTLED:
        found += [*_corrections(vitals, active), *_growth(space)]
    if state.reviews:
        found.append(note(f"Waiting for you: {counted(state.reviews, 'question')}.", "Run `holdover review`."))
    return Check("Memories", f"{active:,} active", found)


def _facts(vitals: Vitals, active: int) -> Iterator[Finding]:
    if (share := vitals.active_by("type").get("fact", 0) / active) > _MOST_FACTS:
        yield note(
            f"{share:.0%} of the memories are plain facts, which can crowd out decisions and preferences.",
            "Look through `holdover list --type fact --all`. If much is trivial, raise capture_threshold.",
        )


def _duplicates(space: Workspace) -> Iterator[Finding]:
    sample = space.store.memories.by_ids(space.store.table(Vitals).sample(_SAMPLE))
    if (count := sum(_has_twin(space, memory) for memory in sample)) >= _MOST_DUPLICATES * len(sample):
        yield note(f"In a sample of {len(sample)} memories, {count} have a duplicate.", "`holdover tidy` merges them.")


def _has_twin(space: Workspace, memory: Memory) -> bool:
    store, wanted = space.store, Filter((memory.project or "",), ("active",))
    nearest = store.memory_index.nearest(store.memories.encoded(memory.id), wanted, 4)
    return any(
        other.id != memory.id
        and (other.type == "todo") == (memory.type == "todo")
        and judge(other.content, memory.content) is Verdict.SAME
        for other in store.memories.by_ids(nearest)
    )


def _tags(space: Workspace) -> Iterator[Finding]:
    uses = Counter(tag for tags in space.store.memories.active_tags() for tag in tags)
    if len(uses) >= _MANY_TAGS and 2 * (once := sum(count == 1 for count in uses.values())) > len(uses):
        yield note(
            f"Tags are sprawling: {once} of {len(uses)} are on one memory only.", "Merge some: see `holdover tags`."
        )
    if (waiting := len(space.store.tags.waiting_names())) >= _MANY_WAITING_TAGS:
        yield note(
            f"Tags are sprawling: {waiting} new ones wait for approval.", "Go through them with `holdover tags`."
        )


def _corrections(vitals: Vitals, active: int) -> Iterator[Finding]:
    if (count := vitals.superseded()) < _LEAST_SUPERSEDED * active:
        yield note(
            f"Almost nothing has been superseded, {count} beside {active:,} active, so some may be out of date.",
            "`holdover review` offers a sample to check.",
        )


def _growth(space: Workspace) -> Iterator[Finding]:
    vitals, now = space.store.table(Vitals), space.store.now()
    latest, usual = vitals.added(now - _MONTH, now), vitals.added(now - _SETTLED, now - _MONTH) // 2
    if latest >= max(_LEAST_GROWTH, _FAST_GROWTH * usual):
        yield note(
            f"The store is growing fast: {latest:,} new memories in 30 days, after about {usual:,} a month.",
            "See what they are with `holdover list --all -n 50`. Raise capture_threshold, or exclude a noisy project.",
        )
