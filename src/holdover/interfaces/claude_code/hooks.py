"""What Holdover does at each Claude Code event, whether it arrives by command or through the session's server."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from holdover import Holdover, InputError
from holdover.errors import ExcludedError, HoldoverError
from holdover.interfaces.claude_code.folders import already_loaded
from holdover.interfaces.worker import start_worker
from holdover.text.lines import one_line

# A hook would sooner give up than keep the person waiting. What it leaves unread, a later one reads.
LOCK_SECONDS = 2

_TURN_ENDS = ("Stop", "StopFailure", "PreCompact")
EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", *_TURN_ENDS, "SessionEnd")
_NOTICE_CHARACTERS = 90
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


def view_for(memory: Holdover, event: Event) -> Holdover:
    """A session stays in the project where it started. Raises if that, or where it is now, is excluded."""
    memory.sessions.require_included(event.folder)
    return memory.in_project(memory.sessions.project_of(event.session) or event.folder)


def answer(memory: Holdover, event: Event, *, in_server: bool) -> Answer:
    """The server is already running, so it reads the transcript at once. A command leaves that to a worker."""
    try:
        memory = view_for(memory, event)
    except ExcludedError:
        return Answer()
    sessions = memory.sessions
    if event.name == "SubagentStart":
        return Answer(memory.brief(known=already_loaded(event.folder), last_session=False).text)
    attended = {"0": False, "1": True}.get(os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", ""))
    sessions.follow(event.session, event.transcript, None if in_server else attended)
    if event.name == "SessionStart":
        return _start(memory, event)
    if event.name == "UserPromptSubmit":
        return _prompt(memory, event)
    if event.name in _TURN_ENDS and in_server:
        sessions.catch_up(event.session)
        has_work = False
    else:
        has_work = (sessions.end if event.name == "SessionEnd" else sessions.queue)(event.session)
    if event.name == "PreCompact":
        has_work |= sessions.close_batch(event.session)
    if has_work:
        start_worker(memory)
    return Answer(notice=_news(memory) if event.name == "Stop" else "")  # the other events show no message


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


def _start(memory: Holdover, event: Event) -> Answer:
    sessions = memory.sessions
    if event.source == "compact":  # what was injected has gone from the conversation
        sessions.reset_shown(event.session)
    if event.source in ("clear", "fork"):
        sessions.inherit_pause(event.session)
    problem = _caught_up(
        memory, lambda: start_worker(memory) if sessions.catch_up_all() or memory.has_slow_work() else None
    )
    brief = memory.brief(event.session, known=already_loaded(event.folder))
    if failures := sessions.failures():
        problem = f"some work is waiting to be retried. {one_line(failures[0], 250)}"
    is_new = memory.settings.notices and event.source == "startup" and memory.is_empty()
    offer = "nothing is remembered yet. `holdover import` learns from your past sessions." if is_new else ""
    pause = "this session is paused. `! holdover resume` ends that." if sessions.is_paused(event.session) else ""
    notice = problem or pause or _news(memory) or offer
    return Answer(brief.text, notice or (sessions.tidy_news() if memory.settings.notices else ""))


def _prompt(memory: Holdover, event: Event) -> Answer:
    from holdover.sources.wrappers import spoken

    # No Stop comes after an interrupt.
    problem = _caught_up(memory, lambda: memory.sessions.catch_up(event.session, leave_unanswered=True))
    context = memory.context(spoken(event.prompt), event.session, known=already_loaded(event.folder))
    return Answer(context.text, problem or _news(memory))


def _caught_up(memory: Holdover, catch_up: Callable[[], object]) -> str:
    """What went wrong, if anything. A store that cannot be written can still be recalled from."""
    try:
        catch_up()
    except Exception as error:  # noqa: BLE001 - the edge: whatever one transcript holds, it must not cost the recall
        return failure(error, memory.home).notice
    return ""


def _news(memory: Holdover) -> str:
    if not (news := memory.sessions.news()) or not memory.settings.notices:
        return ""
    more = f" and {len(news) - 1} more" if len(news) > 1 else ""
    latest = news[-1]
    replaced = [old for old in map(memory.get, latest.replaces[:1]) if old.reason == "replaced"]
    instead = "".join(f' in place of "{one_line(old.content, _NOTICE_CHARACTERS // 2)}"' for old in replaced)
    verb = {"forgotten": "forgot", "done": "closed the todo"}.get(latest.reason or "", "remembered")
    told = f'{verb} "{one_line(latest.content, _NOTICE_CHARACTERS)}" ({latest.short_id}){instead}{more}'
    if any(memory.was_shared(old.id) for old in replaced):
        return f"{told}. Your team no longer has the old one: `! holdover share {latest.short_id}` gives them this"
    return told
