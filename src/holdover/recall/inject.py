"""What is put in front of the model unasked: the brief at a session's start, and the few memories for one prompt."""

import re
from collections.abc import Iterable

from holdover.memory import Context, Hit
from holdover.recall.brief import brief_hits, group_of
from holdover.recall.last_session import last_session_note
from holdover.recall.render import fits, fitting, render
from holdover.workspace import Workspace

_SPARE_HITS = 10
# Beside a strong match, a much weaker one is noise even when it clears the floor.
_LEAST_OF_THE_BEST = 0.6


def brief(space: Workspace, session: str | None, known: str, *, note: bool) -> Context:
    settings = space.settings
    lines = last_session_note(space, session) if note and settings.history and settings.brief_items else []
    lines = lines if fits(lines, settings) else []
    hits = fitting(_not_known(brief_hits(space), known), settings.brief_items - bool(lines), settings, lines)
    hits.sort(key=lambda hit: group_of(hit.memory) if hit.memory else 0)
    return _shown(space, "brief", session, render(hits, lines))


def context(space: Workspace, prompt: str, session: str | None, known: str) -> Context:
    from holdover.recall.rank import find_memories

    settings = space.settings
    hits = find_memories(space, prompt, settings.context_items + _SPARE_HITS, gated=True)
    seen = space.store.sessions.shown(session) if session and hits else set()
    fresh = (hit for hit in hits if hit.memory and hit.memory.id not in seen)
    strong = (hit for hit in fresh if hit.score >= _LEAST_OF_THE_BEST * hits[0].score)
    return _shown(
        space, "context", session, render(fitting(_not_known(strong, known), settings.context_items, settings))
    )


def _not_known(hits: Iterable[Hit], known: str) -> list[Hit]:
    """Leaves out what the client loads anyway. Only a whole sentence counts: "never use npm" holds "use npm"."""
    hits = list(hits)
    if not hits or not known:
        return hits
    sentences = set(_bare_sentences(known))
    return [hit for hit in hits if hit.memory and not sentences.issuperset(_bare_sentences(hit.memory.content))]


def _bare_sentences(text: str) -> list[str]:
    parts = re.split(r"[\n。]|\.\s|: | — ", text.casefold())
    return [words for part in parts if (words := " ".join(re.findall(r"\w+", part)))]


def _shown(space: Workspace, action: str, session: str | None, result: Context) -> Context:
    if ids := [hit.memory.id for hit in result.hits if hit.memory]:
        with space.store.if_writable(), space.store.writing(bookkeeping=True):
            space.store.sessions.mark_shown(session, ids)
            space.store.audit.record(action, ids)
    return result
