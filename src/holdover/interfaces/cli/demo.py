"""`holdover demo`: three sessions through the real library, in a store that is thrown away."""

import os
import tempfile
from datetime import UTC, datetime, timedelta

from holdover import Holdover
from holdover.interfaces.cli.model import fetch_model
from holdover.interfaces.cli.output import bold, dim, say
from holdover.settings import Settings, load_settings

_FIRST_SESSION = [
    "Morning! Can you fix the failing build?",
    "We're using pnpm here, never npm.",
    "我们的数据库用 MySQL。",
    "对了，我对花生过敏。",
    "Remind me to renew the TLS certificate next month.",
]
_SECOND_SESSION = ["Change of plan: we've switched from pnpm to bun.", "数据库改用 PostgreSQL 了。"]
_PROMPTS = [
    "Install the zod package",
    "给订单表加个字段，我们用的什么数据库？",
    "这家店的花生酱饼干我能吃吗？",
    "Write a haiku about rain",
]


def demo() -> None:
    """See capture, a changed decision and recall, in English and Chinese. Nothing of yours is touched."""
    settings = Settings(embedding=load_settings().embedding)
    fetch_model(settings)
    with (
        tempfile.TemporaryDirectory() as folder,
        Holdover(folder, project="shop", key=os.urandom(32).hex(), **settings._asdict()) as memory,
    ):
        _tell(memory, "Two days ago, in a first session", _FIRST_SESSION, days_ago=2)
        _tell(memory, "Yesterday, two decisions change", _SECOND_SESSION, days_ago=1)
        say(f"\n{bold('Today, a new session starts with this brief')}")
        say(_indented(memory.brief(last_session=False).text))
        say(f"\n{bold('Each prompt brings back only what bears on it')}")
        for prompt in _PROMPTS:
            say(f"  > {prompt}")
            recalled = [f"    recalled: {hit.memory.content}" for hit in memory.context(prompt).hits if hit.memory]
            say("\n".join(recalled) or dim("    nothing recalled"))
    say("\nThat store is now deleted. To give Claude Code a memory of its own: holdover install")


def _tell(memory: Holdover, heading: str, prompts: list[str], days_ago: int) -> None:
    say(f"\n{bold(heading)}")
    for prompt in prompts:
        message = {"role": "user", "content": prompt, "at": datetime.now(UTC) - timedelta(days_ago)}
        kept = memory.observe([message], session=heading).memories
        say(f"  > {prompt}")
        for new in kept:
            say(f"    remembered ({new.type}): {new.content}")
            for old in map(memory.get, new.replaces):
                say(dim(f"    replaces: {old.content}"))
        if not kept:
            say(dim("    nothing lasting, so nothing kept"))


def _indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines())
