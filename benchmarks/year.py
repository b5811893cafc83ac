"""A simulated year on an injected clock, with repeats, reversals and noise. Upkeep runs by itself.

python benchmarks/year.py [--chart docs/year.svg] [--no-upkeep] [--oblique]
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from corpus import statements
from sets import rows

from holdover import Holdover
from holdover.recall.lookup import find
from holdover.recall.summaries import led_by_summaries
from holdover.settings import Settings

_HERE = Path(__file__).parent
# What is said, what is asked, and the values that it takes in turn.
_CHOICES = [
    ("We use {} as our package manager.", "Which package manager do we use?", ["npm", "yarn", "pnpm", "bun"]),
    ("The admin panel listens on port {}.", "What port is the admin panel on?", ["8080", "8443", "9090", "7070"]),
    ("I live in {}.", "Where do I live?", ["Leeds", "Porto", "Berlin"]),
    ("主数据库用 {}。", "主数据库用的是什么？", ["MySQL", "PostgreSQL", "SQLite"]),
    ("接口超时是 {} 秒。", "接口超时是多少？", ["30", "45", "60", "15"]),
]
_CHATTER = ["thanks, that worked", "Why does this test fail?", "try it again", "帮我看看这个报错", "好的，继续"]


class Reading(NamedTuple):
    day: int
    active: int
    stored: int
    hit_at_5: float


class Year(NamedTuple):
    readings: list[Reading]
    prompts: int
    stale_shown: int  # prompts and briefs that were given a statement after it had been reversed
    important: int
    important_gone: int


class Clock:
    def __init__(self) -> None:
        self.now = datetime(2026, 1, 5, 9, tzinfo=UTC)

    def __call__(self) -> datetime:
        self.now += timedelta(seconds=1)
        return self.now


def live(memory: Holdover, clock: Clock, sets: list[dict], *, step: int, noise: int, read_every: int) -> Year:
    """A session every `step` days, each with `noise` statements that never matter again."""
    rng, days = random.Random(5), range(0, 365, step)
    facts = [text for each in sets for text in each["memories"]]
    questions = [
        (prompt["text"], each["memories"][prompt["wanted"]])
        for each in sets
        for prompt in each["prompts"]
        if prompt["wanted"] is not None
    ]
    # Every third fact is made ordinary, so that ageing has true and wanted things to get wrong.
    ordinary = {"type": "fact", "importance": 2}
    kept = [memory.remember(text, **ordinary if place % 3 == 0 else {}) for place, text in enumerate(facts)]
    important = [each.id for each in kept if each.importance >= 4 or each.type == "preference" or each.sensitive]
    important = [each.id for each in memory.get_many(important) if each.status == "active"]
    in_use = rng.sample(questions, len(questions) // 3)  # the rest are asked only by the readings
    filler, reversed_since = iter(statements(noise * len(days), seed=5)), list[str]()
    readings, prompts, stale_shown = [], 0, 0
    for number, (day, changes) in enumerate(zip(days, _reversals(len(days)), strict=True)):
        session, said = str(day), [rng.choice(_CHATTER), f"Remember: {rng.choice(in_use)[1]}"]
        for old, new in changes:
            said.append(f"Remember: {new}")
            reversed_since += [old] * bool(old)
        memory.observe([{"role": "user", "content": text} for text in said], session)
        for _ in range(noise):
            memory.remember(next(filler)[1], type=rng.choice(["fact", "decision"]), importance=rng.choice([1, 2, 2, 3]))
        asked = [rng.choice(in_use)[0], rng.choice(_CHOICES)[1]]
        given = [memory.brief(session, last_session=False), *(memory.context(prompt, session) for prompt in asked)]
        reply = " ".join(hit.content for hit in given[1].hits[:1])
        exchange = [{"role": "user", "content": asked[0]}, {"role": "assistant", "content": reply}]
        memory.observe(exchange, session, capture=False)
        prompts += len(given)
        stale_shown += sum(any(old.rstrip(".。") in each.text for old in reversed_since) for each in given)
        if number % read_every == 0 or day == days[-1]:
            readings.append(_reading(memory, day, questions))
        clock.now += timedelta(step)
    # One that was merged into a fuller wording lives on in that.
    gone = sum(
        memory.history(each.id)[-1].status != "active" or each.reason == "replaced"
        for each in memory.get_many(important)
    )
    return Year(readings, prompts, stale_shown, len(important), gone)


def _reversals(sessions: int) -> Iterator[list[tuple[str, str]]]:
    for number in range(sessions):
        yield [
            (form.format(values[turn - 1]) if turn else "", form.format(value))
            for place, (form, _, values) in enumerate(_CHOICES)
            for turn, value in enumerate(values)
            if number == (turn * sessions // len(values) + place if turn else 0)
        ]


def _reading(memory: Holdover, day: int, questions: list[tuple[str, str]]) -> Reading:
    """As `recall` would answer, but leaving no trace: a reading must not revive what it asks about."""
    space, everything = memory._space, [each for each in memory.memories(None) if each.origin != "summary"]
    answers = (led_by_summaries(space, find(space, text, 5, {}, history=False), 5) for text, _ in questions)
    hits = [
        any(fact.rstrip(".。") in hit.content for hit in found)
        for found, (_, fact) in zip(answers, questions, strict=True)
    ]
    return Reading(day, sum(each.status == "active" for each in everything), len(everything), mean(hits))


def chart(readings: list[Reading]) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    days, active, stored, hits = zip(*readings, strict=True)
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    size, quality = figure.subplots(1, 2)
    size.plot(days, stored, color="#8c959f", label="Stored")
    size.plot(days, active, color="#1f6feb", label="Active")
    size.set(xlabel="Day", title="Memories", ylim=(0, None))
    size.legend(frameon=False)
    quality.plot(days, hits, color="#1f6feb")
    quality.set(xlabel="Day", title="hit@5 on facts that are still true", ylim=(0, 1))
    for axes in (size, quality):
        axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "holdover"}):
        figure.savefig(drawn := StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--no-upkeep", action="store_true")
    parser.add_argument("--oblique", action="store_true", help="Prompts that seldom name what they need.")
    given = parser.parse_args()
    oblique = rows(_HERE / "data" / "context.jsonl") + rows(_HERE / "data" / "implication.jsonl")
    # One project and one life in each language.
    mixed = [rows(_HERE / "tuning" / "gate" / "written.jsonl")[place] for place in (0, 3, 6, 7)]
    sets, clock = oblique if given.oblique else mixed, Clock()
    settings = Settings(backup_days=0, upkeep=not given.no_upkeep)._asdict()
    with (
        tempfile.TemporaryDirectory() as folder,
        Holdover(folder, project="test", key="00" * 32, clock=clock, **settings) as memory,
    ):
        year = live(memory, clock, sets, step=1, noise=5, read_every=7)
    for reading in year.readings:
        print(f"day {reading.day:3}: {reading.active:5} active of {reading.stored:5}, hit@5 {reading.hit_at_5:.3f}")
    print(f"Reversed statements were in {year.stale_shown} of {year.prompts} injections.")
    print(f"{year.important_gone} of {year.important} important memories are gone.")
    if given.chart:
        given.chart.write_text(chart(year.readings), encoding="utf-8")


if __name__ == "__main__":
    main()
