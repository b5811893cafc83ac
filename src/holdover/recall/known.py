"""Leaves out what the client loads anyway, such as CLAUDE.md."""

import re
from collections.abc import Callable
from functools import lru_cache


@lru_cache(maxsize=2)  # it is the same for prompt after prompt
def known_to_client(known: str) -> Callable[[str], bool]:
    """Only a whole sentence counts: "never use npm" holds "use npm"."""
    sentences = set(_bare_sentences(known))
    return lambda content: bool(sentences) and sentences.issuperset(_bare_sentences(content))


def _bare_sentences(text: str) -> list[str]:
    parts = re.split(r"[\n。]|\.\s|: | — ", text.casefold())
    return [words for part in parts if (words := " ".join(re.findall(r"\w+", part)))]
