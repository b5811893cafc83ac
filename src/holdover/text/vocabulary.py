"""What Holdover knows of the world: tags and their aliases, and which tools are alternatives to one another."""

import itertools
import re
import tomllib
from collections.abc import Collection
from importlib import resources
from typing import NamedTuple

from holdover.text.terms import CJK, normalise, terms


class Choice(NamedTuple):
    """Something that a project picks one of, such as a package manager."""

    name: str
    tag: str
    options: list[str]  # each with its other spellings, after "|"
    called: list[str]
    arises: list[str]  # words of a prompt to which the choice matters
    rivalry: str = "usual"  # "strict": a project has one; "loose": it often has several


_DATA = tomllib.loads(resources.files("holdover.text").joinpath("vocabulary.toml").read_text(encoding="utf-8"))
STARTER_TAGS: dict[str, list[str]] = _DATA["tags"]
_TAGS: dict[str, str] = {alias: tag for tag, aliases in STARTER_TAGS.items() for alias in [tag, *aliases]}
_CHOICES = [Choice(name, **fields) for name, fields in _DATA["choices"].items()]

SPELLINGS = {
    each: option.split("|")[0] for choice in _CHOICES for option in choice.options for each in option.split("|")
}
CHOICE_OF = {option.split("|")[0]: choice for choice in _CHOICES for option in choice.options}
STRICT_CHOICES = {choice.name for choice in _CHOICES if choice.rivalry == "strict"}

# Phrase to the tags and choices that it brings up, in a statement and in a query.
_STATED: dict[str, set[str]] = {alias: {tag} for alias, tag in _TAGS.items()}
_ARISING: dict[str, set[str]] = {}
for _choice in _CHOICES:
    for _phrase in _choice.called + [each for each, option in SPELLINGS.items() if CHOICE_OF[option] is _choice]:
        _STATED.setdefault(_phrase, set()).update([_choice.tag, _choice.name])
    for _phrase in _choice.arises:
        _ARISING.setdefault(_phrase, set()).add(_choice.name)

_WORD = re.compile(rf"[a-z0-9+#]+(?:[.-][a-z0-9]+)*|[{CJK}]+")
_LONGEST_CHINESE_PHRASE = 5


def spelled_as_tag(name: str) -> str:
    return "-".join(normalise(name).casefold().strip().lstrip("#").split())


def canonical_tag(name: str) -> str:
    tag = spelled_as_tag(name)
    return _TAGS.get(tag.replace("-", " "), tag)


def tags_in(text: str) -> list[str]:
    return sorted(topic for topic in topics_in(text) if topic in STARTER_TAGS)


def named_in(text: str, tags: Collection[str]) -> list[str]:
    """Those of a person's own tags and aliases that the text names."""
    said = set(terms(text)) if tags else set()
    return [name for name in tags if set() < set(terms(name.replace("-", " "))) <= said]


def topics_in(text: str, *, as_query: bool = False) -> set[str]:
    """The tags and choices that a text is about."""
    phrases = _phrases(text)
    tables = (_STATED, _ARISING) if as_query else (_STATED,)
    return {topic for table in tables for phrase in phrases & table.keys() for topic in table[phrase]}


def _phrases(text: str) -> set[str]:
    words = _WORD.findall(normalise(text).casefold())
    phrases = {f"{first} {second}" for first, second in itertools.pairwise(words)}
    for word in words:
        if word.isascii():
            phrases.add(word)
        else:
            sizes = range(2, _LONGEST_CHINESE_PHRASE + 1)
            phrases.update(word[start : start + size] for start in range(len(word)) for size in sizes)
    return phrases | {phrase.removesuffix("s") for phrase in phrases}
