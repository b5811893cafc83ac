"""Cuts what the person said into the passages that the classifier reads: each sentence, and its clauses."""

import re
from collections.abc import Sequence
from itertools import pairwise

from holdover.capture import cues
from holdover.capture.classify import Passage, shape, tokens
from holdover.text.prose import is_list_item, sentences
from holdover.text.terms import CJK

LONGEST_SENTENCE = 400
_MOST_CLAUSES = 24
_BREAK = re.compile(
    rf"[,;] | [—–-]+ |—|[，；]|(?<=[{CJK}])(?:,|\ (?=[{CJK}]))"
    r"| (?=(?:and|so|btw|also) (?:(?:can|could) you|always|never|from now|remember|please|btw)\b)",
    re.I,
)
_ENCLOSED = re.compile(r"\([^()]{1,200}\)|（[^（）]{1,200}）|`[^`]{1,200}`|\"[^\"]{1,200}\"|“[^”]{1,200}”")
_MANNERS = {
    "speaks": cues.phrases(r"\b(?:i|we|my|our|me|please)\b", "我|咱|帮"),
    "asks": cues.QUESTION,
    "orders": cues.TASK,
    "points": cues.AT_HAND,
    "has code": re.compile(r"[=_/\\<>|{}^#]|\d:\d"),
    "is unfinished": re.compile(r"\w$"),
}


def sentence_passages(lines: Sequence[str]) -> list[Passage]:
    """A requirement deep in a long request reads like a convention. Only its setting tells them apart."""
    placed = [(sentence, is_list_item(line)) for line in lines for sentence in sentences(line)]
    texts = ["", *(sentence for sentence, _ in placed), ""]
    message = _message_signs(texts[1:-1])
    return [
        Passage(
            sentence,
            range(len(sentence)),
            (
                *message,
                *["listed"] * is_listed,
                *_edges("before", texts[place]),
                *_edges("after", texts[place + 2]),
            ),
        )
        for place, (sentence, is_listed) in enumerate(placed)
        if len(sentence) <= LONGEST_SENTENCE
    ]


def _clause_spans(sentence: str) -> list[range]:
    masked = _ENCLOSED.sub(lambda found: "_" * len(found[0]), sentence)
    edges = [(0, 0), *(found.span() for found in _BREAK.finditer(masked)), (len(sentence), 0)]
    spans = [range(start, end) for (_, start), (end, _) in pairwise(edges) if sentence[start:end].strip()]
    return spans if 1 < len(spans) <= _MOST_CLAUSES else []


def clause_passages(whole: Passage) -> list[Passage]:
    """None for a sentence of one clause."""
    spans = _clause_spans(whole.text)
    around = [sign for sign in whole.setting if sign.startswith("message")]
    around += [f"clauses {len(spans).bit_length()}", *_edges("within", whole.text)]
    texts = ["", *(whole.text[span.start : span.stop] for span in spans), ""]
    return [
        Passage(whole.text, span, ("clause", *around, *_edges("left", left), *_edges("right", right)))
        for span, left, right in zip(spans, texts, texts[2:], strict=False)
    ]


def _message_signs(texts: Sequence[str]) -> list[str]:
    """Its length, and whether it reads as talk or as something pasted."""
    signs = [f"message of {len(texts).bit_length()}"]
    for name, pattern in _MANNERS.items() if len(texts) > 1 else ():
        count = sum(bool(pattern.search(text[:LONGEST_SENTENCE])) for text in texts)
        signs.append(f"message {name} {'never' if not count else 'mostly' if 2 * count > len(texts) else 'at times'}")
    return signs


def _edges(side: str, text: str) -> list[str]:
    """How a neighbour starts and ends."""
    if not (shapes := [shape(word) for word in tokens(text[:60])[:2] + tokens(text[-60:])[-1:]]):
        return [f"nothing {side}"]
    return [f"{side} {shapes[0]}", f"{side} {' '.join(shapes[:2])}", f"{side} ends {shapes[-1]}"]
