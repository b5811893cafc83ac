"""Fits the ranking weights on all tuning sets together, and writes them into the package.

python benchmarks/fit_weights.py DATA_FOLDER [--stores FOLDER] [--dry-run]

It reads recall/ and gate/ in DATA_FOLDER and in benchmarks/tuning. Before fitting on everything, it scores each store
with weights that were fitted without it. `--stores` keeps the loaded stores, which is most of the time of a run.
"""

import argparse
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sets import (
    gate_scores,
    history_scores,
    load_memories,
    load_turns,
    means,
    name_of,
    opened,
    places_shown,
    rows,
    sets_in,
    turns_found,
)

from holdover.memory import RELEVANCE
from holdover.recall.filters import memory_filter, turn_filter
from holdover.recall.floor import FLOOR_WEIGHTS, floor_shape
from holdover.recall.query import read_query
from holdover.recall.rank import rank
from holdover.settings import Settings
from holdover.weights import WEIGHTS_FILE

FOLDS = 5
_CANDIDATES = 200
_DECAY = 0.01
_OWN_SETS_COUNT = 0.5  # for less than the public ones, as a model wrote them
# On average over the gate sets. Words alone find little, and gain less by noise.
_SILENCE, _SILENCE_BY_WORDS = 0.92, 0.98
# Left free, the floor outside software falls to nothing, as the sets' everyday requests nearly all want a memory.
_MOST_EVERYDAY = 0.2
# A settled choice must clear the floor even where the model misreads it, as it does "we use yarn".
_HELD = {"meaning": 1, "words_alone": 0, "topic": 0.33}
_ABSENT = -1e3
_FLOOR = -3 - len(FLOOR_WEIGHTS)  # what is fitted: the weights, the floor's parts, and two sharpnesses


class Set(NamedTuple):
    """Each array has a line for each query."""

    name: str
    worth: float
    is_gate: bool
    stores: np.ndarray
    levels: np.ndarray  # by query, candidate and signal
    are_there: np.ndarray
    are_wanted: np.ndarray
    evidence: np.ndarray  # how many are wanted, found or not
    floors: np.ndarray  # the factors of the floor's parts

    def only(self, kept: np.ndarray) -> Set:
        return Set(*self[:3], *(array[kept] for array in self[3:]))


class Fit(NamedTuple):
    weights: np.ndarray
    floor: np.ndarray  # its base, and then FLOOR_WEIGHTS


NAMES = [name for name in json.loads(WEIGHTS_FILE.read_bytes()) if name not in FLOOR_WEIGHTS]


def gather(path: Path, worth: float, stores: Path, **settings: object) -> Set:
    is_gate, lines = path.parent.name == "gate", []
    for number, store in enumerate(rows(path)):
        with opened(stores / f"{name_of(path)}-{number}-{len(settings)}", **settings) as memory:
            space = memory._space
            if is_gate:
                ids = load_memories(memory, store["memories"])
                asked = [
                    (each["text"], [] if each["wanted"] is None else [ids[each["wanted"]]]) for each in store["prompts"]
                ]
            else:
                load_turns(memory, store["turns"])
                keys = {turn_id: key for key, _, turn_id in space.store.turns.identities("test")}
                asked = [
                    (each["text"], [keys.get(one) for one in set(each["evidence"])]) for each in store["questions"]
                ]
            for text, wanted in asked:
                query = read_query(space, text)
                scope = memory_filter(space, query) if is_gate else turn_filter(space)
                lines.append((number, *_line(rank(space, query, scope, 5, history=not is_gate), wanted)))
    return Set(name_of(path), worth, is_gate, *map(np.array, zip(*lines, strict=True)))


def _line(ranking, wanted: list[str]) -> tuple:
    size = _CANDIDATES if ranking.of_turns else 40
    keys, levels = ranking.keys[:size], np.zeros((size, len(NAMES)), np.float32)
    for column, name in enumerate(ranking.names):
        if name in NAMES and (ranking.of_turns or name in RELEVANCE):
            levels[: len(keys), NAMES.index(name)] = ranking.levels[:size, column]
    are_wanted = np.array([key in wanted for key in keys] + [False] * (size - len(keys)))
    return levels, np.arange(size) < len(keys), are_wanted, len(wanted), floor_shape(ranking)


def loss(values: np.ndarray, sets: list[Set]) -> tuple[float, np.ndarray]:
    """A softmax over each query's candidates, in which a gate's floor competes as the answer "nothing"."""
    weights, floor, sharpness = values[:_FLOOR], values[_FLOOR:-2], values[-2:]
    total, slope = _DECAY * weights @ weights, np.concatenate([2 * _DECAY * weights, np.zeros(-_FLOOR)])
    for each in sets:
        scores = np.where(each.are_there, each.levels @ weights.astype(np.float32), _ABSENT)
        scores = np.column_stack([scores, each.floors @ floor if each.is_gate else np.full(len(scores), _ABSENT)])
        wanted = np.column_stack([each.are_wanted, each.evidence == 0])
        counted = each.worth * wanted.any(axis=1) / len(wanted)
        chances = np.exp(sharpness[int(each.is_gate)] * (scores - scores.max(axis=1, keepdims=True)))
        chances /= chances.sum(axis=1, keepdims=True)
        roots = wanted * np.sqrt(chances + 1e-30)  # between needing all the evidence and needing any of it
        found = roots.sum(axis=1) + 1e-30
        total -= 2 * counted @ np.log(found)
        pull = counted[:, None] * (chances - roots / found[:, None])
        slope[-2 + each.is_gate] += (pull * scores * (scores > _ABSENT)).sum()
        pull *= sharpness[int(each.is_gate)]
        slope[:_FLOOR] += pull[:, :-1].astype(np.float32).ravel() @ each.levels.reshape(-1, len(weights))
        slope[_FLOOR:-2] += pull[:, -1] @ each.floors
    return total, slope


def fitted(sets: list[Set], held: dict[str, float]) -> Fit:
    """No weight is negative, so each signal means what its name says."""
    bounds = [(held[name],) * 2 if name in held else (0, None) for name in NAMES]
    bounds += [(0, _MOST_EVERYDAY if name == "everyday" else None) for name in ("base", *FLOOR_WEIGHTS)]
    start = np.array([held.get(name, 0.1) for name in NAMES] + [0.4] + [0.1] * len(FLOOR_WEIGHTS) + [10, 10])
    scale = np.array([1] * (len(start) - 2) + [30, 30])  # or the sharpnesses would hardly move

    def scaled(values: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = loss(values * scale, sets)
        return total, slope * scale

    found = minimize(scaled, start / scale, jac=True, bounds=[*bounds, (0.03, 2), (0.03, 2)], options={"ftol": 1e-7}).x
    return Fit(found[:_FLOOR], found[_FLOOR:-2])


def first_quiet(fits: Iterable[Fit], sets: list[Set], silence: float) -> Fit:
    gates = [each for each in sets if each.is_gate]
    worths = [each.worth for each in gates]
    return next(fit for fit in fits if np.average([silence_of(each, fit) for each in gates], None, worths) >= silence)


def calibrated(fit: Fit, sets: list[Set]) -> Fit:
    """With the lowest floor that is silent often enough."""
    floors = (np.array([base, *fit.floor[1:]]) for base in np.arange(0.05, 2, 0.005))
    return first_quiet((fit._replace(floor=floor) for floor in floors), sets, _SILENCE)


def with_words_alone(fit: Fit, by_words: list[Set]) -> Fit:
    """With the most weight on words that is silent often enough where there is no model."""
    step = np.array([name == "words_alone" for name in NAMES])
    fits = (fit._replace(weights=fit.weights + weight * step) for weight in np.arange(1, -0.005, -0.005))
    return first_quiet(fits, by_words, _SILENCE_BY_WORDS)


def silence_of(gate: Set, fit: Fit) -> float:
    best = np.where(gate.are_there, gate.levels @ fit.weights.astype(np.float32), _ABSENT).max(axis=1)
    return float((best <= gate.floors @ fit.floor)[gate.evidence == 0].mean())


def fit_with_model(sets: list[Set]) -> Fit:
    return calibrated(fitted(sets, _HELD), sets)


def named(fit: Fit) -> dict[str, float]:
    scale = Settings().relevance_floor / fit.floor[0]  # so that the setting keeps its default, and its meaning
    found = zip([*NAMES, *FLOOR_WEIGHTS], [*scale * fit.weights, *fit.floor[1:] / fit.floor[0]], strict=True)
    return {name: round(float(weight), 4) for name, weight in found}


def cross_validate(paths: Iterable[Path], sets: list[Set], stores: Path) -> None:
    """Through the public API, so that whatever is not fitted counts too."""
    folds = [named(fit_with_model([each.only(each.stores % FOLDS != n) for each in sets])) for n in range(FOLDS)]
    for path in paths:
        outcomes = []
        for number, store in enumerate(rows(path)):
            with opened(stores / f"{name_of(path)}-{number}-0", weights=folds[number % FOLDS]) as memory:
                if "prompts" in store:
                    shown = places_shown(memory, load_memories(memory, store["memories"]), store["prompts"])
                    outcomes += map(gate_scores, shown, [each["wanted"] for each in store["prompts"]], strict=True)
                else:
                    outcomes += [
                        history_scores(turns_found(memory, each), each["evidence"]) for each in store["questions"]
                    ]
        print(f"{name_of(path):<14}", *(f"{name} {score:.3f}" for name, score in means(outcomes).items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stores", type=Path)
    parser.add_argument("--dry-run", action="store_true")
    options = parser.parse_args()
    folders = {options.data: 1, Path(__file__).parent / "tuning": _OWN_SETS_COUNT}
    paths = {
        path: worth
        for folder, worth in folders.items()
        for kind in ("recall", "gate")
        for path in sets_in(folder, kind)
    }
    with tempfile.TemporaryDirectory() as scratch:
        stores = options.stores or Path(scratch)
        sets = [gather(path, worth, stores) for path, worth in paths.items()]
        by_words = [
            gather(path, worth, stores, embedding=False) for path, worth in paths.items() if path.parent.name == "gate"
        ]
        cross_validate(paths, sets, stores)
    weights = named(with_words_alone(fit_with_model(sets), by_words))
    print(weights)
    if not options.dry_run:
        WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
