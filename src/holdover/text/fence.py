"""The fence around text that Holdover puts in front of a model."""

import re

OPEN, CLOSE = "<holdover-memory>", "</holdover-memory>"

# Our own fence, and the tags that clients wrap around it.
_FENCE_LIKE = re.compile(r"[<＜](?=\s{0,9}/?\s{0,9}(?:holdover|system))", re.I)


def defused(text: str) -> str:
    """Stored text that cannot close the fence, or open one of the client's."""
    return _FENCE_LIKE.sub("&lt;", text)


def without_injected(text: str) -> str:
    """Without this, memories that a client echoes back would be captured again."""
    first, *fenced = text.split(f"{OPEN}\n")
    return first + "".join(part.partition(CLOSE)[2] for part in fenced)
