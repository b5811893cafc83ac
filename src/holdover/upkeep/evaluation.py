"""Scores capture, as it is configured, on labelled conversations. The person's own memories are not touched."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from holdover.capture import intake
from holdover.capture.llm import batches
from holdover.capture.observe import observe
from holdover.errors import InputError
from holdover.memory import Memory
from holdover.sources.labelled import Example, read_examples
from holdover.store import Store
from holdover.store.jobs import LLM_KINDS
from holdover.store.sqlite import open_sqlite
from holdover.upkeep.jobs import run_jobs
from holdover.workspace import Workspace


class Score(NamedTuple):
    group: str  # the examples' language, or "all"
    lasting: int  # examples that hold something to keep
    kept: float | None  # the share of them that yielded it
    passing: int  # turns of the examples that hold nothing
    junk: float | None  # memories for each of those turns


class Mistake(NamedTuple):
    line: int
    kind: str  # "missed" or "junk"
    text: str


class CaptureReport(NamedTuple):
    extractor: str
    scores: list[Score]
    mistakes: list[Mistake]
    tokens: int
    calls: int
    seconds: float
    unread: int  # examples that the language model failed on, which are scored on local capture alone
    failures: list[str]


def evaluate_capture(
    space: Workspace, path: Path, limit: int | None, progress: Callable[[int, int], None] | None
) -> CaptureReport:
    if limit is not None and limit < 1:
        raise InputError("The limit must be 1 or more.")
    examples = read_examples(path)
    if limit and limit < len(examples):  # spread over the file, which may be sorted
        examples = [examples[place * len(examples) // limit] for place in range(limit)]
    spend, started = space.store.spend, time.monotonic()
    before, results, failures = spend.on(""), [], []
    with TemporaryDirectory() as folder:
        database = open_sqlite(Path(folder), space.settings, os.urandom(32).hex())
        try:
            for done, example in enumerate(examples, 1):
                # Each is a user of its own, so that none finds another's memories. The spend is the person's.
                store = Store(database, str(done), space.store.now, "eval")
                store.spend = spend
                results.append(
                    _captured(Workspace(store, space.settings._replace(capture=True), "eval", space.model), example)
                )
                failures += store.jobs.errors(LLM_KINDS)[:1]
                if progress:
                    progress(done, len(examples))
        finally:
            database.close()
    tokens, calls = (after - was for after, was in zip(spend.on(""), before, strict=True))
    scores, mistakes = _scored(examples, results)
    extractor = f"local + {space.settings.llm}" if space.settings.has_llm else "local"
    seconds = round(time.monotonic() - started, 1)
    return CaptureReport(
        extractor, scores, mistakes, tokens, calls, seconds, len(failures), list(dict.fromkeys(failures))
    )


def _captured(space: Workspace, example: Example) -> dict[int, list[Memory]]:
    """By the place of the turn that each came from."""
    messages = [{"role": turn.role, "content": turn.text, "id": place} for place, turn in enumerate(example.turns)]
    turns = list(intake.turns(messages, "eval", space.project, space.store.now(), space.settings))
    observe(space, turns, embed=False)
    if space.settings.has_llm:
        batches.seal(space, "eval")
        run_jobs(space, float("inf"), ["extract"])
    found = {int(turn.id): space.store.memories.from_turn(turn.key) for turn in turns if turn.role == "user"}
    return {place: [each for each in memories if each.reason != "reworded"] for place, memories in found.items()}


def _scored(
    examples: Sequence[Example], results: Sequence[dict[int, list[Memory]]]
) -> tuple[list[Score], list[Mistake]]:
    kept: dict[str, list[bool]] = defaultdict(list)
    junk: dict[str, list[int]] = defaultdict(list)
    mistakes = []
    for example, found in zip(examples, results, strict=True):
        if wanted := [place for place, turn in enumerate(example.turns) if turn.keep]:
            kept[example.group].append(is_kept := any(found.get(place) for place in wanted))
            mistakes += [Mistake(example.line, "missed", intake.clean(example.turns[wanted[0]].text))] * (not is_kept)
        else:
            junk[example.group] += map(len, found.values())
            mistakes += [
                Mistake(example.line, "junk", each.content) for memories in found.values() for each in memories
            ]

    def average(values: Sequence[int]) -> float | None:
        return round(mean(values), 4) if values else None

    groups = sorted({*kept, *junk})
    return [
        Score(each, len(kept[each]), average(kept[each]), len(junk[each]), average(junk[each])) for each in groups
    ], mistakes
