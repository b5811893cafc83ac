"""Finds the lasting part of each sentence. The classifier decides, and a clear turn of phrase lowers the bar."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from holdover.capture import cues
from holdover.capture.classify import Passage, classify, states_of
from holdover.capture.passages import clause_passages, sentence_passages
from holdover.models.embedder import Embedder
from holdover.models.network import Chances
from holdover.text.prose import TYPED_CHARACTERS
from holdover.text.terms import word_count

_MOST_SURE = 0.99  # 1 is for "remember"
# In a long message the model reads only the sentences whose words show most promise.
_ALWAYS_READ, _MOST_READ, _PROMISING = 8, 30, 0.05
# Every sentence is a chance to be wrong, so past this length a message's odds are divided by its length over this.
_SHORT_MESSAGE_BYTES = 600
_AFTER_A_CUT = 10  # the ends of a message too long to have been typed are likely part of the paste
# The least chance at which a clear cue counts. In a longer message it is more often part of something pasted.
_FEW_SENTENCES, _CUE_AMONG_FEW, _WEAK_CUE_AMONG_FEW, _CUE_AMONG_MANY = 3, 0.05, 0.2, 0.4
# A clause that is left out could be a condition ("on Windows, ..."), so it must be plainly something else.
_PLAINLY_PASSING, _PASSING = 0.1, 0.5
_LEAST_WORDS = 2
_FOR_NOW = 0.4  # a choice "for now" or "to try" is kept only at a lowered threshold
_MOST_FROM_THE_REST = 0.2  # how far the sentence as a whole may vouch for a weak clause


class Part(NamedTuple):
    text: str
    strength: float


class Reading(NamedTuple):
    chances: Chances  # of the sentence as a whole
    parts: list[Part]


def read_sentences(text: str, lines: Sequence[str], embedder: Embedder | None) -> dict[str, Reading]:
    """`lines` are those of the text that the person wrote."""
    groups = [[whole, *clause_passages(whole)] for whole in sentence_passages(lines)]
    read = _worth_reading(groups) if embedder else ()
    typed = sum(len(line.encode()) for line in lines)
    caution = max(1, typed / _SHORT_MESSAGE_BYTES) * (_AFTER_A_CUT if len(text) > TYPED_CHARACTERS else 1)
    readings = {}
    for place, group in enumerate(groups):
        chances = classify(group, states_of(group[0].text, embedder if place in read else None))
        odds = [(each["lasting"], (1 - each["lasting"]) * caution) for each in chances]
        parts = _parts(group, [yes / (yes + no) for yes, no in odds], len(groups) <= _FEW_SENTENCES)
        readings[group[0].text] = Reading(chances[0], list(parts))
    return readings


def _worth_reading(groups: list[list[Passage]]) -> Sequence[int]:
    if len(groups) <= _ALWAYS_READ:
        return range(len(groups))
    promise = [
        max(each[act] for each in classify(group, None) for act in ("lasting", "done", "forget")) for group in groups
    ]
    ranked = sorted(range(len(groups)), key=lambda place: -promise[place])[:_MOST_READ]
    return [place for rank, place in enumerate(ranked) if rank < _ALWAYS_READ or promise[place] >= _PROMISING]


def _parts(passages: list[Passage], chances: list[float], is_short: bool) -> Iterator[Part]:
    """The first passage is the whole sentence, and any others are its clauses."""
    sentence, whole = passages[0].text, chances[0]
    clauses = list(zip(passages, chances, strict=True))
    clauses = clauses[1:] or clauses
    best = max(chance for _, chance in clauses)

    kept = [chance == best or _belongs(passage.text, chance, best) for passage, chance in clauses]
    for place in range(len(clauses) - 1, 0, -1):
        text = clauses[place][0].text
        kept[place - 1] |= kept[place] and bool(
            cues.LEANS_BACK.match(text) or (word_count(text) < _LEAST_WORDS and not cues.clear_cue(text))
        )
    for is_kept, group in groupby(zip(kept, clauses, strict=True), lambda each: each[0]):
        run, of_run = zip(*(clause for _, clause in group), strict=True)
        text = cues.without_padding(sentence[run[0].span.start : run[-1].span.stop])
        if is_kept and text:
            chance = (max(of_run) + min(whole, max(of_run) + _MOST_FROM_THE_REST)) / 2
            yield Part(text, _strength(text, sentence, chance, is_short))


def _belongs(clause: str, chance: float, best: float) -> bool:
    is_aside = cues.is_aside(clause)
    if cues.CONDITION.match(clause) or (not is_aside and cues.clear_cue(clause)):
        return True
    return chance >= (_PASSING if is_aside else _PLAINLY_PASSING * best)


def _strength(text: str, sentence: str, chance: float, is_short: bool) -> float:
    plain = cues.plain(text)
    is_standing = cues.STANDING.search(plain) or cues.REMINDER.search(plain) or cues.TODO_LABEL.match(plain)
    is_supposed = cues.SUPPOSING.match(cues.plain(cues.without_padding(sentence)))
    if (cues.ENDS_ASKING.search(plain) and not cues.POLITE_ORDER.match(plain)) or is_supposed:
        return 0
    if cues.WANTS_AN_ANSWER.search(plain) and not cues.HABITUAL.search(plain):
        return 0
    is_vague = cues.NAMES_NOTHING.search(plain) and word_count(cues.STANDING.sub("", plain)) <= _LEAST_WORDS
    if is_vague and not (cues.POINTS_BACK.match(plain) or cues.TOOL.search(plain)):
        return 0  # "keep it that way from now on"
    cue = None if cues.NOT_LASTING.search(cues.plain(sentence)) else cues.clear_cue(text)
    if cue and cue[0] == "decision" and cues.PASSING.search(plain) and not cues.LATER.search(plain):
        return min(chance, _FOR_NOW)
    least = _CUE_AMONG_MANY if not is_short else 0 if is_standing else _CUE_AMONG_FEW
    if cue and cue[1] < cues.STRONG:
        least = _WEAK_CUE_AMONG_FEW if is_short and not cues.is_aside(text) else 1
    if cue and cues.is_asserted(text) and chance >= least:
        return min(_MOST_SURE, max(chance, cue[1]))
    return min(_MOST_SURE, chance)
