"""Text to search terms: English stems, the parts of code identifiers, and Chinese characters and pairs."""

import re
import struct
import threading
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

import Stemmer

CJK = r"\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uac00-\ud7af"
_LETTER = rf"[^\W_{CJK}]"
_TOKEN = re.compile(rf"([{CJK}]+)|({_LETTER}+(?:[-_.']+{_LETTER}+)*(?:\+\+|#)?)")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_LONGEST_WORD = 80
_MOST = 0.6

STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been being but by can could did do does doing for from had has have
    he her here him his how i if in into is it its just let me my no not of on or our out please s she should so some
    than that the their them then there these they this those to too up us very was we were what when where which who
    why will with would you your i'm i've i'd i'll we've we're we'll don't doesn't didn't can't isn't you're""".split()  # noqa: SIM905
)
_STOP_CHARACTERS = frozenset("的了着吗呢吧啊呀嘛是在我你他她它们这那个么什怎和与就都也还很把被给请帮一下有不要")

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()  # a stemmer is not safe to share between threads


def normalise(text: str) -> str:
    """Full-width letters and curly apostrophes as their plain forms."""
    return unicodedata.normalize("NFKC", text).replace("’", "'")


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> Iterator[str]:
    for run, word in _TOKEN.findall(normalise(text)):
        yield from _character_terms(run) if run else _word_terms(word[:_LONGEST_WORD])


def weight_of(words: Iterable[str]) -> float:
    """In words, of which a Chinese one is about two characters."""
    return sum(1 if word.isascii() else 0.5 for word in words)


def word_count(text: str) -> float:
    """Of the words that say something."""
    return weight_of(term for term in terms(text) if term.isascii() or len(term) == 1)


def overlaps(one: str, other: str) -> bool:
    """Whether most words of the shorter are in the longer, as when both are taken from one sentence."""
    first, second = set(terms(one)), set(terms(other))
    return len(first & second) >= _MOST * min(len(first), len(second)) > 0


def term_ids(words: Iterable[str], topics: Iterable[str] = ()) -> bytes:
    """Topics are terms too, so that tags are found the way words are."""
    ids = [zlib.crc32(term.encode()) for term in [*words, *(f"#{topic}" for topic in sorted(topics))]]
    return struct.pack(f"<{len(ids)}I", *ids)


def _character_terms(run: str) -> Iterator[str]:
    """Chinese has no spaces. Pairs stand in for words, and single characters find the one-character words."""
    for place, character in enumerate(run):
        if character not in _STOP_CHARACTERS:
            yield character
        if len(pair := run[place : place + 2]) == 2 and not _STOP_CHARACTERS.issuperset(pair):
            yield pair


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """`parseHTTPHeader` is found whole, as `parse_http_header`, and by each part."""
    word = word.removesuffix("'s")
    if word.casefold() in STOP_WORDS:
        return ()
    parts = [part.casefold() for part in _PART.findall(word)]
    if len(parts) < 2 or word[-1] in "+#" or "'" in word or (word.isalnum() and len(parts) > 6):
        return (stem(word.casefold()),)
    whole = word.casefold() if word[0].isdigit() else "".join(parts)
    return (stem(whole), *(stem(part) for part in parts if part not in STOP_WORDS))
