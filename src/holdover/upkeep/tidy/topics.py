"""Which memories to roll up together: those that share a tag, and then those that are close in meaning."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from holdover.memory import Memory
from holdover.upkeep.tidy.report import Planned
from holdover.workspace import Workspace

_FEWEST, _MOST = 3, 8
_LONGEST_SOURCE, _LONGEST_SUMMARY = 300, 900
_COMPARED_AT_ONCE = 512  # which keeps the work in step with the store's size
_CLOSE = 0.4
_ANY = -2.0


def can_be_summarised(memory: Memory) -> bool:
    """The others must each be seen with their own id, marks or end."""
    return not (memory.type == "todo" or memory.sensitive or memory.expires_at or len(memory.content) > _LONGEST_SOURCE)


def topics(space: Workspace, free: Iterable[Memory], existing: Iterable[tuple[Memory, list[Memory]]]) -> list[Planned]:
    """Of one project. `free` are in no summary. They join an `existing` one of their tag, if it has room."""
    left = {memory.id: memory for memory in sorted(free, key=lambda memory: (memory.created_at, memory.id))}
    tagged: dict[str, list[Memory]] = defaultdict(list)
    for memory in left.values():
        for tag in memory.tags:
            tagged[tag].append(memory)
    groups = []

    def take(group: list[Memory]) -> None:
        groups.append(group)
        for member in group:
            left.pop(member.id, None)

    for summary, sources in existing:
        waiting = [memory for tag in summary.tags[:1] for memory in tagged[tag][-_MOST:] if memory.id in left]
        if len(grown := _fitting(sources + waiting)) > len(sources):
            take(grown)
    # A rarer tag says more about what they have in common.
    for members in sorted(tagged.values(), key=len):
        for group in _clusters(space, [memory for memory in members if memory.id in left], _ANY):
            take(group)
    for group in _clusters(space, list(left.values()), _CLOSE):
        take(group)
    return [Planned("summarised", group) for group in groups]


def _clusters(space: Workspace, memories: Sequence[Memory], least: float) -> Iterator[list[Memory]]:
    """Each is the oldest that is left, with its nearest neighbours."""
    for block in batched(memories, _COMPARED_AT_ONCE, strict=False) if len(memories) >= _FEWEST else ():
        directions = _directions(space, block)
        cosines, is_free = directions @ directions.T, np.ones(len(block), bool)
        np.fill_diagonal(cosines, 2)
        for seed in range(len(block)):
            near = np.flatnonzero(is_free & (cosines[seed] >= least) & is_free[seed])
            near = near[np.argsort(-cosines[seed, near], kind="stable")[:_MOST]]
            if len(group := _fitting([block[place] for place in near])) >= _FEWEST:
                is_free[near[: len(group)]] = False
                yield group


def _fitting(memories: Sequence[Memory]) -> list[Memory]:
    lengths = np.cumsum([len(memory.content) for memory in memories[:_MOST]])
    return list(memories[: int(np.count_nonzero(lengths <= _LONGEST_SUMMARY))])


def _directions(space: Workspace, memories: Sequence[Memory]) -> NDArray[np.float32]:
    """All zeros for one with no vector. How close is close is known only for the built-in model's."""
    from holdover.models.network import directions

    embedder = None if space.settings.has_endpoint else space.embedder_name()
    vectors = space.store.memories.vectors([memory.id for memory in memories], embedder) if embedder else {}
    return directions([vectors.get(memory.id) for memory in memories])
