"""The local judge: rules settle what is plain, and a small network catches what is worded differently.

The network never merges, and supersedes only where the words also show a change. Otherwise it raises a question.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from holdover.capture.claims import read
from holdover.capture.cues import phrases
from holdover.capture.differences import between, words_of
from holdover.capture.judge import Verdict, judge
from holdover.models.network import Chances, directions, network

_LONGEST = 700  # a longer text is a document, for the rules alone
_LEAST_COSINE = 0.2
_WORTH_ASKING, _WORTH_ASKING_BY_WORDS_ALONE, _SURE = 0.38, 0.7, 0.92
_RELATIVE = phrases(
    r"\b(?:son|daughter|wife|husband|sister|brother|cat|dog)\b", "儿子|女儿|老[婆公]|[姐妹哥弟爸妈猫狗]"
)
_ALLERGEN = phrases(r"(?<=allergic to )[\w -]{1,30}", "(?<=对)[^，。不]{1,10}(?=过敏)")


class Statement(NamedTuple):
    text: str
    vector: bytes | None


class Weighed(NamedTuple):
    verdict: Verdict
    likelihood: float  # that the two are about one thing


Pair = tuple[Statement, Statement]  # the older first


def verdicts(pairs: Sequence[Pair]) -> list[Weighed]:
    ruled = [judge(older.text, newer.text) for older, newer in pairs]
    weighed = [Weighed(verdict, float(verdict is not Verdict.DIFFERENT)) for verdict in ruled]
    if places := [place for place, pair in enumerate(pairs) if _is_open(ruled[place], pair)]:
        signs, numbers = inputs_of([pairs[place] for place in places], [ruled[place] for place in places])
        for place, chances in zip(places, network("pairs").chances(signs, numbers), strict=True):
            weighed[place] = _decide(ruled[place], chances, pairs[place])
    return weighed


def could_be_related(one: Statement, other: Statement) -> bool:
    if max(len(one.text), len(other.text)) > _LONGEST:
        return False
    first, second = directions([one.vector, other.vector])
    return bool(first @ second >= _LEAST_COSINE or words_of(one.text).terms & words_of(other.text).terms)


def _is_open(ruled: Verdict, pair: Pair) -> bool:
    if ruled in (Verdict.SAME, Verdict.CONFLICT) or not could_be_related(*pair):
        return False
    texts = pair[0].text, pair[1].text
    return ruled is not Verdict.DIFFERENT or not (_are_items_of_a_series(*texts) or _plainly_both_hold(*texts))


def _plainly_both_hold(older: str, newer: str) -> bool:
    """Two allergies, or something of a son and something of a daughter."""
    old, new = ({found.lower() for found in _RELATIVE.findall(text)} for text in (older, newer))
    frames = [_ALLERGEN.sub("", text.casefold().rstrip(".。")) for text in (older, newer)]
    return bool(old and new and not old & new) or (frames[0] == frames[1] and bool(_ALLERGEN.search(newer)))


def _are_items_of_a_series(older: str, newer: str) -> bool:
    """Ticket 412 and ticket 421. A thousand of them must not make a thousand questions.

    The first difference is then a number that has more said about it, and so is a name and not a value.
    """
    old, new = words_of(older).stems, words_of(newer).stems
    place = next((place for place, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), 0)
    is_numbered = all(any(map(str.isdigit, "".join(words[place : place + 1]))) for words in (old, new))
    is_setting = is_numbered and (old[place] in read(older).settings or new[place] in read(newer).settings)
    return (
        is_numbered
        and not is_setting
        and (
            place <= 2 < len(old) - place or (len(old) == len(new) and sum(map(str.__ne__, old, new, strict=True)) > 1)
        )
    )


def _decide(ruled: Verdict, chances: Chances, pair: Pair) -> Weighed:
    same, conflict = chances["same"], chances["conflict"]
    has_model = bool(pair[0].vector and pair[1].vector)
    if conflict >= _SURE and has_model and _shows_a_change(pair[0].text, pair[1].text):
        return Weighed(Verdict.CONFLICT, conflict)
    if ruled is Verdict.DIFFERENT and same + conflict < (_WORTH_ASKING if has_model else _WORTH_ASKING_BY_WORDS_ALONE):
        return Weighed(ruled, 0)
    if (
        ruled is Verdict.DIFFERENT
        and conflict > same
        and read(pair[1].text).adds
        and not read(pair[1].text).announces_change
    ):
        return Weighed(ruled, 0)
    # A stale memory costs more than a repeated one, so a close call is put as a conflict.
    return Weighed(Verdict.DOUBT if 2 * conflict > same else Verdict.ALIKE, same + conflict)


def _shows_a_change(older: str, newer: str) -> bool:
    """And the older says one thing only, so that nothing else goes with it."""
    old, new = read(older), read(newer)
    claims = [claim for claim in old.claims if not claim.is_reason]
    if new.adds or len(claims) != 1 or claims[0].is_compound or not new.claims:
        return False
    was, now = claims[0], new.claims[0]
    is_another_value = was.verb == now.verb == "is" and was.subject == now.subject
    is_another_number = bool(old.settings - new.settings and new.settings - old.settings)
    return new.announces_change or was.holds != now.holds or is_another_value or is_another_number


def inputs_of(pairs: Sequence[Pair], ruled: Sequence[Verdict]) -> tuple[list[list[str]], NDArray[np.float32]]:
    older, newer = (directions([pair[side].vector for pair in pairs]) for side in (0, 1))
    both = np.array([[bool(old.vector and new.vector)] for old, new in pairs], np.float32)
    cosines = (older * newer).sum(axis=1, keepdims=True)
    differences = [between(old.text, new.text) for old, new in pairs]
    by_rule = [[verdict is each for each in (Verdict.SAME, Verdict.CONFLICT, Verdict.DOUBT)] for verdict in ruled]
    measures = [each.numbers for each in differences]
    # The small factors keep the vectors, which are easy to memorise, from outweighing the rest.
    parts: list[ArrayLike] = [
        measures,
        by_rule,
        both,
        6 * (cosines - both / 2),
        4 * cosines**4,
        both * (newer - older) / 2,
        5 * older * newer,
    ]
    return [each.signs for each in differences], np.hstack(parts, dtype=np.float32)
