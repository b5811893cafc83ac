"""Cuts a long text into pieces that the embedding model reads whole."""

import re
from itertools import islice

from holdover.text.terms import terms

# In UTF-8 bytes, of which a token is about four in English and in Chinese alike.
_WHOLE, _PIECE = 1_000, 900
# Past these, the middle of a text is found by its words alone.
_FROM_THE_START, _FROM_THE_END = 6, 2

_MOST_SENTENCES = 30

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


def excerpt(text: str, query: str, characters: int) -> str:
    """From the sentence at which the most of the query's words fit into that many characters."""
    if len(text) <= characters:
        return text
    wanted, sentences = set(terms(query)), list(_SENTENCE.finditer(text))
    matches = [
        (found.start(), found.end(), held) for found in sentences if (held := wanted.intersection(terms(found[0])))
    ]

    def words_from(place: int) -> int:
        start, fitting = matches[place][0], islice(matches, place, place + _MOST_SENTENCES)
        return len(set[str]().union(*(held for _, end, held in fitting if end - start <= characters)))

    best = max(range(len(matches)), key=words_from, default=None)
    opening = {word for _, end, held in matches if end <= characters for word in held}
    return text if best is None or len(opening) >= words_from(best) else f"… {text[matches[best][0] :]}"
