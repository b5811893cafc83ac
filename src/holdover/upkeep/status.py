"""The store at a glance. It does not load the model."""

from collections import Counter
from typing import NamedTuple, get_args

from holdover.memory import Status
from holdover.models import loader
from holdover.workspace import Workspace


class StoreStatus(NamedTuple):
    store: str
    size: int
    user: str
    key_source: str
    memories: dict[str, int]  # by status, in all projects
    turns: int
    reviews: int
    model: str  # "ready", "missing" or "off"
    without_vectors: int
    jobs: int
    failures: list[str]


def status(space: Workspace) -> StoreStatus:
    store, path = space.store, space.store.database.path
    memories: Counter[str] = Counter(dict.fromkeys(get_args(Status), 0))
    for _, state, count in store.memories.counts():
        memories[state] += count
    embedder = loader.prepared_name() if space.settings.embedding else None
    return StoreStatus(
        store=str(path),
        size=path.stat().st_size,
        user=space.settings.user,
        key_source=store.database.key.source,
        memories=dict(memories),
        turns=sum(count for _, count in store.turns.counts()),
        reviews=len(store.reviews.all()),
        model="ready" if embedder else "missing" if space.settings.embedding else "off",
        without_vectors=sum(table.count_lacking_vectors(embedder) for table in (store.memories, store.turns))
        if embedder
        else 0,
        jobs=store.jobs.waiting(),
        failures=store.jobs.errors(),
    )
