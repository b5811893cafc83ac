"""Scores capture, reconciling and recall through the public API, with default settings.

python benchmarks/quality.py [DATA_FOLDER]

The model-labelled sets in benchmarks/data always run. docs/benchmarks.md describes the public sets in DATA_FOLDER.
"""

import gzip
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from holdover import Holdover
from holdover.settings import Settings


def rows(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def fresh(root: str) -> Holdover:
    return Holdover(tempfile.mkdtemp(dir=root), project="test", key=os.urandom(32).hex(), **Settings()._asdict())


def averaged(outcomes: dict[str, list]) -> dict[str, tuple[float, int]]:
    return {label: (mean(values), len(values)) for label, values in outcomes.items()}


def report(name: str, scores: dict[str, tuple[float, int]]) -> None:
    print(name)
    for label, (score, count) in scores.items():
        print(f"  {label:<44}{score:.3f}  of {count:,}", flush=True)


def score_capture(root: str, path: Path) -> dict[str, tuple[float, int]]:
    with fresh(root) as memory:
        scores = memory.evaluate_capture(path).scores
    return {f"{each.group}: lasting kept": (each.kept, each.lasting) for each in scores} | {
        f"{each.group}: junk a passing turn": (each.junk, each.passing) for each in scores
    }


def score_pairs(root: str, path: Path) -> dict[str, tuple[float, int]]:
    outcomes = defaultdict(list)
    for pair in sorted(rows(path), key=lambda each: each["label"]):
        with fresh(root) as memory:
            first, second = memory.remember(pair["a"]), memory.remember(pair["b"])
            asked = any(len(review.memory_ids) == 2 for review in memory.reviews())
        for outcome, happened in (("merged", first.id == second.id), ("superseded", second.replaces), ("asked", asked)):
            outcomes[f"{pair['label']}: {outcome}"].append(bool(happened))
    return averaged(outcomes)


def score_crowding(root: str, path: Path) -> dict[str, tuple[float, int]]:
    """All of a language's lasting prompts in one store, where each is judged against its 20 nearest."""
    outcomes = defaultdict(list)
    for lang in ("en", "zh"):
        with fresh(root) as memory:
            for example in rows(path):
                if example["keep"] and example["lang"] == lang and not example.get("before"):
                    memory.observe([{"role": "user", "content": example["text"]}])
            asked = {review.memory_ids[-1] for review in memory.reviews() if len(review.memory_ids) == 2}
            outcomes["memories that raise a question"] += [each.id in asked for each in memory.memories(None)]
            outcomes["memories superseded"] += [each.status == "superseded" for each in memory.memories(None)]
    return averaged(outcomes)


def score_context(root: str, path: Path) -> dict[str, tuple[float, int]]:
    outcomes = defaultdict(list)
    for store in rows(path):
        with fresh(root) as memory:
            ids = [memory.remember(content).id for content in store["memories"]]
            for prompt in store["prompts"]:
                shown = [hit.memory.id for hit in memory.context(prompt["text"]).hits]
                if prompt["wanted"] is None:
                    outcomes["silent on unrelated prompts"].append(not shown)
                else:
                    outcomes["wanted memory shown"].append(ids[prompt["wanted"]] in shown)
    return averaged(outcomes)


def score_history(root: str, path: Path) -> dict[str, tuple[float, int]]:
    outcomes = defaultdict(list)
    for store in rows(path):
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
    return averaged(outcomes)


def main() -> None:
    own = Path(__file__).parent / "data"
    sets = [
        (score_capture, own / "prompts.jsonl"),
        (score_crowding, own / "prompts.jsonl"),
        (score_pairs, own / "pairs.jsonl"),
        (score_context, own / "context.jsonl"),
    ]
    for folder in map(Path, sys.argv[1:]):
        scorers = {"capture": score_capture, "pairs": score_pairs, "gate": score_context, "recall": score_history}
        sets += [
            (scorer, path) for name, scorer in scorers.items() for path in sorted(folder.glob(f"{name}/*.jsonl.gz"))
        ]
    for scorer, path in sets:
        with tempfile.TemporaryDirectory() as root:
            os.environ["HOLDOVER_CONFIG_DIR"] = root
            report(f"{path.parent.name}/{path.name}", scorer(root, path))


if __name__ == "__main__":
    main()
