"""The client's side: transcripts are read into a local store as usual, and their turns wait there for the server."""

import os
import zlib
from itertools import takewhile

from holdover.memory import Turn
from holdover.store.outbox import WaitingTurns
from holdover.store.searchable import Encoded
from holdover.upkeep.projects import is_excluded
from holdover.upkeep.relay import Clone, Parcel
from holdover.workspace import Workspace

# Few enough that the server captures from them well within a hook's wait.
_PARCEL_TURNS, _PARCEL_CHARACTERS = 20, 100_000
_LONGEST_REMOTE = 200
_SENT = "…"


def clone_of(space: Workspace, project: str) -> Clone:
    """The server is told no path, and a folder's name only if it has no remote."""
    if not (checkouts := [each for each in space.store.checkouts.all() if each.project == project]):
        return Clone(_printable(project))
    remote = next((each.remote for each in checkouts if each.remote), "")[:_LONGEST_REMOTE]
    clone_id = f"{space.store.table(WaitingTurns).machine():x}-{zlib.crc32(project.encode()):x}"
    return Clone(_printable(remote or project), clone_id, remote and _printable(remote))


def next_parcel(space: Workspace) -> Parcel | None:
    """What was read in a project that has been excluded since is dropped, not sent."""
    store = space.store
    while waiting := store.table(WaitingTurns).first(_PARCEL_TURNS):
        turns = _leading(waiting)
        record = store.sessions.get(turns[0].session) or store.sessions.blank(turns[0].session, None)
        parcel = Parcel(record.id, turns, [path for path in record.files if not os.path.isabs(path)], record.todos)
        if not turns[0].project or not is_excluded(store, space.settings, turns[0].project):
            return parcel
        drop(space, parcel)
    return None


def drop(space: Workspace, parcel: Parcel) -> None:
    """The text goes. A prompt still shows whether it had a private span, as the replies after one are never sent."""
    from holdover.text.redact import PRIVATE

    turns = space.store.table(WaitingTurns)
    with space.store.writing(bookkeeping=True):
        for turn in parcel.turns:
            if turn.role == "user" and turn.content:
                turns.rewrite(turn.key, PRIVATE if PRIVATE in turn.content else _SENT, Encoded(b"", None, None))
            else:
                turns.blank(turn.key)
        turns.mark_delivered_up_to(parcel.turns[-1].key)


def has_private_prompt(space: Workspace, session: str, latest: str) -> bool:
    """Among those that the model may still be drawing on. The transcript may not hold the `latest` yet."""
    from holdover.capture.intake import turn_text
    from holdover.capture.observe import RECENT_PROMPTS
    from holdover.text.redact import PRIVATE

    prompts = space.store.turns.latest(space.project, session, RECENT_PROMPTS, role="user")
    return any(PRIVATE in text for text in [turn_text(latest, space.settings), *(turn.content for turn in prompts)])


def _printable(name: str) -> str:
    """A name that the server refused would hold up all that waits behind it."""
    return "".join(each if each.isprintable() else "?" for each in name)


def _leading(waiting: list[Turn]) -> list[Turn]:
    first, *rest = waiting
    turns, room = [first], _PARCEL_CHARACTERS - len(first.content)
    for turn in takewhile(lambda turn: (turn.session, turn.project) == (first.session, first.project), rest):
        if (room := room - len(turn.content)) < 0:
            break
        turns.append(turn)
    return turns
