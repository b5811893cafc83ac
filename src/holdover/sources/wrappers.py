"""Separates what a person typed from what Claude Code wraps around it."""

import re

# A prompt that starts with one of these is not the person's, whatever follows: its text could close the tag itself.
_MACHINE_MADE = (
    "[Request interrupted",
    "This session is being continued from a previous",
    "Caveat: The messages below",
    "<task-notification",
    "<teammate-message",
    "<local-command-",
    "<bash-",
)
# The client's own elements may stand anywhere. At the start, any tag of their style is taken for a new one.
_WRAPPER = (
    r"<(system-reminder|ide_\w{1,30}|(?:local-)?command-\w{1,30}|bash-\w{1,30}|task-notification|teammate-message"
    r"|pasted_content|user-prompt-submit-hook)(\s[^<>]{0,300})?>"
)
_LEADING_WRAPPER = r"\s*<([a-z]{1,30}[-_][\w-]{1,40})(\s[^<>]{0,300})?>"
_MOST_WRAPPERS = 100


def spoken(text: str) -> str:
    """What they pasted is kept too, as a quotation."""
    if text.lstrip().startswith(_MACHINE_MADE):
        return ""
    if "<" not in text:
        return text.strip()
    if text.lstrip().startswith("<command-"):
        name, arguments = (_inside(text, tag) for tag in ("command-name", "command-args"))
        return f"/{name.lstrip('/')} {arguments}" if arguments else ""
    wrapper, leading = re.compile(_WRAPPER), re.compile(_LEADING_WRAPPER)
    kept, place = "", 0
    for _ in range(_MOST_WRAPPERS):
        if not (tag := (not kept and leading.match(text, place)) or wrapper.search(text, place)):
            return (kept + text[place:]).strip()
        kept += text[place : tag.start()]
        end, place = _closing(text, tag)
        if tag[1] == "pasted_content":
            kept += "".join(f"\n> {line}" for line in text[tag.end() : end].strip().splitlines()) + "\n"
    return kept.strip()


def _closing(text: str, tag: re.Match[str]) -> tuple[int, int]:
    """Where the closing tag starts and ends. A paste's repeats the id of its opening tag."""
    for closing in (f"</{tag[1]}{tag[2] or ''}>", f"</{tag[1]}>"):
        if (start := text.find(closing, tag.end())) >= 0:
            return start, start + len(closing)
    return len(text), len(text)


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
