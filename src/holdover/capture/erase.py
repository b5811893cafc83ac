"""Destroys a memory, and the other places where its words are held."""

from holdover.capture.lifecycle import close_reviews
from holdover.memory import Memory
from holdover.workspace import Workspace

_SHORTEST_QUOTE = 12  # anything shorter turns up in unrelated turns by chance


def erase(space: Workspace, memory_id: str) -> None:
    """Its earlier wordings go with it. Statements that it replaced are memories of their own, and stay."""
    store = space.store
    with store.writing():
        memory = store.memories.get(memory_id)
        replaced = store.memories.by_ids(memory.replaces)
        for other in replaced:
            if other.reason != "reworded":
                store.memories.update(other.id, replaced_by=memory.replaced_by)
        for wording in [memory, *(other for other in replaced if other.reason == "reworded")]:
            _erase_from_history(space, wording)
            close_reviews(space, wording)
            store.sessions.show_again(wording.id)
            store.memories.delete(wording.id)
        store.audit.record("erase", [memory.id])
    store.database.scrub()


def _erase_from_history(space: Workspace, memory: Memory) -> None:
    turns = space.store.turns
    said = turns.by_keys(space.store.memories.sources(memory.id))
    replies = [reply for turn in said for reply in turns.replies_to(turn)]
    quote = memory.content.rstrip(".。")
    quoting = turns.containing(quote) if len(quote.encode()) >= _SHORTEST_QUOTE else []
    for turn in said + replies + quoting:
        turns.blank(turn.key)
        if space.store.sessions.get(turn.session):
            space.store.sessions.save(turn.session, turn.project, todos={})
