"""Scores capture, reconciling, injection and feedback through the public API, with default settings.

python benchmarks/quality.py [DATA_FOLDER]

The model-labelled sets in benchmarks/data always run. docs/benchmarks.md describes the public sets in DATA_FOLDER.
"""

import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from sets import gate_scores, load_memories, opened, places_shown, rows, sets_in

from holdover import Holdover


def fresh(root: str) -> Holdover:
    return opened(tempfile.mkdtemp(dir=root))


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
            shown = places_shown(memory, load_memories(memory, store["memories"]), store["prompts"])
        for places, prompt in zip(shown, store["prompts"], strict=True):
            for label, score in gate_scores(places, prompt["wanted"]).items():
                outcomes[label].append(score)
    return averaged(outcomes)


def score_feedback(root: str, path: Path) -> dict[str, tuple[float, int]]:
    outcomes = defaultdict(list)
    for example in rows(path):
        with fresh(root) as memory:
            saved = memory.remember(example["memory"], importance=5)
            memory.brief("s")
            turns = [{"role": "user", "content": example["prompt"]}, {"role": "assistant", "content": example["reply"]}]
            memory.observe(turns, "s", capture=False)
            label = "used, and counted" if example["used"] else "not used, but counted"
            outcomes[label].append(memory.get(saved.id).used_count)
    return averaged(outcomes)


def main() -> None:
    own = Path(__file__).parent / "data"
    sets = [
        (score_capture, own / "prompts.jsonl"),
        (score_crowding, own / "prompts.jsonl"),
        (score_pairs, own / "pairs.jsonl"),
        (score_context, own / "context.jsonl"),
        (score_context, own / "implication.jsonl"),
        (score_feedback, own / "replies.jsonl"),
    ]
    for folder in map(Path, sys.argv[1:]):
        scorers = {"capture": score_capture, "pairs": score_pairs}
        sets += [(scorer, path) for name, scorer in scorers.items() for path in sets_in(folder, name)]
    for scorer, path in sets:
        with tempfile.TemporaryDirectory() as root:
            os.environ["HOLDOVER_CONFIG_DIR"] = root
            report(f"{path.parent.name}/{path.name}", scorer(root, path))


if __name__ == "__main__":
    main()
