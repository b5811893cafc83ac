"""Asks the statement network about passages: whether each lasts, and what kind of thing it is."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.capture import cues
from holdover.models.embedder import STATE_LAYERS, Embedder, States
from holdover.models.network import VECTOR_SIZE, Chances, network
from holdover.text.terms import CJK, normalise
from holdover.text.vocabulary import SPELLINGS

_TOKEN = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:[-_./':][^\W{CJK}]+)*|[^\w\s]")
_PATTERNS = {
    name: getattr(cues, name)
    for name in (
        "LATER",
        "STANDING",
        "HABITUAL",
        "DUTY",
        "QUESTION",
        "DOUBT",
        "PASSING",
        "AT_HAND",
        "TASK",
        "NOT_LASTING",
    )
}


class Passage(NamedTuple):
    sentence: str
    span: range  # all of it, or a clause
    setting: tuple[str, ...]  # signs of what is around it

    @property
    def text(self) -> str:
        return self.sentence[self.span.start : self.span.stop]


def alone(text: str, *setting: str) -> Passage:
    return Passage(text, range(len(text)), setting or ("message of 1", "nothing before", "nothing after"))


def states_of(text: str, embedder: Embedder | None) -> States | None:
    return embedder.look_inside(text)[1] if embedder else None


def classify(passages: Sequence[Passage], states: States | None) -> list[Chances]:
    """The passages are of one sentence. Without its `states`, only the words count."""
    return network("statements").chances([signs_of(each) for each in passages], numbers_of(passages, states))


def numbers_of(passages: Sequence[Passage], states: States | None) -> NDArray[np.float32]:
    numbers = np.zeros((len(passages), len(STATE_LAYERS) * VECTOR_SIZE + 1), np.float32)
    if states:
        numbers[:, :-1], numbers[:, -1] = [states.mean(each.span) for each in passages], 1
    return numbers


def signs_of(passage: Passage) -> list[str]:
    plain, words = cues.plain(passage.text), tokens(passage.text)
    shapes = ["^", *map(shape, words), "$"]
    return [
        *passage.setting,
        *(word.casefold() for word in words),
        *shapes,
        *map(" ".join, pairwise(shapes)),
        *_triples(shapes),
        f"length {len(words).bit_length()}",
        *(name for name, pattern in _PATTERNS.items() if pattern.search(plain)),
        *(f"cue {number}" for number, cue in enumerate(cues.CUES) if cue.pattern.search(plain)),
    ]


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(normalise(text))


def shape(word: str) -> str:
    """Names as their kind, so that what is learnt of one holds for others."""
    if (folded := word.casefold()) in SPELLINGS:
        return "TOOL"
    if word[0].isdigit():
        return "NUMBER"
    is_code = (
        len(word) > 1
        and folded not in ("todo", "ok", "fyi", "btw")
        and not re.fullmatch(r"[A-Za-z][a-z]*(?:['-][a-z]+)*", word)
    )
    return "CODE" if is_code else folded


def _triples(shapes: list[str]) -> Iterator[str]:
    """In Chinese, where three characters are a word or two, and at either end of anything."""
    for place in range(len(shapes) - 2):
        if not shapes[place + 1].isascii() or place in (0, 1, len(shapes) - 3):
            yield " ".join(shapes[place : place + 3])
