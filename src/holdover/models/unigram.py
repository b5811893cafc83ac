"""The reranker's tokenizer. The library's own would hold 290 MB for its 250,000 pieces, where a dict holds 35."""

import json
import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

_UNKNOWN = " "  # stands for unknown characters: real spaces have become ▁ by then
_WORD = re.compile("▁[^▁]*")


class Unigram:
    """The library normalises a text and spells it out. The likeliest split of each word is found here."""

    def __init__(self, folder: Path) -> None:
        self._speller = Tokenizer.from_file(folder / "letters.json").compile()
        pieces, scores = json.loads((folder / "pieces.json").read_bytes())
        self._ids: dict[str, int] = {piece: number for number, piece in enumerate(pieces)}
        self._scores = array("d", scores)
        self._longest: int = max(map(len, pieces))

    def token_ids(self, text: str) -> list[int]:
        letters = self._speller.decode_tokens(self._speller.encode(text.encode(errors="replace").decode()))
        return [each for word in _WORD.findall("".join(letters)) for each in self._split(word)]

    def _split(self, word: str) -> list[int]:
        best = [(0.0, 0, 0)]  # for each prefix: its score, and the start and the id of its last piece
        for stop in range(1, len(word) + 1):
            found = (-math.inf, 0, 0)
            for start in range(max(0, stop - self._longest), stop):
                piece = self._ids.get(word[start:stop])
                if piece is not None and (score := best[start][0] + self._scores[piece]) > found[0]:
                    found = (score, start, piece)
            best.append(found)
        ids, place = [], len(word)
        while place:
            _, place, piece = best[place]
            ids.append(piece)
        return ids[::-1]


def tokenizer_files(published: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The name and the JSON of each file that `Unigram` reads."""
    model = published["model"]
    pieces, scores = map(list, zip(*model["vocab"], strict=True))
    for marker in published["added_tokens"]:  # in a text, `</s>` is only text
        pieces[marker["id"]] = ""
    pieces[model["unk_id"]] = _UNKNOWN
    yield "pieces.json", [pieces, scores]
    letters = [[piece, -1.0] for piece in pieces if len(piece) == 1]
    speller = model | {"vocab": letters, "unk_id": letters.index([_UNKNOWN, -1.0])}
    yield "letters.json", published | {"model": speller, "added_tokens": [], "post_processor": None}
