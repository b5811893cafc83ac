"""The server's side of a session that runs on another machine. Nothing that a client names is looked for on disk."""

import os
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from holdover.memory import Turn
from holdover.settings import load_settings
from holdover.store.checkouts import Checkout
from holdover.upkeep import projects
from holdover.upkeep.sessions import Sessions
from holdover.workspace import Workspace

# The settings of the person's own that go with each request. The rest are the server's.
PREFERENCES = (
    "history", "capture", "capture_unattended", "capture_threshold", "notices", "brief_items", "context_items",
    "relevance_floor", "inject_tokens", "inject_characters",
)  # fmt: skip
_ONLY_TURNED_OFF = ("history", "capture")
_LONGEST_LABEL = 200  # redaction on the client may have made one longer
_NO_TRANSCRIPT = os.devnull  # marks a session as Claude Code's, and never has a line to read


class Clone(NamedTuple):
    """A project on one machine. With no id, it is only a name."""

    name: str
    id: str = ""
    remote: str = ""


class Parcel(NamedTuple):
    """Turns of one session. One with no content was passed over."""

    session: str
    turns: Sequence[Turn]
    files: list[str]
    todos: dict[str, str]


def project_of(space: Workspace, clone: Clone) -> str:
    """Named after its remote, so alike for every member. A clone stays in its project when its remote changes."""
    from holdover.capture.intake import label

    name, store = label(clone.remote or clone.name, "A project's name"), space.store
    if not clone.id:
        return name
    here = Checkout(f"clone {label(clone.id, 'The clone')}", remote=name if clone.remote else "")
    if seen := next((each for each in store.checkouts.all() if each._replace(project="") == here), None):
        return seen.project
    with store.writing():
        known = store.checkouts.all()
        kin = [each for each in known if each.folder == here.folder]
        kin += [each for each in known if here.remote and each.remote == here.remote]
        new = here.remote or projects.free_name(Checkout(name), {each.project for each in known})
        store.checkouts.save(here := here._replace(project=kin[0].project if kin else new))
    return here.project


def preferring(space: Workspace, preferences: Mapping[str, object]) -> Workspace:
    if not (names := [name for name in PREFERENCES if name in preferences]):
        return space
    checked = load_settings({name: preferences[name] for name in names})
    wanted = {name: getattr(checked, name) for name in names}
    wanted |= {name: False for name in _ONLY_TURNED_OFF if not getattr(space.settings, name)}
    return space._replace(settings=space.settings._replace(**wanted))


def note_event(space: Workspace, session: str, *, ends: bool, closes_batch: bool) -> None:
    sessions = Sessions(space)
    if ends:
        sessions.end(session)
        return
    sessions.follow(session, _NO_TRANSCRIPT, None)
    if closes_batch:
        sessions.close_batch(session)


def receive(space: Workspace, parcel: Parcel) -> None:
    """As if the turns had been read from a transcript here. Receiving them again changes nothing."""
    from holdover.capture.intake import label
    from holdover.capture.observe import observe, pass_over
    from holdover.sources.claude_code import Transcript
    from holdover.upkeep.transcripts import work_of

    store, session = space.store, label(parcel.session, "The session")
    new = []
    for is_kept, turns in groupby((_checked(space, each, session) for each in parcel.turns), lambda t: bool(t.content)):
        if is_kept:
            new += observe(space, list(turns), embed=False).memories
        else:
            pass_over(space, list(turns))
    record = store.sessions.get(session) or store.sessions.blank(session, space.project)
    files = [path for path in parcel.files if not Path(path).is_absolute()]
    work = work_of(space, Transcript(Path(_NO_TRANSCRIPT), 0, files, parcel.todos), record)
    with store.writing(bookkeeping=True):
        store.sessions.save(session, space.project, transcript=record.transcript or _NO_TRANSCRIPT, **work)
        for memory in new:
            store.sessions.add_news(space.project, memory.id)
        store.jobs.add("embed")


def _checked(space: Workspace, turn: Turn, session: str) -> Turn:
    from holdover.capture import intake

    return turn._replace(
        id=intake.label(turn.id[:_LONGEST_LABEL], "id"),
        key=intake.label(turn.key, "key"),
        name=turn.name and intake.label(turn.name[:_LONGEST_LABEL], "name"),
        content=intake.turn_text(turn.content, space.settings),
        at=intake.moment(turn.at),
        session=session,
        project=space.project,
    )
