"""Describes how two statements differ, as the signs and numbers that the pair network reads."""

import re
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from holdover.capture import cues
from holdover.capture.claims import read
from holdover.capture.classify import shape, tokens
from holdover.text.prose import sentences
from holdover.text.terms import STOP_WORDS, stem, terms
from holdover.text.vocabulary import CHOICE_OF, SPELLINGS

# What follows one of these, up to the end of its clause, is given up or ruled out.
_GIVEN_UP = cues.phrases(
    r"\b(?:used to|no longer|not|never|no|\w+n't|stopped|quit|dropped|ditched|sold|left|gave up|off|from|instead of"
    r"|over"
    r"|dislike|hate|replaced?|retired|removed)\b([^,;.]{1,60})|([^,;.]{1,40})\b(?:(?:is|are) (?:gone|out|over)"
    r"|any ?more)\b",
    r"(?:以前|之前|原来|不再?|别|没|从|放弃|弃用|戒了?|卖了|去掉|取消)([^，；。]{1,15})|([^，；。]{1,12})"
    r"(?:不..?了|[戒卖删停撤]掉?了|下线|取消)",
)
_MOST_EDITS = 3


class Words(NamedTuple):
    stems: list[str]
    shapes: list[str]
    terms: frozenset[str]
    given_up: frozenset[str]
    sets: list[Set[object]]  # each is compared with the other statement's
    traits: list[float]


class Differences(NamedTuple):
    signs: list[str]
    numbers: list[float]


@lru_cache(maxsize=2_000)
def words_of(statement: str) -> Words:
    text = " ".join(cues.OPENER.sub("", sentence, count=1) for sentence in sentences(statement)) or statement
    words, reading = [word for word in tokens(text) if re.match(r"\w", word)], read(text)
    stems = [SPELLINGS.get(word.casefold()) or stem(word.casefold()) for word in words]
    shapes = [
        "NAME" if place and word[1:].islower() and word[0].isupper() and "'" not in word else shape(word)
        for place, word in enumerate(words)
    ]
    own = frozenset(terms(text))
    given_up = frozenset(terms(" ".join(part for found in _GIVEN_UP.findall(cues.plain(text)) for part in found)))
    sets: list[Set[object]] = [
        own,
        set(stems),
        set(pairwise(stems)),
        given_up,
        {name for name in reading.names if name[0].isalpha() and name not in STOP_WORDS and name != "i"},
        {word for word in stems if word[0].isdigit()},
        {CHOICE_OF[word].name for word in stems if word in CHOICE_OF},
        {word for claim in reading.claims for word in claim.subject},
        {word for claim in reading.claims for word in claim.value},
    ]
    is_denied = any(not claim.holds for claim in reading.claims)
    traits = [is_denied, reading.announces_change, reading.adds, not text.isascii(), len(stems).bit_length() / 2]
    return Words(stems, shapes, own, given_up, sets, traits)


def between(older: str, newer: str) -> Differences:
    old, new = words_of(older), words_of(newer)
    matcher = SequenceMatcher(None, old.stems, new.stems, autojunk=False)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    compared = [
        *zip(old.sets, new.sets, strict=True),
        (old.terms - old.given_up, new.given_up),
        (old.given_up, new.terms - new.given_up),
    ]
    size = max(len(old.stems), 1)
    layout = [
        edits[0][1] / size if edits else 1,  # a subject comes first and a value last
        1 - edits[-1][2] / size if edits else 1,
        min(edits[0][1], 3) / 3 if edits else 1,
        min(len(edits), 4) / 4,
        min(max(block.size for block in matcher.get_matching_blocks()), 6) / 3,
        matcher.ratio(),
    ]
    numbers = [*(number for pair in compared for number in _shares(*pair)), *old.traits, *new.traits, *layout]
    return Differences([*_word_signs(old, new), *_edit_signs(old, new, edits)], numbers)


def _shares(old: Set[object], new: Set[object]) -> list[float]:
    counts = len(old & new), len(old - new), len(new - old)
    return [counts[0] / max(len(old), 1), counts[0] / max(len(new), 1), *(min(count, 4) / 4 for count in counts)]


def _word_signs(old: Words, new: Words) -> Iterator[str]:
    for side, words, other in (("lost", old, new), ("gained", new, old)):
        there, marks = set(other.stems), ["^"]
        for word, kind in zip(words.stems, words.shapes, strict=True):
            yield f"{'kept' if word in there else side} {kind}"
            marks.append("=" if word in there and word not in STOP_WORDS else kind)
        yield from (f"{side} {first} {second}" for first, second in pairwise([*marks, "$"]))


def _edit_signs(old: Words, new: Words, edits: Sequence[tuple[str, int, int, int, int]]) -> Iterator[str]:
    for kind, start, end, new_start, new_end in edits if len(edits) <= _MOST_EDITS else ():
        place = "start" if start < 2 else "end" if end == len(old.stems) else "middle"
        yield f"{kind} at {place} of {len(edits)}"
        yield f"{kind} after {old.shapes[start - 1] if start else '^'}"
        yield f"{kind} before {old.shapes[end] if end < len(old.shapes) else '$'}"
        swaps = product(old.shapes[start:end][:2], new.shapes[new_start:new_end][:2])
        yield from (f"swap {' '.join(sorted(swap))}" for swap in swaps)
