"""Destroys a memory, and the other places where its words are held."""

from holdover.capture.lifecycle import close_reviews
from holdover.capture.tags import terms_of
from holdover.memory import Memory
from holdover.store.searchable import Encoded
from holdover.text.prose import sentences
from holdover.workspace import Workspace

_SHORTEST_QUOTE_BYTES = 8  # anything shorter turns up in unrelated turns by chance
_ERASED = "[erased]"


def erase(space: Workspace, memory_id: str) -> None:
    """Its earlier wordings and retired copies go with it. Statements that it replaced are memories of their own."""
    store = space.store
    with store.writing():
        memory = store.memories.get(memory_id)
        copies = [memory, *store.memories.retired_copies(memory)]
        wordings = [old for each in copies for old in store.memories.by_ids(each.replaces) if old.reason == "reworded"]
        _erase_from_chain(space, memory)
        for doomed in dict.fromkeys(each.id for each in wordings + copies):
            _destroy(space, store.memories.get(doomed))
        store.audit.record("erase", [memory.id])
    store.database.scrub()


def _erase_from_chain(space: Workspace, memory: Memory) -> None:
    """A merge may have put its words in another memory."""
    quote = memory.content.rstrip(".。")
    for other in space.store.memories.chain(memory):
        if quote in other.content and len(sentences(other.content)) > len(sentences(memory.content)):
            rest = other._replace(content=other.content.replace(quote, _ERASED))
            space.store.memories.update(other.id, Encoded(terms_of(rest)), content=rest.content)


def _destroy(space: Workspace, memory: Memory) -> None:
    store = space.store
    for replaced in memory.replaces:
        store.memories.update(replaced, replaced_by=memory.replaced_by)
    _erase_from_history(space, memory)
    close_reviews(space, memory)
    store.sessions.show_again(memory.id)
    store.memories.delete(memory.id)


def _erase_from_history(space: Workspace, memory: Memory) -> None:
    """The exchanges that it came from go whole. Any other turn loses only its words."""
    store = space.store
    for turn_key in store.memories.sources(memory.id):
        store.unread.take(turn_key)
        store.unread.drop_replies_after(turn_key)
    said = store.turns.by_keys(store.memories.sources(memory.id))
    for turn in said + [reply for prompt in said for reply in store.turns.replies_to(prompt)]:
        store.turns.blank(turn.key)
        if store.sessions.get(turn.session):
            store.sessions.save(turn.session, turn.project, todos={})
    quote = memory.content.rstrip(".。")
    if len(quote.encode()) < _SHORTEST_QUOTE_BYTES:
        return
    store.unread.replace_text(quote, _ERASED)
    for turn in store.turns.containing(quote):
        rest = turn.content.replace(quote, _ERASED)
        store.turns.rewrite(turn.key, rest, space._replace(model="none").encode([rest])[0])
