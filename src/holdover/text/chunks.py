"""Cuts a long text into pieces that the embedding model reads whole."""

import re
from collections.abc import Iterable

from holdover.text.terms import terms

# In UTF-8 bytes, of which a token is about four in English and in Chinese alike.
_WHOLE, _PIECE = 1_000, 900
# Past these, the middle of a text is found by its words alone.
_FROM_THE_START, _FROM_THE_END = 6, 2

_CODE = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.M | re.S)
_SENTENCE = re.compile(r".{1,280}?(?:[.!?]\s|[。！？\n]|\Z)|.{1,280}", re.S)


def chunks(text: str) -> list[str]:
    if len(text.encode()) <= _WHOLE:
        return [text]
    prose = _CODE.sub("", text).strip() or text  # code is found better by its words
    size = len(prose.encode())
    even = size / -(-size // _PIECE)
    pieces, filled = [""], 0
    for sentence in _SENTENCE.findall(prose):
        if filled >= even * len(pieces):
            pieces.append("")
        pieces[-1] += sentence
        filled += len(sentence.encode())
    pieces = [piece.strip() for piece in pieces if piece.strip()] or [text]
    return pieces[:_FROM_THE_START] + pieces[_FROM_THE_START:][-_FROM_THE_END:]


def closest_chunk(text: str, words: Iterable[str]) -> str:
    """The one with most of these terms."""
    wanted = set(words)
    return max(chunks(text), key=lambda chunk: len(wanted.intersection(terms(chunk))))
