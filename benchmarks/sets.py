"""Reads labelled sets, and puts them into stores through the public API. docs/benchmarks.md gives the formats."""

import gzip
import json
import os
from collections import defaultdict
from pathlib import Path
from statistics import mean

from holdover import Holdover
from holdover.settings import Settings

_KEY = "00" * 32  # the data is public


def rows(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def sets_in(folder: Path, kind: str) -> list[Path]:
    return sorted(folder.glob(f"{kind}/*.jsonl*"))


def name_of(path: Path) -> str:
    return path.name.partition(".")[0]


def opened(folder: str | os.PathLike[str], **settings: object) -> Holdover:
    """With the defaults, whatever this machine's own settings are."""
    return Holdover(folder, project="test", key=_KEY, **Settings()._asdict() | settings)


def load_turns(memory: Holdover, turns: list[dict]) -> None:
    sessions = defaultdict(list)
    for turn in turns:
        sessions[turn["session"]].append(turn | {"content": turn["text"], "name": turn["speaker"]})
    for session, said in sessions.items():
        memory.observe(said, session=session, capture=False)


def load_memories(memory: Holdover, contents: list[str]) -> list[str]:
    return [memory.remember(content).id for content in contents]


def turns_found(memory: Holdover, question: dict) -> list[str]:
    return [hit.turn.id for hit in memory.search_history(question["text"])]


def places_shown(memory: Holdover, ids: list[str], prompts: list[dict]) -> list[list[int]]:
    """For each prompt, where its memories stand among `ids`."""
    given = ({hit.memory.id for hit in memory.context(prompt["text"]).hits} for prompt in prompts)
    return [[place for place, each in enumerate(ids) if each in held] for held in given]


def gate_scores(shown: list[int], wanted: int | None) -> dict[str, float]:
    return {"silent": not shown} if wanted is None else {"shown": wanted in shown}


def means(outcomes: list[dict[str, float]]) -> dict[str, float]:
    names = sorted({name for each in outcomes for name in each})
    return {name: mean(each[name] for each in outcomes if name in each) for name in names}


def history_scores(found: list[str], evidence: list[str]) -> dict[str, float]:
    shared = set(found[:5]) & set(evidence)
    return {"R@5": len(shared) / len(set(evidence)), "hit@5": bool(shared)}
