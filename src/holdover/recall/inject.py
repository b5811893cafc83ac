"""What is put in front of the model unasked: the brief at a session's start, and the few memories for one prompt."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from holdover.memory import Context, Hit, Turn
from holdover.recall import shared
from holdover.recall.brief import group_of
from holdover.recall.known import known_to_client
from holdover.recall.last_session import last_session_note
from holdover.recall.render import earlier_lines, fits, fits_with, fitting, render
from holdover.recall.summaries import rolled_up, sources_of
from holdover.store.showings import Showings
from holdover.workspace import Workspace

_TOP_UP_ITEMS, _HOT_READ = 2, 30


def brief(space: Workspace, session: str | None, known: str, *, note: bool) -> Context:
    settings = space.settings
    lines = last_session_note(space, session) if note and settings.history and settings.brief_items else []
    lines = lines if fits(lines, settings) else []
    hits = fitting(_not_known(shared.for_brief(space), known), settings.brief_items - bool(lines), settings, lines)
    hits.sort(key=lambda hit: group_of(hit.memory) if hit.memory else 0)
    return _shown(space, "brief", session, render(hits, lines))


def context(space: Workspace, prompt: str, session: str | None, known: str) -> Context:
    from holdover.recall.floor import woken

    return _shown(space, "context", session, *_for_prompt(space, prompt, session, known, woken))


def rehearse(space: Workspace, prompt: str) -> Context:
    """What `context` would give, with nothing revived, counted or recorded."""
    from holdover.recall.floor import as_if_woken

    return _for_prompt(space, prompt, None, "", as_if_woken)[0]


def _for_prompt(
    space: Workspace, prompt: str, session: str | None, known: str, wake: Callable[[Workspace, list[Hit]], list[Hit]]
) -> tuple[Context, list[Turn]]:
    from holdover.recall.choose import choose
    from holdover.recall.earlier import asks_about_the_past, earlier_turns
    from holdover.recall.filters import memory_filter
    from holdover.recall.query import read_query
    from holdover.recall.rank import rank

    space, settings = space._replace(query_vectors={}), space.settings
    query = read_query(space, prompt, session)
    ranking = rank(space, query, memory_filter(space, query), settings.context_items, history=False)
    hits = wake(space, [hit for hit, cut in choose(space, ranking, session, known) if not cut])
    hits = rolled_up(space, hits, session, known)
    hits = shared.for_prompt(space, query, hits, session, known)
    if session and (hot := _top_up(space, session, hits)):
        hot = shared.standing(space, hot)
        hits = fitting(hits + _not_known(hot, known)[:_TOP_UP_ITEMS], settings.context_items, settings)
    turns: list[Turn] = []
    if asks_about_the_past(query) and settings.history and settings.context_items:
        turns = earlier_turns(space, query, session, hits)
        while turns and not fits_with(hits, settings, earlier_lines(query.subject, turns)):
            turns.pop(0)
    return render(hits, earlier_lines(query.subject, turns), condense=True), turns


def _top_up(space: Workspace, session: str, chosen: list[Hit]) -> list[Hit]:
    """Every so many prompts, a long session is given hot memories that it has not had."""
    store, settings = space.store, space.settings
    since = store.now() - timedelta(settings.hot_days)
    if not settings.top_up_prompts or not store.memories.hot(space.scope() or (), since, settings.hot_uses, 1):
        return []
    prompts = store.turns.count_prompts(space.project, session)
    if not prompts or prompts % settings.top_up_prompts:
        return []
    had = store.sessions.shown(session) | {hit.key for hit in chosen} | set(sources_of(chosen))
    hot = store.memories.hot(space.scope() or (), since, settings.hot_uses, _HOT_READ)
    return [
        Hit(0, {"hot": 0}, memory) for memory in hot if memory.id not in had and not memory.has_expired(store.now())
    ]


def _not_known(hits: list[Hit], known: str) -> list[Hit]:
    is_known = known_to_client(known if hits else "")
    return [hit for hit in hits if not is_known(hit.content)]


def _shown(space: Workspace, action: str, session: str | None, result: Context, turns: Sequence[Turn] = ()) -> Context:
    if result.hits or turns:
        ids = [hit.key for hit in result.hits] + sources_of(result.hits)
        with space.store.if_writable(), space.store.writing(bookkeeping=True):
            keys = [shared.shown_key(space, hit) for hit in result.hits] + sources_of(result.hits)
            space.store.sessions.mark_shown(session, keys + [turn.key for turn in turns])
            space.store.table(Showings).add(session, keys)
            space.store.audit.record(action, ids)
    return result
