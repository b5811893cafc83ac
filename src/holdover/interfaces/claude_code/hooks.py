"""What Holdover does at each Claude Code event, whether it arrives by command or through the session's server."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from holdover import Holdover, InputError
from holdover.errors import ExcludedError, HoldoverError
from holdover.interfaces.claude_code.folders import already_loaded
from holdover.interfaces.claude_code.replies import Cue, reply
from holdover.interfaces.worker import start_worker
from holdover.text.lines import one_line

if TYPE_CHECKING:
    from holdover.interfaces.remote.client import Client

# A hook would sooner give up than keep the person waiting. What it leaves unread, a later one reads.
LOCK_SECONDS = 2

_TURN_ENDS = ("Stop", "StopFailure", "PreCompact")
_INJECTING = ("SessionStart", "SubagentStart", "UserPromptSubmit")
EVENTS = (*_INJECTING, *_TURN_ENDS, "SessionEnd")
_LONGEST_SESSION_ID = 200


class Event(NamedTuple):
    name: str
    session: str
    folder: Path
    transcript: str | None
    prompt: str
    source: str

    @classmethod
    def parse(cls, payload: Mapping[str, Any]) -> Event:
        def text(name: str) -> str:
            value = payload.get(name)
            return value.encode(errors="replace").decode() if isinstance(value, str) else ""

        if not 0 < len(text("session_id")) <= _LONGEST_SESSION_ID or not text("cwd"):
            raise InputError("The hook's input has no session_id or no cwd.")
        transcript = text("transcript_path") and os.path.abspath(os.path.expanduser(text("transcript_path")))
        folder = Path(text("cwd")).absolute()
        return cls(
            text("hook_event_name"), text("session_id"), folder, transcript or None, text("prompt"), text("source")
        )


class Answer(NamedTuple):
    context: str = ""  # for the model
    notice: str = ""  # for the person

    def as_json(self, event: str) -> str:
        output: dict[str, object] = {"systemMessage": f"Holdover: {self.notice}"} if self.notice else {}
        if self.context:
            output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": self.context}
        return json.dumps(output) if output else ""


def view_for[Memory: Holdover](memory: Memory, event: Event) -> Memory:
    """A session stays in the project where it started. Raises if that, or where it is now, is excluded."""
    memory.sessions.require_included(event.folder)
    return memory.in_project(memory.sessions.project_of(event.session) or event.folder)


def answer(memory: Holdover, event: Event, *, in_server: bool) -> Answer:
    if memory.settings.has_server:
        from holdover.interfaces.remote import hooks

        return hooks.answer(cast("Client", memory), event, in_server=in_server)
    try:
        memory = view_for(memory, event)
    except ExcludedError:
        return Answer()
    notice = ""
    if event.name != "SubagentStart":
        follow(memory, event, in_server=in_server)
        notice = keep_up(memory, event, in_server=in_server)
    context, news = reply(memory, cue_of(event, is_quiet=bool(notice)))
    return Answer(context, notice or news)


def follow(memory: Holdover, event: Event, *, in_server: bool) -> None:
    attended = {"0": False, "1": True}.get(os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", ""))
    memory.sessions.follow(event.session, event.transcript, None if in_server else attended)


def keep_up(memory: Holdover, event: Event, *, in_server: bool) -> str:
    """Has what is new in the transcripts read. Returns what the person must be told, if anything.

    The server is already running, so it reads at once when a turn ends. A command leaves that to a worker.
    """
    sessions = memory.sessions
    if event.name == "SessionStart":
        return _start(memory, event)
    if event.name == "UserPromptSubmit":  # no Stop comes after an interrupt
        return _caught_up(memory, lambda: sessions.catch_up(event.session, leave_unanswered=True))
    if event.name in _TURN_ENDS and in_server:
        sessions.catch_up(event.session)
        has_work = False
    else:
        has_work = (sessions.end if event.name == "SessionEnd" else sessions.queue)(event.session)
    if event.name == "PreCompact":
        has_work |= sessions.close_batch(event.session)
    if has_work:
        start_worker(memory)
    return ""


def cue_of(event: Event, *, is_quiet: bool) -> Cue:
    cue = Cue(event.name, event.session, is_quiet=is_quiet)
    if event.name == "UserPromptSubmit":
        from holdover.sources.wrappers import spoken

        cue = cue._replace(prompt=spoken(event.prompt))
    elif event.name == "SessionStart":
        cue = cue._replace(is_startup=event.source == "startup", afresh=event.source == "compact")
    return cue._replace(known=already_loaded(event.folder)) if event.name in _INJECTING else cue


def failure(error: Exception, home: Path | None) -> Answer:
    """Record it, and tell the person in one line."""
    from holdover.logs import log, log_file, log_to_file
    from holdover.text.redact import redact

    is_expected = isinstance(error, HoldoverError)
    if home:
        log_to_file(home)
        log.error("A hook failed: %s", error, exc_info=None if is_expected else error)
    where = f" See {log_file(home)}." if home else ""
    return Answer(
        notice=redact(one_line(str(error), 400)) if is_expected else f"{type(error).__name__} in a hook.{where}"
    )


def _start(memory: Holdover, event: Event) -> str:
    sessions = memory.sessions
    if event.source in ("clear", "fork"):
        sessions.inherit_pause(event.session)
    problem = _caught_up(
        memory, lambda: start_worker(memory) if sessions.catch_up_all() or memory.has_slow_work() else None
    )
    if failures := sessions.failures():
        problem = f"some work is waiting to be retried. {one_line(failures[0], 250)}"
    pause = "this session is paused. `! holdover resume` ends that." if sessions.is_paused(event.session) else ""
    return problem or pause


def _caught_up(memory: Holdover, catch_up: Callable[[], object]) -> str:
    """What went wrong, if anything. A store that cannot be written can still be recalled from."""
    try:
        catch_up()
    except Exception as error:  # noqa: BLE001 - the edge: whatever one transcript holds, it must not cost the recall
        return failure(error, memory.home).notice
    return ""
