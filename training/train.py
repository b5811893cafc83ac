"""Trains the two networks, and writes their weights into the package.

python training/train.py DATA_FOLDER [--without USER ...]

DATA_FOLDER holds Memora, as docs/benchmarks.md describes. `--without` leaves out some of its users, to be tested on.
"""

import argparse
import random
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from fitting import Examples, Model, Recipe, fit

from examples import ACTS, Row, memora_sessions, passages_of, written_pairs, written_rows
from holdover.capture.classify import Passage, numbers_of, signs_of, states_of
from holdover.capture.judge import judge
from holdover.capture.weigh import Statement, could_be_related, inputs_of
from holdover.models import loader
from holdover.models.network import directions

WEIGHTS = Path(__file__).parent.parent / "src" / "holdover" / "models"
STATEMENTS = Recipe(
    epochs=6,
    rate=0.003,
    sign_rate=0.0015,
    decay=0.4,
    least_seen=30,
    sign_dropout=0.55,
    number_dropout=0.5,
    dropout=0.4,
    standard_spread=0.3,
)
PAIRS = Recipe(
    epochs=20,
    rate=0.004,
    sign_rate=0.0005,
    decay=0.3,
    least_seen=40,
    sign_dropout=0.5,
    number_dropout=0.05,
    dropout=0.2,
    standard_spread=None,
)
_LEANS_ON_ANOTHER = re.compile(r"\b(?:he|she|it|they|his|her|its|their|that|those)\b", re.I)
# Two statements from different lines are taken to be unrelated, unless they are more alike than this.
_UNRELATED_BELOW = 0.5
_MEMORA_REPEATS = 4  # its few statements would be lost among its small talk

vectors: dict[str, bytes] = {}


def embed(texts: Iterable[str]) -> None:
    if missing := sorted(set(texts) - vectors.keys()):
        vectors.update(zip(missing, loader.load(download=True).embed(missing), strict=True))


@cache
def _numbers(passages: tuple[Passage, ...]) -> np.ndarray:
    return numbers_of(passages, states_of(passages[0].sentence, loader.load(download=True)))


def statement_examples(rows: list[Row]) -> Examples:
    passages = [row.passage for row in rows]
    numbers = np.vstack([_numbers(tuple(group)) for _, group in groupby(passages, lambda each: each.sentence)])
    return Examples([signs_of(passage) for passage in passages], numbers, 0 * numbers, [row.labels for row in rows])


def memora_rows(sessions: list[dict], first_model: Model) -> Iterator[Row]:
    """Memora labels turns. Which sentence of a turn holds the memory is left to a network trained without it."""
    for session in sessions:
        turns = [turn for turn in session["turns"] if turn["role"] == "user"]
        if session["kind"] == "none":
            for passage in (passage for turn in turns for passage in passages_of(turn["text"])):
                yield Row(passage, dict.fromkeys(ACTS, False), session["id"])
        elif (session["kind"], session["operation"]) != ("todo", "delete"):
            kept = [
                Row(each, {}, session["id"]) for turn in turns if turn["keep"] for each in passages_of(turn["text"])
            ]
            yield from _labelled(kept, session["kind"], first_model)


def _labelled(rows: list[Row], type: str, first_model: Model) -> Iterator[Row]:
    if not rows:
        return
    chances = first_model.chances(*statement_examples(rows)[:2], "lasting")
    # The statement comes first, and what follows enlarges on it.
    best = rows[int(np.argmax(chances >= min(0.5, chances.max())))].passage.sentence
    clauses = [
        chance for row, chance in zip(rows, chances, strict=True) if row.passage.text != row.passage.sentence == best
    ]
    lasting = {act: act == "lasting" for act in ACTS} | {
        each: each == type for each in ("decision", "preference", "fact", "todo")
    }
    for row, chance in zip(rows, chances, strict=True):
        if row.passage.text == best or (row.passage.sentence == best and chance == max(clauses)):
            yield from [row._replace(labels=lasting | {"global": True})] * _MEMORA_REPEATS
        elif row.passage.sentence != best and _LEANS_ON_ANOTHER.search(row.passage.sentence):
            yield row._replace(labels={"lasting": False})


def train_statements(rows: list[Row], sessions: list[dict], recipe: Recipe = STATEMENTS) -> Model:
    first_model = fit(statement_examples(rows), recipe._replace(epochs=3), ACTS)
    return fit(statement_examples([*rows, *memora_rows(sessions, first_model)]), recipe, ACTS)


def pair_examples(labelled: list[tuple[str, str, str]]) -> Examples:
    embed(text for _, *texts in labelled for text in texts)
    ruled = [judge(older, newer) for _, older, newer in labelled]
    (signs, numbers), (_, bare) = (
        inputs_of(
            [(Statement(older, known.get(older)), Statement(newer, known.get(newer))) for _, older, newer in labelled],
            ruled,
        )
        for known in (vectors, {})
    )
    return Examples(
        signs, numbers, bare, [{each: each == label for each in ("same", "conflict")} for label, *_ in labelled]
    )


def with_more(labelled: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """Adds what follows from the labels, and the unrelated neighbours that a store is mostly made of."""
    embed(text for _, *texts in labelled for text in texts)
    chance, related = random.Random(0), {frozenset(texts) for _, *texts in labelled}
    more = [(label, newer, older) for label, older, newer in labelled if label == "same"]
    rewordings = {older: newer for label, older, newer in labelled if label == "same"}
    more += [
        (label, rewordings[older], newer) for label, older, newer in labelled if label != "same" and older in rewordings
    ]
    matrix = directions([vectors[older] for _, older, _ in labelled])
    for _, _, newer in labelled:
        cosines = matrix @ directions([vectors[newer]])[0]
        nearest = np.argsort(-np.where(cosines < _UNRELATED_BELOW, cosines, -1))
        older = labelled[chance.choice(nearest[:40])][1]
        if frozenset((older, newer)) not in related and could_be_related(
            *(Statement(text, vectors[text]) for text in (older, newer))
        ):
            more.append(("different", older, newer))
    return labelled + more


def train_pairs(labelled: list[tuple[str, str, str]], recipe: Recipe = PAIRS) -> Model:
    return fit(pair_examples(with_more(labelled)), recipe, ("same", "conflict"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="*", default=[], metavar="USER")
    options = parser.parse_args()
    sessions = [session for session in memora_sessions(options.data) if session["user"] not in options.without]
    train_statements(list(written_rows()), sessions).save(WEIGHTS / "statements.npz")
    train_pairs(written_pairs()).save(WEIGHTS / "pairs.npz")


if __name__ == "__main__":
    main()
