"""Takes memories out of recall, in ways that can be undone."""

from datetime import datetime

from holdover import teams
from holdover.errors import InputError
from holdover.memory import Memory, Reason
from holdover.workspace import Workspace


def forget(space: Workspace, memory_id: str) -> Memory:
    with space.store.writing():
        memory = teams.own(space, memory_id)
        return memory if memory.reason == "forgotten" else retire(space, memory, "forgotten")


def finish(space: Workspace, memory_id: str) -> Memory:
    with space.store.writing():
        memory = require_todo(teams.own(space, memory_id))
        return memory if memory.status == "archived" else retire(space, memory, "done")


def require_todo(memory: Memory) -> Memory:
    if memory.type != "todo":
        raise InputError(f"{memory.short_id} is a {memory.type}, not a todo. To put it away, forget it.")
    return memory


def retire(
    space: Workspace, memory: Memory, reason: Reason, by: Memory | None = None, at: datetime | None = None
) -> Memory:
    """Take a memory out of recall, keeping it whole. `at` is when the person asked for that, if it was not now."""
    close_reviews(space, memory)
    space.store.audit.record("supersede" if by else {"forgotten": "forget"}.get(reason, reason), [memory.id])
    status, successor = ("superseded", by.id) if by else ("archived", memory.replaced_by)
    return space.store.memories.update(
        memory.id, status=status, reason=reason, replaced_by=successor, updated_at=at or space.store.now()
    )


def close_reviews(space: Workspace, memory: Memory, *, only_pairs: bool = False) -> None:
    for waiting in space.store.memories.by_ids(space.store.reviews.close_about(memory.id, only_pairs=only_pairs)):
        if waiting.status == "pending":  # it still needs an answer, now on its own
            space.store.reviews.add("model_remember", waiting.id)
