"""A topic summary: one memory that holds what several related ones say. Call these in a transaction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce

from holdover.capture.drafts import new_id
from holdover.errors import InputError
from holdover.memory import Memory
from holdover.store.searchable import Encoded
from holdover.store.summaries import Summaries
from holdover.text.lines import one_line
from holdover.text.prose import joined
from holdover.workspace import Workspace


def extracted(sources: Iterable[Memory]) -> str:
    """Each statement whole, the most important first: half a sentence can say the opposite."""
    ordered = sorted(sources, key=lambda source: (-source.importance, source.created_at, source.id))
    return reduce(joined, (one_line(source.content) for source in ordered))


def summarise(space: Workspace, sources: Sequence[Memory]) -> Memory:
    """It takes the place of any summary that they are part of. It is found through them, so it is not indexed."""
    store, links = space.store, space.store.table(Summaries)
    ids, now = [source.id for source in sources], store.now()
    for earlier in set(links.of(ids).values()):
        store.memories.drop_summary(earlier)
    tags = Counter(tag for source in sources for tag in source.tags)
    summary = Memory(
        id=new_id(),
        type=Counter(source.type for source in sources).most_common(1)[0][0],
        content=extracted(sources),
        tags=[tag for tag, count in tags.most_common() if 2 * count > len(sources)],
        project=sources[0].project,
        status="active",
        importance=max(source.importance for source in sources),
        confidence=min(source.confidence for source in sources),
        origin="summary",
        created_at=now,
        updated_at=now,
        said_at=max(source.said_at for source in sources),
    )
    store.memories.add(summary, Encoded(b"", None, None))
    links.link(summary.id, ids)
    store.reviews.mark_checked(summary.id)  # its sources are what there is to check
    return summary


def require_statement(memory: Memory) -> Memory:
    if memory.origin == "summary":
        sources = ", ".join(source_id[: len(memory.short_id)] for source_id in memory.summarises)
        raise InputError(f"{memory.short_id} only summarises other memories. Name one of those: {sources}.")
    return memory
