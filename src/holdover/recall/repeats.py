"""Tells when one text says nothing that another has not. Meaning cannot: "port 8080" is very close to "port 8081"."""

import re
from collections.abc import Iterable

from holdover.text.terms import CJK, STOP_WORDS, normalise, stem

_WORD = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:['.-][^\W{CJK}]+)*[+#]*|[<>=≤≥$€£¥%]|[+-](?=\d)")
_LABEL = re.compile(r"(?<=\w )A\b")  # "plan A"
_DENIAL = re.compile(r"no|not|never|\w+n't|without|[不没别无非勿]")
# Stop words that tell two statements apart.
_TELLING = frozenset("from to into on up out he she they her his their was were will should".split())  # noqa: SIM905
_FILLERS = frozenset("的了着吗呢吧啊呀嘛请") | STOP_WORDS - _TELLING
_LEAST_SHARE = 0.75
_LONGEST_COMPARED = 600  # longer ones repeat only if they are the same


class Said:
    """The texts taken so far."""

    def __init__(self) -> None:
        self._wordings: list[list[str]] = []

    def is_new(self, text: str) -> bool:
        """If so, it now counts as said."""
        words = _wording(text)
        if any(_covers(other, words) for other in self._wordings):
            return False
        self._wordings.append(words)
        return True


def _wording(text: str) -> list[str]:
    words = _WORD.findall(_LABEL.sub("label-a", normalise(text)).casefold()) if len(text) <= _LONGEST_COMPARED else []
    said = ["not" if _DENIAL.fullmatch(word) else word for word in words]
    return [stem(word) for word in said if word == "not" or word not in _FILLERS] or [text]


def _covers(fuller: list[str], words: list[str]) -> bool:
    is_alike = _LEAST_SHARE * len(fuller) <= len(words) <= len(fuller) and fuller.count("not") == words.count("not")
    return is_alike and _in_order(words, fuller)


def _in_order(words: Iterable[str], among: Iterable[str]) -> bool:
    rest = iter(among)
    return all(word in rest for word in words)
