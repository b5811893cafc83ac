"""Scores capture, reconciling and recall through the public API, with default settings.

python benchmarks/quality.py [DATA_FOLDER]

The model-labelled sets in benchmarks/data always run. docs/benchmarks.md describes the public sets in DATA_FOLDER.
"""

import gzip
import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from holdover import Holdover
from holdover.settings import Settings


def rows(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def fresh(root: str) -> Holdover:
    return Holdover(tempfile.mkdtemp(dir=root), project="test", key=os.urandom(32).hex(), **Settings()._asdict())


def report(name: str, outcomes: dict[str, list]) -> None:
    print(name)
    for label, values in outcomes.items():
        print(f"  {label:<44}{mean(values):.3f}  of {len(values):,}")


def score_prompts(root: str, examples: list[dict]) -> dict[str, list]:
    outcomes = defaultdict(list)
    for example in sorted(examples, key=lambda each: (each["lang"], not each["keep"])):
        with fresh(root) as memory:
            kept = memory.observe([{"role": "user", "content": example["text"]}]).memories
        outcomes[f"{example['lang']}: {'lasting' if example['keep'] else 'passing'} prompts kept"].append(bool(kept))
    return outcomes


def score_sessions(root: str, sessions: list[dict]) -> dict[str, list]:
    outcomes = defaultdict(list)
    for session in sessions:
        turns = [{"role": turn["role"], "content": turn["text"], "id": at} for at, turn in enumerate(session["turns"])]
        with fresh(root) as memory:
            sources = Counter(int(each.source_turn) for each in memory.observe(turns).memories)
        if session["operation"] == "add":
            outcomes["sessions that add a memory yield it"].append(any(session["turns"][at]["keep"] for at in sources))
        elif session["kind"] == "none":
            outcomes["memories a turn of small talk"] += [
                sources[each["id"]] for each in turns if each["role"] == "user"
            ]
    return outcomes


def score_pairs(root: str, pairs: list[dict]) -> dict[str, list]:
    outcomes = defaultdict(list)
    for pair in sorted(pairs, key=lambda each: each["label"]):
        with fresh(root) as memory:
            first, second = memory.remember(pair["a"]), memory.remember(pair["b"])
            asked = any(review.kind == "conflict" for review in memory.reviews())
        for outcome, happened in (("merged", first.id == second.id), ("superseded", second.replaces), ("asked", asked)):
            outcomes[f"{pair['label']}: {outcome}"].append(bool(happened))
    return outcomes


def score_context(root: str, stores: list[dict]) -> dict[str, list]:
    outcomes = defaultdict(list)
    for store in stores:
        with fresh(root) as memory:
            ids = [memory.remember(content).id for content in store["memories"]]
            for prompt in store["prompts"]:
                shown = [hit.memory.id for hit in memory.context(prompt["text"]).hits]
                if prompt["wanted"] is None:
                    outcomes["silent on unrelated prompts"].append(not shown)
                else:
                    outcomes["wanted memory shown"].append(ids[prompt["wanted"]] in shown)
    return outcomes


def score_history(root: str, stores: list[dict]) -> dict[str, list]:
    outcomes = defaultdict(list)
    for store in stores:
        sessions = defaultdict(list)
        for turn in store["turns"]:
            sessions[turn["session"]].append(turn | {"content": turn["text"], "name": turn["speaker"]})
        with fresh(root) as memory:
            for session, turns in sessions.items():
                memory.observe(turns, session=session, capture=False)
            for question in store["questions"]:
                found = {hit.turn.id for hit in memory.search_history(question["text"], 5)} & set(question["evidence"])
                outcomes["R@5"].append(len(found) / len(set(question["evidence"])))
                outcomes["hit@5"].append(bool(found))
    return outcomes


def main() -> None:
    own = Path(__file__).parent / "data"
    sets = [
        (score_prompts, own / "prompts.jsonl"),
        (score_pairs, own / "pairs.jsonl"),
        (score_context, own / "context.jsonl"),
    ]
    for folder in map(Path, sys.argv[1:]):
        scorers = {"capture": score_sessions, "pairs": score_pairs, "gate": score_context, "recall": score_history}
        sets += [
            (scorer, path) for name, scorer in scorers.items() for path in sorted(folder.glob(f"{name}/*.jsonl.gz"))
        ]
    for scorer, path in sets:
        with tempfile.TemporaryDirectory() as root:
            os.environ["HOLDOVER_CONFIG_DIR"] = root
            report(f"{path.parent.name}/{path.name}", scorer(root, rows(path)))


if __name__ == "__main__":
    main()
