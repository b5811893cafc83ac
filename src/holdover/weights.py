"""How much each signal counts in a score. docs/recall.md describes them."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")  # written by benchmarks/fit_weights.py

# The tuning sets have too few cases of these.
UNFITTED = {"requested": 0.6, "caution": 0.25, "guessed_meaning": 1.6, "rerank": 0.03}
# These depend on the order that the others give.
UNFITTED |= {"like_a_better": 0.3, "beside_a_better": 0.04, "one_of_many": 0.35}
# The most that each adds to a memory, as a share of its relevance, so that none can lift an irrelevant one.
BOOSTS = {
    "type": 0.15,
    "tags": 0.04,
    "importance": 0.05,
    "confidence": 0.02,
    "use": 0.03,
    "freshness": 0.03,
    "project": 0.2,
}
# Plain weighted sums, for comparison. Each names the level, from 0 to 1, that it weighs.
PRESETS = {
    "type-tags-freshness": {"type": 0.5, "tags": 0.3, "freshness": 0.2},
    "importance-recency-relevance": {"importance": 0.4, "freshness": 0.3, "relevance": 0.3},
    "vector-keyword-recency": {"meaning": 0.5, "keywords": 0.3, "freshness": 0.2},
}
_LARGEST = 10


@cache
def weights_of(ranking: str, changes: tuple[str, ...] = ()) -> Mapping[str, float]:
    """`changes` are as the setting holds them. A preset reorders what the fitted weights find."""
    weights: dict[str, float] = PRESETS.get(ranking) or json.loads(WEIGHTS_FILE.read_bytes()) | UNFITTED | BOOSTS
    return weights | {name: value for name, value in parsed(changes).items() if name in weights}


def parsed(changes: Iterable[str]) -> dict[str, float]:
    """From `name=value` pairs, or a ValueError that says what was expected."""
    known, weights = [*weights_of("fitted"), "relevance"] if changes else [], {}
    for name, _, text in (change.partition("=") for change in changes):
        if (name := name.strip().lower()) not in known:
            raise ValueError(f"name=number pairs, with names among {', '.join(known)}")
        least, most = (0, 1) if name in BOOSTS else (-_LARGEST, _LARGEST)
        try:
            weights[name] = float(text)
        except ValueError:
            weights[name] = float("nan")
        if not least <= weights[name] <= most:
            raise ValueError(f"name=number pairs, with {name} from {least} to {most}")
    return weights
