"""Fits a memory from another program in with what is known. Call these inside `reconciling`."""

from holdover.capture.claims import read
from holdover.capture.drafts import Draft
from holdover.capture.judge import Verdict
from holdover.capture.reconcile import Related, find_related, reconcile
from holdover.memory import Memory
from holdover.workspace import Workspace


def relations(space: Workspace, new: Draft, *, is_note: bool) -> Related:
    """The statements of one document hold side by side, unless one says that something has changed."""
    related, memory = find_related(space, new), new.memory
    if not is_note or read(memory.content).announces_change:
        return related
    clashing = [other for other in related.conflicting if _are_of_one_document(other, memory)]
    doubtful = [each for each in related.doubtful if not _are_of_one_document(each[1], memory)]
    return Related(
        related.same,
        [other for other in related.conflicting if other not in clashing],
        [*((Verdict.DOUBT, other) for other in clashing), *doubtful],
    )


def take_current(space: Workspace, new: Draft, related: Related, *, is_dated: bool) -> Memory:
    """Returns the memory that now holds it.

    With no date of its own, it has its file's, which a copy or a checkout renews. So it is too weak to bring back
    what the person put away, or to replace what they said, and they are asked.
    """
    if is_dated:
        return reconcile(space, new, related)
    if put_away := next((old for old in related.same if old.status == "archived"), None):
        return put_away
    own = [old for old in related.conflicting if old.origin != "import" and old.said_at <= new.memory.said_at]
    if related.same:
        new = new._replace(memory=new.memory._replace(said_at=min(old.said_at for old in (new.memory, *related.same))))
    memory = reconcile(space, new, related._replace(conflicting=[old for old in related.conflicting if old not in own]))
    if memory.id == new.memory.id and memory.status == "active":
        for old in own:
            memory = space.store.memories.update(memory.id, status="pending")
            space.store.reviews.add("conflict", old.id, memory.id)
    return memory


def take_retired(space: Workspace, new: Draft) -> Memory:
    """One that its store had put away, or not yet accepted, is kept so. It changes no other memory."""
    store, memory = space.store, new.memory
    if memory.status == "superseded":
        later = [other for other in find_related(space, new).conflicting if other.said_at >= memory.said_at]
        memory = memory._replace(replaced_by=min(later, key=lambda other: other.said_at).id if later else None)
    store.memories.add(memory, new.encoded)
    store.audit.record("import", [memory.id])
    if memory.status == "pending":
        store.reviews.add("model_remember", memory.id)
    return memory


def _are_of_one_document(one: Memory, other: Memory) -> bool:
    is_simultaneous = abs(one.said_at - other.said_at).total_seconds() < 0.001
    return is_simultaneous and (one.origin, one.source_session) == (other.origin, other.source_session)
