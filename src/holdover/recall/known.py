"""Leaves out what the client loads anyway, such as CLAUDE.md."""

import re
import zlib
from collections.abc import Callable
from functools import lru_cache

_DISGUISED = "holdover-checksums: "


@lru_cache(maxsize=2)  # it is the same for prompt after prompt
def known_to_client(known: str) -> Callable[[str], bool]:
    """Only a whole sentence counts: "never use npm" holds "use npm"."""
    is_disguised = known.startswith(_DISGUISED)
    sentences = set(known.split() if is_disguised else _bare_sentences(known))
    read = _checksums if is_disguised else _bare_sentences
    return lambda content: bool(sentences) and sentences.issuperset(read(content))


@lru_cache(maxsize=2)
def disguised(known: str) -> str:
    """What a server needs to do the same, without being shown the text."""
    return _DISGUISED + " ".join(sorted(set(_checksums(known)))) if known else ""


def _checksums(text: str) -> list[str]:
    return [f"{zlib.crc32(sentence.encode(errors='replace')):x}" for sentence in _bare_sentences(text)]


def _bare_sentences(text: str) -> list[str]:
    parts = re.split(r"[\n。]|\.\s|: | — ", text.casefold())
    return [words for part in parts if (words := " ".join(re.findall(r"\w+", part)))]
