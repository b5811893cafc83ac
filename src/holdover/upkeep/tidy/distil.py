"""The language model's part: it says what will still matter in three months, and words the summaries.

It only ever archives, so a wrong verdict hides nothing from a strong match. Each function yields one call's changes.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice

from holdover.capture import intake
from holdover.capture.llm.ask import Answer, ask
from holdover.capture.llm.grounding import is_faithful
from holdover.capture.summaries import extracted
from holdover.memory import Memory
from holdover.recall.freshness import idle_days
from holdover.store.summaries import Summaries
from holdover.store.tidyings import Tidyings
from holdover.text.dates import local_date
from holdover.upkeep.projects import may_send
from holdover.upkeep.tidy.ageing import never_ages
from holdover.upkeep.tidy.plan import read, spared_ids, statements
from holdover.upkeep.tidy.report import Planned
from holdover.workspace import Workspace

# For each of the two jobs in one run, so that capture keeps most of the day's tokens.
_MOST_CALLS = 3
_WEIGHED_CHARACTERS, _REWRITTEN_CHARACTERS = 8_000, 3_000
_MOST_ITEMS = 80
_LONGEST_WEIGHED = 1_000
_SETTLED_DAYS = 7
_MOST_GROWTH = 1.2


class Passing(Answer):
    passing: list[int]


class Wording(Answer):
    n: int
    text: str


class Wordings(Answer):
    summaries: list[Wording]


def weighed(space: Workspace) -> Iterator[list[Planned]]:
    now = space.store.now()
    memories = [
        memory
        for memory in _unasked(space, statements(space))
        if not (never_ages(memory) or memory.type == "todo" or memory.used_count)
        and idle_days(memory, now) >= _SETTLED_DAYS
        and len(memory.content) <= _LONGEST_WEIGHED
        and not space.store.reviews.is_checked(memory.id)
    ]
    for batch in _batches(memories, _WEIGHED_CHARACTERS):
        items = [
            {"n": number, "said": str(local_date(memory.said_at)), "text": memory.content}
            for number, memory in enumerate(batch, 1)
        ]
        passing = ask(space, "weigh", {"today": str(local_date(now)), "memories": items}, Passing, len(batch)).passing
        yield [Planned("passing" if number in passing else "kept", [each]) for number, each in enumerate(batch, 1)]


def rewritten(space: Workspace) -> Iterator[list[Planned]]:
    summaries = _unasked(space, read(space, space.store.table(Summaries).ids()))
    sources = {each.id: space.store.memories.by_ids(each.summarises) for each in summaries if each.status == "active"}
    plain = [each for each in summaries if sources.get(each.id) and each.content == extracted(sources[each.id])]
    for batch in _batches(plain, _REWRITTEN_CHARACTERS):
        said = [[source.content for source in sources[summary.id]] for summary in batch]
        given = {"topics": [{"n": number, "statements": each} for number, each in enumerate(said, 1)]}
        answers = ask(space, "summarise", given, Wordings, len(batch)).summaries
        texts = {each.n: intake.clean(each.text) for each in answers}
        yield [_verdict(each, texts.get(number, ""), said[number - 1]) for number, each in enumerate(batch, 1)]


def _verdict(summary: Memory, text: str, said: Sequence[str]) -> Planned:
    if text != summary.content and 0 < len(text) <= _MOST_GROWTH * len(summary.content) and is_faithful(text, said):
        return Planned("rewritten", [summary], text)
    return Planned("kept", [summary])


def _unasked(space: Workspace, memories: Iterator[Memory]) -> list[Memory]:
    """Newest first: the rules will soon take the old ones anyway."""
    settled = space.store.table(Tidyings).memory_ids("kept") | spared_ids(space)
    is_sendable = cache(partial(may_send, space))
    unasked = (memory for memory in memories if memory.id not in settled and is_sendable(memory.project))
    return sorted(unasked, key=lambda memory: memory.said_at, reverse=True)


def _batches(memories: Sequence[Memory], most_characters: int) -> Iterator[list[Memory]]:
    def every_batch() -> Iterator[list[Memory]]:
        batch, characters = list[Memory](), 0
        for memory in memories:
            if batch and (len(batch) == _MOST_ITEMS or characters + len(memory.content) > most_characters):
                yield batch
                batch, characters = [], 0
            batch.append(memory)
            characters += len(memory.content)
        if batch:
            yield batch

    return islice(every_batch(), _MOST_CALLS)
