"""The store at a glance. It does not load the model."""

from collections import Counter
from typing import NamedTuple, get_args

from holdover.capture.questions import open_questions
from holdover.memory import Status
from holdover.store.jobs import job_kinds
from holdover.workspace import Workspace


class LlmStatus(NamedTuple):
    provider: str  # or "off"
    tokens_today: int
    calls_today: int
    daily_cap: int
    tokens_this_month: int
    unread: int  # prompts that it has yet to read


class StoreStatus(NamedTuple):
    store: str
    size: int
    user: str
    key_source: str
    memories: dict[str, int]  # by status, in all projects
    turns: int
    reviews: int
    model: str  # "ready", "missing", "off" or "endpoint"
    without_vectors: int
    jobs: int
    failures: list[str]
    llm: LlmStatus


def status(space: Workspace) -> StoreStatus:
    store, settings = space.store, space.settings
    kinds, today = job_kinds(settings.has_llm), store.spend.today()
    memories: Counter[str] = Counter(dict.fromkeys(get_args(Status), 0))
    for _, state, count in store.memories.counts():
        memories[state] += count
    embedder = space.embedder_name()
    return StoreStatus(
        store=store.location,
        size=store.size(),
        user=settings.user,
        key_source=store.database.key.source,
        memories=dict(memories),
        turns=sum(count for _, count in store.turns.counts()),
        reviews=len(open_questions(space)),
        model="endpoint"
        if settings.has_endpoint
        else "ready"
        if embedder
        else "missing"
        if settings.embedding
        else "off",
        without_vectors=sum(table.count_lacking_vectors(embedder) for table in (store.memories, store.turns))
        if embedder
        else 0,
        jobs=store.jobs.waiting([kind for kind in kinds if kind != "batch"]),  # which is only a timer
        failures=store.jobs.errors(kinds),
        llm=LlmStatus(
            settings.llm,
            *store.spend.on(today),
            settings.llm_daily_tokens,
            store.spend.on(today[:7]).tokens,
            store.unread.count(),
        ),
    )
