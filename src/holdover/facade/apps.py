"""What the parts for Anthropic's SDK use of a memory. It is no part of the public `Holdover`."""

from holdover.capture import spool
from holdover.capture.folder import Folder
from holdover.facade import Holdover
from holdover.upkeep.conversations import Conversations, drop_old


def conversations(memory: Holdover, session: str | None) -> Conversations:
    return Conversations(memory._space, session)


def folder(memory: Holdover, session: str | None) -> Folder:
    return Folder(memory._space, session)


def capture_waiting(memory: Holdover) -> None:
    spool.drain(memory._space)


def drop_old_exchanges(memory: Holdover) -> None:
    drop_old(memory._space)
