"""A hook against a server. The transcript is read here, and the reply is made there, each by the usual code."""

import time

from holdover.errors import ExcludedError, HoldoverError
from holdover.facade.outbox import Outbox
from holdover.interfaces.claude_code import hooks
from holdover.interfaces.claude_code.hooks import Answer, Event
from holdover.interfaces.claude_code.replies import HEARD, Cue
from holdover.interfaces.remote.client import Client
from holdover.interfaces.remote.connection import SlowServerError
from holdover.interfaces.worker import start_worker
from holdover.recall.known import disguised

_READING_SECONDS = _SENDING_SECONDS = 0.5  # nothing more is started after that
_REST_SECONDS = 30  # a server that hangs must not hold up every prompt
_MISSED, _TOLD = "missed", "told"


def answer(client: Client, event: Event, *, in_server: bool) -> Answer:
    try:
        outbox = hooks.view_for(client.outbox, event)
    except ExcludedError:
        return Answer()
    notice = _keep_up(outbox, event, in_server)
    cue = hooks.cue_of(event, is_quiet=bool(notice))
    if event.name == "UserPromptSubmit":
        client.prompts[event.session] = cue.prompt
        if outbox.sessions.is_paused(event.session):
            return Answer(notice=notice)
    marks = outbox.marks(event.session)
    try:
        # What the server takes the session to have been shown may never have arrived.
        reply = _ask(client, outbox, cue._replace(afresh=cue.afresh or _MISSED in marks), in_server)
    except HoldoverError as error:
        is_told = event.name in HEARD and _TOLD not in marks and not notice
        outbox.mark(event.session, *marks, _MISSED, *[_TOLD] * is_told)
        return Answer(notice=_trouble(client, error) if is_told else notice)
    is_back = _TOLD in marks and event.name in HEARD
    if marks:
        outbox.mark(event.session, *[_TOLD] * (_TOLD in marks and not is_back))
    return reply._replace(notice=notice or reply.notice or "the server is answering again." * is_back)


def _keep_up(outbox: Outbox, event: Event, in_server: bool) -> str:
    """A turn's end is read at once, which needs no model here: the transcript may be gone before the server is back."""
    if event.name == "SubagentStart":
        return ""
    hooks.follow(outbox, event, in_server=in_server)
    if event.name not in ("SessionStart", "UserPromptSubmit"):
        outbox.sessions.catch_up(event.session, deadline=time.monotonic() + _READING_SECONDS)
    return hooks.keep_up(outbox, event, in_server=False)


def _ask(client: Client, outbox: Outbox, cue: Cue, in_server: bool) -> Answer:
    connection, seconds = client.connection, client.settings.server_seconds
    if time.monotonic() < connection.resting_until:
        raise SlowServerError(f"{connection.address} is slow to answer.")
    if cue.prompt:
        from holdover.capture.intake import turn_text

        cue = cue._replace(prompt=turn_text(cue.prompt, client.settings))
    try:
        if not client.deliver(_SENDING_SECONDS, seconds) and not in_server:  # which sends the rest between prompts
            start_worker(outbox)
        reply = client.relay("event", outbox.project, cue._replace(known=disguised(cue.known))._asdict(), seconds)
    except SlowServerError:
        connection.resting_until = time.monotonic() + _REST_SECONDS
        raise
    return Answer(reply["context"], reply["notice"])


def _trouble(client: Client, error: HoldoverError) -> str:
    return f"{hooks.failure(error, client.home).notice} Meanwhile nothing is recalled, and what you say is kept here."
