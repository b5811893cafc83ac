"""Destroys a memory or a project in one store, and the other places where its words are held.

Erasing gives an `Erasure`, which does the same to an earlier copy of the store.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from holdover.capture import files
from holdover.capture.intake import turn_key
from holdover.capture.lifecycle import close_reviews
from holdover.capture.tags import terms_of
from holdover.errors import InputError, NotFoundError
from holdover.memory import Memory
from holdover.store.erasing import Erasing
from holdover.store.files import Files
from holdover.store.searchable import Encoded
from holdover.store.teams import Copies
from holdover.text.prose import sentences
from holdover.workspace import Workspace

_SHORTEST_QUOTE_BYTES = 8  # anything shorter turns up in unrelated turns by chance
_ERASED = "[erased]"


class Erasure(NamedTuple):
    id: str
    memory_ids: Sequence[str] = ()
    statements: Sequence[Sequence[str]] = ()  # the project and the words of each
    spared: Sequence[str] = ()  # active memories with the same words, which were not asked for
    turn_keys: Sequence[str] = ()  # erased whole
    quoting_keys: Sequence[str] = ()  # which lost only its words
    sessions: Sequence[str] = ()
    project: str | None = None
    member: str | None = None  # of a team, with all that they shared

    @classmethod
    def new(cls) -> Erasure:
        return cls(os.urandom(8).hex())


def erase_memory(space: Workspace, memory_id: str) -> Erasure:
    """Its earlier wordings and retired copies go with it. Statements that it replaced are memories of their own."""
    memory = space.store.memories.get(memory_id)
    if memory.origin == "summary":
        sources = ", ".join(source.short_id for source in space.store.memories.by_ids(memory.summarises))
        raise InputError(f"{memory.short_id} is a summary, and would be made again. Erase its sources: {sources}.")
    erasure = _destroy(space, [memory], Erasure.new())
    space.store.audit.record("erase", [memory.id])
    saying = space.store.table(Erasing).saying
    return erasure._replace(spared=[twin for statement in erasure.statements for twin in saying(*statement)])


def erase_project(space: Workspace, project: str) -> Erasure:
    """What is global stays, even if it was said there."""
    erasing = space.store.table(Erasing)
    if not erasing.has_project(project):
        raise NotFoundError(f"No project is named {project!r}. `holdover projects` lists them.")
    erasure = Erasure.new()._replace(
        memory_ids=erasing.ids_in("memories", project),
        turn_keys=[key for key, _, _ in space.store.turns.identities(project)],
        sessions=erasing.ids_in("sessions", project),
        project=project,
    )
    _destroy_project(space, [project], erasure)
    space.store.audit.record("erase project")
    return erasure


def erase_again(space: Workspace, erasure: Erasure) -> None:
    """The copy may be from before a rewording or a renaming, or from before any of it was said."""
    erasing = space.store.table(Erasing)
    if erasing.is_noted(erasure.id):
        return
    if erasure.project:
        _destroy_project(space, _names_then(space, erasure), erasure)
        return
    ids = [
        twin for statement in erasure.statements for twin in erasing.saying(*statement) if twin not in erasure.spared
    ]
    if erasure.member:
        erasing.drop_member(erasure.member)
        ids += space.store.table(Copies).ids(erasure.member)
    _destroy(space, _present(space, [*erasure.memory_ids, *ids]), erasure)


def eraser(statements: Iterable[Sequence[str]]) -> Callable[[str], str]:
    """Takes their words out of a text, in any letter case and however the lines are broken."""
    quotes = sorted({content.rstrip(".。") for _, content in statements}, key=len, reverse=True)
    long_enough = [quote for quote in quotes if len(quote.encode()) >= _SHORTEST_QUOTE_BYTES]
    pattern = re.compile("|".join(r"\s+".join(map(re.escape, quote.split())) for quote in long_enough), re.IGNORECASE)
    clues = [max(quote.split(), key=len).casefold() for quote in long_enough]  # far quicker to look for

    def without_them(text: str) -> str:
        return pattern.sub(_ERASED, text) if any(map(text.casefold().__contains__, clues)) else text

    return without_them


def _destroy(space: Workspace, memories: list[Memory], erasure: Erasure) -> Erasure:
    store = space.store
    own = [memory for memory in memories if not memory.author]  # in a team's store, the same words are someone else's
    doomed = _with_wordings(space, memories + [old for each in own for old in store.memories.retired_copies(each)])
    erasure = erasure._replace(
        memory_ids=[*erasure.memory_ids, *(each.id for each in doomed)],
        statements=[*erasure.statements, *((each.project or "", each.content) for each in doomed)],
        turn_keys=[*erasure.turn_keys, *(key for each in doomed for key in store.memories.sources(each.id))],
    )
    for memory in own:
        _erase_from_chain(space, memory)
    for memory in reversed(doomed):
        _delete(space, memory.id)
    return _finish(space, _erase_words(space, _erase_exchanges(space, erasure)))


def _destroy_project(space: Workspace, names: list[str], erasure: Erasure) -> None:
    erasing = space.store.table(Erasing)
    inside = {memory_id for name in names for memory_id in erasing.ids_in("memories", name)}
    # A memory that moved in has left its earlier wordings outside, and a copy may be from before the move.
    for memory in _with_wordings(
        space, _present(space, [*erasing.linked_out_of(names), *{*erasure.memory_ids} - inside])
    ):
        _delete(space, memory.id)
    for name in names:
        erasing.delete_project(name)
    _finish(space, erasure)


def _finish(space: Workspace, erasure: Erasure) -> Erasure:
    erasing = space.store.table(Erasing)
    erasing.keep_out([*erasure.turn_keys, *erasure.quoting_keys])
    erasing.drop_copies_of_context()
    erasing.note([erasure.id, *erasure.memory_ids, *erasure.sessions])
    return erasure


def _names_then(space: Workspace, erasure: Erasure) -> list[str]:
    """Its name, and that of any project which has mostly become it since."""
    store, name, erased = space.store, erasure.project, {*erasure.memory_ids, *erasure.turn_keys}
    names = {str(row[0]) for row in (*store.memories.counts(), *store.turns.counts())} - {"", str(name)}

    def has_become_it(project: str) -> bool:
        rows = [memory_id in erased for memory_id in store.table(Erasing).ids_in("memories", project)]
        for key, session, turn_id in store.turns.identities(project):
            rows.append(key in erased or turn_key(name, session, turn_id) in erased)
        return 2 * sum(rows) > len(rows)

    return [str(name), *filter(has_become_it, names)]


def _present(space: Workspace, ids: Iterable[str]) -> list[Memory]:
    return [memory for memory_id in dict.fromkeys(ids) for memory in space.store.memories.by_ids([memory_id])]


def _with_wordings(space: Workspace, memories: list[Memory]) -> list[Memory]:
    found = list(memories)
    for memory in found:
        found += [old for old in space.store.memories.by_ids(memory.replaces) if old.reason == "reworded"]
    return list({memory.id: memory for memory in found}.values())


def _erase_from_chain(space: Workspace, memory: Memory) -> None:
    """A merge may have put its words in another memory."""
    quote = memory.content.rstrip(".。")
    for other in space.store.memories.chain(memory):
        if quote in other.content and len(sentences(other.content)) > len(sentences(memory.content)):
            rest = other._replace(content=other.content.replace(quote, _ERASED))
            space.store.memories.update(other.id, Encoded(terms_of(rest)), content=rest.content)


def _delete(space: Workspace, memory_id: str) -> None:
    store = space.store
    for memory in store.memories.by_ids([memory_id]):  # as it is now: its links may have changed
        for replaced in memory.replaces:
            store.memories.update(replaced, replaced_by=memory.replaced_by)
        close_reviews(space, memory)
        store.memories.delete(memory.id)
        store.table(Erasing).delete_about([memory.id])


def _erase_exchanges(space: Workspace, erasure: Erasure) -> Erasure:
    """The prompts that it came from go whole, with their replies."""
    store, keys = space.store, list(dict.fromkeys(erasure.turn_keys))
    for key in keys:
        store.unread.take(key)
        store.unread.drop_replies_after(key)
    said = [turn for key in keys for turn in store.turns.by_keys([key])]
    said += [reply for prompt in said if prompt.role == "user" for reply in store.turns.replies_to(prompt)]
    for turn in said:
        store.turns.blank(turn.key)
    store.table(Erasing).drop_spooled(lambda project, *turn: turn_key(project or None, *turn) in keys)
    return erasure._replace(
        turn_keys=list({*keys, *(turn.key for turn in said)}),
        sessions=list({*erasure.sessions, *(turn.session for turn in said if store.sessions.get(turn.session))}),
    )


def _erase_words(space: Workspace, erasure: Erasure) -> Erasure:
    """Any other text loses only its words."""
    erasing, without_them = space.store.table(Erasing), eraser(erasure.statements)
    erasing.rewrite(without_them)
    erasing.rewrite_work(without_them, erasure.sessions)
    for entry in space.store.table(Files).entries(None):
        if (rest := without_them((file := files.read(space, entry)).content)) != file.content:
            files.remove(space, entry)
            files.add(space, file._replace(content=rest))
    quoting = []
    for key, content in erasing.texts("turns", "key", "content"):
        if (rest := without_them(content)) != content:
            space.store.turns.rewrite(key, rest, space._replace(model="none").encode([rest])[0])
            quoting.append(key)
    return erasure._replace(quoting_keys=[*erasure.quoting_keys, *quoting])
