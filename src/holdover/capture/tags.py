"""The tag whitelist: the starter list and its aliases, as the person has changed them."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from holdover.capture import intake
from holdover.errors import InputError, NotFoundError
from holdover.memory import Memory, Tag
from holdover.text.terms import term_ids, terms
from holdover.text.vocabulary import STARTER_TAGS, named_in, spelled_as_tag, topics_in
from holdover.workspace import Workspace


class Sorted(NamedTuple):
    applied: list[str]
    waiting: list[str]


def sort(space: Workspace, names: Iterable[str], *, by_person: bool) -> Sorted:
    """An unknown tag waits for approval. Meanwhile it is on the memory only if the person put it there."""
    meanings = _meanings(space)
    applied, waiting = [], []
    for name in names:
        if meanings.get(name):
            applied.append(meanings[name])
        elif by_person or name not in meanings:  # a model may not bring back a rejected one
            applied += [name] * by_person
            waiting.append(name)
    return Sorted(list(dict.fromkeys(applied)), waiting)


def own_tags_in(space: Workspace, text: str) -> list[str]:
    return named_in(text, [name for name, meaning in space.store.tags.meanings().items() if meaning])


def approved(space: Workspace) -> list[str]:
    return sorted(set(_meanings(space).values()) - {""})


def listing(space: Workspace) -> list[Tag]:
    meanings, waiting = _meanings(space), space.store.tags.waiting()
    counts = Counter(tag for tags in space.store.memories.active_tags() for tag in tags)
    aliases: dict[str, list[str]] = {name: [] for name in approved(space)}
    for name, meaning in meanings.items():
        for alias in [name, *STARTER_TAGS.get(name, ())] if meaning else ():
            aliases[meaning] += [alias] * (alias != meaning)
    return [
        Tag(name, name in aliases, counts[name] or len(waiting.get(name, ())), aliases.get(name, []))
        for name in sorted({*aliases, *waiting, *counts})
    ]


def approve(space: Workspace, *names: str) -> None:
    with space.store.writing():
        for name in map(_checked, names):
            if not _meanings(space).get(name):
                _redirect(space, name, name)


def reject(space: Workspace, *names: str) -> None:
    with space.store.writing():
        for name in _known(space, names):
            _redirect(space, name, "")


def merge(space: Workspace, *names: str, into: str) -> None:
    with space.store.writing():
        old, target = _known(space, names), _meanings(space).get(_checked(into)) or _checked(into)
        if old == [target]:  # one of its aliases is to be its name
            target = spelled_as_tag(into)
        for name in (target, *old):
            _redirect(space, name, target)


def terms_of(memory: Memory) -> bytes:
    """What the keyword index holds for it."""
    return term_ids(terms(memory.content), topics_in(memory.content) | set(memory.tags))


def _redirect(space: Workspace, name: str, meaning: str) -> None:
    store = space.store
    proposed_for = [memory_id for memory_id, _ in store.tags.waiting().get(name, ())]
    for memory_id in dict.fromkeys([*proposed_for, *store.memories.tagged(name)]):
        memory = store.memories.get(memory_id)
        tags = list(dict.fromkeys(filter(None, (meaning if tag == name else tag for tag in [*memory.tags, name]))))
        if tags != memory.tags:
            searchable = {} if memory.reason == "reworded" else {"terms": terms_of(memory._replace(tags=tags))}
            store.memories.update(memory.id, None, tags=tags, updated_at=memory.updated_at, **searchable)
    store.tags.set_meaning(name, meaning)
    store.audit.record("change tags")


def _meanings(space: Workspace) -> dict[str, str]:
    return {name: name for name in STARTER_TAGS} | space.store.tags.meanings()


def _known(space: Workspace, names: Iterable[str]) -> list[str]:
    meanings, known = _meanings(space), {tag.name for tag in listing(space)}
    found = [meanings.get(name) or name for name in map(_checked, names)]
    if unknown := [name for name in found if name not in known]:
        raise NotFoundError(f"No tag is named {unknown[0]!r}. `holdover tags` lists them.")
    return found


def _checked(name: str) -> str:
    if not (tags := intake.tags([name])) or "," in tags[0]:
        raise InputError("A tag's name must be a word or a few, with no comma.")
    return tags[0]
