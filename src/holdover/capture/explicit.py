"""Reads "remember ..." in its many forms. What is asked for is kept as it stands, and no classifier has a say."""

import re

from holdover.capture import cues
from holdover.memory import MemoryType
from holdover.text.terms import terms

_ASIDES_WITHIN = 400


def asked_in(sentence: str, earlier: str) -> tuple[str, MemoryType | None] | None:
    """What the sentence asks to have remembered, and its type if the asking shows that."""
    if after := cues.REMEMBER_THAT.search(sentence):
        return cues.without_padding(sentence[: after.start()] or earlier), None
    for start in [0, *(aside.end() for aside in cues.ASIDE.finditer(sentence[:_ASIDES_WITHIN]))]:
        part = cues.OPENER.sub("", sentence[start:], count=1)
        if cue := cues.REMEMBER.match(part):
            return _after(cue[0], part[cue.end() :])
    return None


def announcement(sentence: str) -> str | None:
    """For "Remember these:", which covers what follows it: the words between the cue and the end."""
    sentence = cues.OPENER.sub("", sentence, count=1)
    cue = cues.REMEMBER.match(sentence) if sentence.endswith((":", "：")) else None
    return sentence[cue.end() :] if cue else None


def continues(sentence: str, *, stands_alone: bool) -> bool:
    """Whether a sentence after "remember ..." adds to it, and neither stands alone nor asks for something."""
    plain = cues.plain(cues.without_padding(sentence))
    is_apart = stands_alone or cues.TASK.match(plain) or cues.REMEMBER.match(plain)
    is_joined = cues.RULES_OUT.fullmatch(sentence) or cues.CONTINUATION.match(sentence)
    return cues.is_asserted(sentence) and bool(is_joined or (not is_apart and len(set(terms(plain))) > 2))


def _after(cue: str, rest: str) -> tuple[str, MemoryType | None] | None:
    content = cues.TAG_QUESTION.sub("", rest)
    if cues.QUESTION.search(content[-3:]):
        content = cues.REQUEST_TAIL.sub("", content)
    if cues.QUESTION.search(content[-3:]):
        if not re.match(r"\w+ you .*\b(?:that|this:) $", cue, re.I):
            return None  # "remember the bug from last week?"
        content = content.rstrip("?")
    if ":" in cue or not content.lower().startswith("to "):
        return content.strip(), None
    return content[3:], "preference" if cues.HABITUAL.search(content) else "todo"
