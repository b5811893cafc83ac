"""History by session, with what each was given and what it taught."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from holdover.errors import NotFoundError
from holdover.memory import Memory, Turn
from holdover.recall import shared
from holdover.recall.paging import Page
from holdover.store.conversations import Conversations, Span
from holdover.store.showings import Showings
from holdover.text.lines import one_line
from holdover.workspace import Workspace

_OPENING_TURNS, _OPENING_CHARACTERS = 4, 200


class PastSession(NamedTuple):
    id: str
    project: str | None
    at: datetime  # of its last turn
    turns: int
    opening: str  # its first prompt, if history still holds that
    given: int
    taught: int


class Given(NamedTuple):
    memory: Memory
    at: datetime
    used_at: datetime | None


class Exchange(NamedTuple):
    """What passed between a session and the memory."""

    given: list[Given]
    taught: list[Memory]


def listing(space: Workspace, all_projects: bool, skip: int, limit: int) -> Page[PastSession]:
    """The latest first. The cursor is how many to skip."""
    store, conversations = space.store, space.store.table(Conversations)
    spans = [span for span in conversations.spans() if all_projects or span.project == (space.project or "")]
    page = sorted(spans, key=lambda span: (span.at, span), reverse=True)[skip : skip + limit]
    given = store.table(Showings).counts(span.session for span in page)
    if page:
        store.record_read("search history")
    sessions = [
        PastSession(
            span.session,
            span.project or None,
            span.at,
            span.turns,
            _opening(space, span),
            given.get(span.session, 0),
            len(conversations.taught(span.project, span.session)),
        )
        for span in page
    ]
    return Page(sessions, str(skip + limit) if len(spans) > skip + limit else None)


def turns(space: Workspace, session: str, after: int, limit: int) -> Page[Turn]:
    """In order. The cursor is a turn's position."""
    store = space.store
    keys = store.table(Conversations).keys(_project_of(space, session), session, after, limit + 1)
    if found := store.turns.by_keys([key for _, key in keys[:limit]]):
        store.record_read("search history")
    return Page(found, str(keys[limit - 1][0]) if len(keys) > limit else None)


def exchange(space: Workspace, session: str) -> Exchange:
    store, given = space.store, []
    for showing in store.table(Showings).of_session(session):
        with suppress(NotFoundError):  # a summary that has been dropped, or what a teammate no longer shares
            given.append(Given(shared.get(space, showing.memory_id.partition("@")[0]), showing.at, showing.used_at))
    taught = store.memories.by_ids(store.table(Conversations).taught(_project_of(space, session), session))
    if given or taught:
        store.record_read("list")
    return Exchange(given, taught)


def _project_of(space: Workspace, session: str) -> str:
    """A memory's showings name only the session."""
    return space.project or space.store.table(Conversations).project_of(session)


def _opening(space: Workspace, span: Span) -> str:
    keys = space.store.table(Conversations).keys(span.project, span.session, 0, _OPENING_TURNS)
    first = space.store.turns.by_keys([key for _, key in keys])
    return next((one_line(turn.content, _OPENING_CHARACTERS) for turn in first if turn.role == "user"), "")
