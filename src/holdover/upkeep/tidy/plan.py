"""Decides all that the rules would change. It writes nothing, which is all there is to a dry run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import batched
from typing import NamedTuple, get_args

from holdover.capture.judge import Verdict, judge
from holdover.capture.merge import combined
from holdover.memory import Memory, Review, Tier
from holdover.recall.freshness import tier_of
from holdover.store.summaries import Summaries
from holdover.store.tidyings import Tidyings
from holdover.upkeep.tidy.ageing import aged, crowded_out
from holdover.upkeep.tidy.duplicates import duplicates
from holdover.upkeep.tidy.report import Planned
from holdover.upkeep.tidy.stale import stale
from holdover.upkeep.tidy.topics import can_be_summarised, topics
from holdover.workspace import Workspace

_PAGE = 500  # a recall on the same connection waits for one page at most

Active = dict[str, Memory]


class Plan(NamedTuple):
    changes: list[Planned]
    tiers: dict[str, int]


def plan(space: Workspace) -> Plan:
    """Each step sees the memories as the steps before it will leave them."""
    store, settings, now = space.store, space.settings, space.store.now()
    projects: dict[str | None, Active] = defaultdict(dict)
    for memory in statements(space):
        projects[memory.project][memory.id] = memory
    summaries: dict[str | None, list[Memory]] = defaultdict(list)
    for summary in read(space, store.table(Summaries).ids()):
        summaries[summary.project].append(summary)
    spared, questions, changes = spared_ids(space), store.reviews.all(), list[Planned]()
    in_doubt = _in_doubt(space, questions)
    # However long ago it was said, an imported memory could not be used before it came.
    unaged = spared | store.table(Tidyings).imported_since(now - timedelta(settings.unused_days))
    for project, active in projects.items():
        changes += _merges(space, active)
        changes += _removing(active, list(aged(_except(active, unaged), now, settings)))
        excess = len(active) - settings.capacity if settings.capacity else 0
        changes += _removing(active, crowded_out(_except(active, spared), excess, now, settings))
        if settings.summaries:
            changes += _summaries(space, active, summaries[project], spared | in_doubt)
    staying = [memory for active in projects.values() for memory in active.values()]
    changes += stale(
        (each for each in staying if each.id not in unaged), _still_open(questions, staying), now, settings
    )
    tiers = Counter(tier_of(memory, now, settings) for memory in staying)
    return Plan(changes, {tier: tiers[tier] for tier in get_args(Tier)})


def statements(space: Workspace) -> Iterator[Memory]:
    """Every active memory that is not a summary."""
    memories = read(space, space.store.table(Tidyings).active_ids())
    return (memory for memory in memories if memory.status == "active" and memory.origin != "summary")


def read(space: Workspace, ids: Sequence[str]) -> Iterator[Memory]:
    for page in batched(ids, _PAGE, strict=False):
        yield from space.store.memories.by_ids(page)


def spared_ids(space: Workspace) -> set[str]:
    """What the person has undone is not done again while the record of it lasts."""
    log = space.store.table(Tidyings)
    undone = [run.id for run in log.all() if run.report.get("undone")]
    return {memory_id for run in undone for change in log.changes(run) for memory_id in change.memory_ids}


def _merges(space: Workspace, active: Active) -> Iterator[Planned]:
    for kept, absorbed in duplicates(list(active.values()), space.store.reviews.is_checked):
        yield Planned("merged", [kept, absorbed])
        active[kept.id] = combined(space, active[kept.id], active.pop(absorbed.id))


def _summaries(space: Workspace, active: Active, summaries: list[Memory], left_out: set[str]) -> list[Planned]:
    """A summary that the person has forgotten keeps its sources, so that it does not come back."""
    whole = [summary for summary in summaries if all(source_id in active for source_id in summary.summarises)]
    taken = left_out | {source_id for summary in whole for source_id in summary.summarises}
    existing = [(each, [active[id] for id in each.summarises]) for each in whole if each.status == "active"]
    return topics(space, filter(can_be_summarised, _except(active, taken)), existing)


def _in_doubt(space: Workspace, questions: list[Review]) -> set[str]:
    """Two whose words may well clash must each be seen with its date, until the person has said which holds."""
    pairs = (space.store.memories.by_ids(each.memory_ids) for each in questions if each.kind == "conflict")
    clashing = (pair for pair in pairs if judge(pair[0].content, pair[-1].content) is not Verdict.DIFFERENT)
    return {memory.id for pair in clashing for memory in pair}


def _still_open(questions: list[Review], staying: list[Memory]) -> list[Review]:
    ids = {memory.id for memory in staying}
    return [question for question in questions if not ids.isdisjoint(question.memory_ids)]


def _except(active: Active, ids: set[str]) -> Iterator[Memory]:
    return (memory for memory in active.values() if memory.id not in ids)


def _removing(active: Active, archiving: list[Planned]) -> list[Planned]:
    for change in archiving:
        del active[change.memories[0].id]
    return archiving
