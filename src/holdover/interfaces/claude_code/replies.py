"""What the memory answers to an event. It reads no file, so a server can do it for a session on another machine."""

from typing import NamedTuple

from holdover import Holdover
from holdover.text.lines import one_line

HEARD = ("SessionStart", "UserPromptSubmit", "Stop")  # the other events show no message
_NOTICE_CHARACTERS = 90


class Cue(NamedTuple):
    name: str
    session: str
    prompt: str = ""
    known: str = ""
    is_startup: bool = False
    afresh: bool = False  # what was injected has gone from the conversation
    is_quiet: bool = False  # the person is being told something else, so news can wait


def reply(memory: Holdover, cue: Cue) -> tuple[str, str]:
    """For the model, and for the person."""
    context = ""
    if cue.afresh:
        memory.sessions.reset_shown(cue.session)
    if cue.name == "SubagentStart":
        context = memory.brief(known=cue.known, last_session=False).text
    elif cue.name == "SessionStart":
        context = memory.brief(cue.session, known=cue.known).text
    elif cue.name == "UserPromptSubmit":
        context = memory.context(cue.prompt, cue.session, known=cue.known).text
    if cue.is_quiet or cue.name not in HEARD:
        return context, ""
    return context, _news(memory) or (_greeting(memory, cue) if cue.name == "SessionStart" else "")


def _greeting(memory: Holdover, cue: Cue) -> str:
    if not memory.settings.notices:
        return ""
    if cue.is_startup and memory.is_empty():
        return "nothing is remembered yet. `holdover import` learns from your past sessions."
    return memory.sessions.tidy_news()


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
