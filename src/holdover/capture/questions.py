"""What there is for the person to review.

Open questions wait until they are answered. Spot checks are only offered, a few at a time, and never pile up.
"""

import hashlib
from datetime import timedelta

from holdover.memory import Review, ReviewKind
from holdover.workspace import Workspace

BORDERLINE = 0.65  # a capture with less confidence than this
_EXAMPLES_OF_A_TAG = 3
_MOST_BORDERLINE, _MOST_RECENT, _SAMPLE = 10, 20, 5


def open_questions(space: Workspace) -> list[Review]:
    return space.store.reviews.all() + [
        Review(_id_for(name), "tag", [id for id, _ in uses[:_EXAMPLES_OF_A_TAG]], uses[0][1], name)
        for name, uses in space.store.tags.waiting().items()
    ]


def spot_checks(space: Workspace) -> list[Review]:
    """Of memories that the person has not yet looked at. Each has its memory's id."""
    reviews, now = space.store.reviews, space.store.now()
    week_ago = now - timedelta(days=7)
    # Ids are random, so the first few after any point are a random sample. The point stays put for a day.
    point = _id_for(str(now.date()))
    groups: dict[ReviewKind, list[str]] = {
        "borderline": reviews.unchecked_captures(BORDERLINE, _MOST_BORDERLINE),
        "recent": reviews.unchecked_since(week_ago, _MOST_RECENT),
        "sample": reviews.unchecked_before(week_ago, point, _SAMPLE),
    }
    kinds = {memory_id: kind for kind, ids in reversed(groups.items()) for memory_id in ids}
    memories = space.store.memories.by_ids(list(dict.fromkeys(id for ids in groups.values() for id in ids)))
    return [Review(memory.id, kinds[memory.id], [memory.id], memory.created_at) for memory in memories]


def _id_for(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
