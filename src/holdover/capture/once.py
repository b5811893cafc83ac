"""Carries out a write once, however often a client that lost the answer sends it."""

from collections.abc import Callable
from typing import NamedTuple

from holdover.capture import edit, intake
from holdover.capture.drafts import Draft
from holdover.capture.reconcile import reconciling
from holdover.errors import InputError
from holdover.memory import Memory
from holdover.store.receipts import Receipts
from holdover.workspace import Workspace


class Attempt(NamedTuple):
    key: str  # the client's own, and the same each time that it tries
    request: object  # what it asks for, as JSON can hold it


def once(space: Workspace, attempt: Attempt | None, write: Callable[[], Memory | None]) -> Memory | None:
    """A repeat returns the memory as it now stands.

    The receipt follows the write, so `write` must be harmless straight after itself: setting a state is.
    """
    if attempt is None:
        return write()
    store, receipts = space.store, space.store.table(Receipts)
    # The key, which is not kept, salts the fingerprint: it cannot confirm a guess at text that was erased.
    digest, fingerprint = intake.digest(attempt.key), intake.digest(*attempt)
    if not (receipt := receipts.find(digest)):
        memory = write()
        with store.writing():
            receipts.add(digest, fingerprint, memory.id if memory else "")
        return memory
    if receipt[0] != fingerprint:
        raise InputError("That idempotency key was used for another request. Make a new key for each.")
    return store.memories.get(receipt[1]) if receipt[1] else None


def remember_once(space: Workspace, attempt: Attempt | None, new: Draft) -> Memory | None:
    """Saying a thing twice raises its confidence, so here the write and its receipt are one transaction."""
    with reconciling(space):
        return once(space, attempt, lambda: edit.remember(space, new))
