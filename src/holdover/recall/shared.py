"""Mixes what a person's teams have shared into what their own store gave. With no team, each of these is one SELECT."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from holdover import teams
from holdover.errors import NotFoundError, StoreError
from holdover.memory import PINNED, Hit, Memory
from holdover.recall.brief import brief_hits, candidates
from holdover.recall.render import fitting
from holdover.store.teams import Copies
from holdover.teams import TeamSpace
from holdover.workspace import Workspace

if TYPE_CHECKING:
    from holdover.recall.query import Query
    from holdover.recall.repeats import Said

_MOST_SPARE = 30  # read beyond a prompt's places, as the best may be ones that the session has had


def for_brief(space: Workspace) -> list[Hit]:
    """The person's own and the team's, in order of their claim to a place."""
    if not (joined := _readable(space)):
        return brief_hits(space, candidates(space))
    from holdover.recall.repeats import Said

    with space.store.if_writable():
        space.store.after_edit()  # in case a process died between changing a memory and withdrawing its copy
    own, said = _standing(space, joined, candidates(space)), Said()
    theirs = [team.outward(copy) for team in joined for copy in candidates(team.space) if _is_theirs(space, copy)]
    for memory in own:
        said.is_new(memory.content)
    return brief_hits(space, own + [copy for copy in theirs if said.is_new(copy.content)])


def for_prompt(space: Workspace, query: Query, own: list[Hit], session: str | None, known: str) -> list[Hit]:
    if not (joined := _readable(space)):
        return own
    from holdover.recall.choose import LEAST_OF_THE_BEST
    from holdover.recall.repeats import Said

    seen = space.store.sessions.shown(session) if session else set()
    theirs = [hit for team in joined for hit in _relevant(space, team, query, known, len(seen))]
    own, said = _standing_hits(space, joined, own), Said()
    # One that the session has had from its own store is not given again in a teammate's words.
    for memory in space.store.memories.by_ids(sorted(seen)) if theirs else ():
        said.is_new(memory.content)
    fresh = [hit for hit in _not_repeating(said, own, theirs) if shown_key(space, hit) not in seen]
    least = LEAST_OF_THE_BEST * max((hit.relevance for hit in own + theirs), default=0)
    # What the person's own store holds as vital keeps its place, whatever the team has.
    vital = [hit for hit in own if hit.memory and (hit.memory.sensitive or hit.memory.importance == PINNED)]
    rest = [hit for hit in own + fresh if hit not in vital and hit.relevance >= least]
    return _best_first(fitting(vital + _best_first(rest), space.settings.context_items, space.settings))


def for_search(
    space: Workspace, search: Callable[[Workspace], list[Hit]], limit: int, all_projects: bool = False
) -> list[Hit]:
    own = search(space := space._replace(query_vectors={}))
    if not (joined := _readable(space, all_projects)):
        return own
    from holdover.recall.repeats import Said

    own = _standing_hits(space, joined, own)
    theirs = [hit for team in joined for hit in _of_others(space, team, search(team.space))]
    return _best_first(own + _not_repeating(Said(), own, theirs))[:limit]


def standing(space: Workspace, own: list[Hit]) -> list[Hit]:
    return _standing_hits(space, _readable(space), own)


def shown_key(space: Workspace, hit: Hit) -> str:
    """An author cannot reach into others' sessions, so a new wording must be a new key."""
    memory = hit.memory
    return f"{hit.key}@{memory.said_at.timestamp():.3f}" if memory and _is_theirs(space, memory) else hit.key


def listing(space: Workspace, limit: int | None) -> list[Memory]:
    found = [
        team.outward(copy)
        for team in teams.of(space)
        for copy in team.space.store.memories.listing(None, "active", None, limit)
    ]
    return sorted(found, key=lambda copy: copy.said_at, reverse=True)[:limit]


def get(space: Workspace, memory_id: str) -> Memory:
    """The person's own, or else a team's."""
    try:
        return marked(space, [space.store.memories.get(memory_id)])[0]
    except NotFoundError:
        for team in teams.of(space, all_projects=True):
            with suppress(NotFoundError):
                return team.outward(team.space.store.memories.get(memory_id))
        raise


def holder(space: Workspace, memory_id: str | None) -> Workspace:
    """The team's, if this is what another member shared in this project."""
    for team in teams.of(space) if memory_id else ():
        with suppress(NotFoundError):
            if _is_theirs(space, team.space.store.memories.get(memory_id or "")):
                return team.space
    return space


def chain(space: Workspace, memory: Memory) -> list[Memory]:
    """Of another member's, that is only what was shared before and after it."""
    for team in teams.of(space._replace(project=memory.project)) if _is_theirs(space, memory) else ():
        for copy in team.space.store.memories.by_ids([memory.id]):
            return list(map(team.outward, team.space.store.memories.chain(copy)))
    return space.store.memories.chain(memory)


def marked(space: Workspace, own: list[Memory]) -> list[Memory]:
    """Those that the person has shared name them as the author."""
    user = space.store.user
    ids = {each for team in _readable(space, True) for each in team.space.store.table(Copies).ids(user)}
    return [memory._replace(author=user) if memory.id in ids else memory for memory in own] if ids else own


def _readable(space: Workspace, all_projects: bool = False) -> list[TeamSpace]:
    """A team's store that is damaged must not cost the person their own."""
    try:
        return teams.of(space, all_projects)
    except StoreError as error:
        from holdover.logs import log

        log.error("Shared memories are left out. %s", error)
        return []


def _relevant(space: Workspace, team: TeamSpace, query: Query, known: str, had: int) -> Iterator[Hit]:
    from holdover.recall.choose import choose
    from holdover.recall.filters import memory_filter
    from holdover.recall.rank import rank

    places = space.settings.context_items + min(had, _MOST_SPARE)
    there = team.space._replace(settings=space.settings._replace(context_items=places))
    ranking = rank(there, query, memory_filter(there, query), places, history=False)
    return _of_others(space, team, [hit for hit, cut in choose(there, ranking, None, known) if not cut])


def _of_others(space: Workspace, team: TeamSpace, hits: list[Hit]) -> Iterator[Hit]:
    for hit in hits:
        if hit.memory and _is_theirs(space, hit.memory):
            yield hit._replace(memory=team.outward(hit.memory))


def _is_theirs(space: Workspace, memory: Memory) -> bool:
    return memory.author not in (None, space.store.user)


def _standing(space: Workspace, joined: list[TeamSpace], own: Sequence[Memory]) -> list[Memory]:
    """Less those that the person shared and a teammate has since corrected. Their store is left as it is."""
    summarised = space.store.memories.by_ids([source for memory in own for source in memory.summarises])
    said_at = {memory.id: memory.said_at for memory in [*own, *summarised]}
    corrected, authors = set(), {}
    for team in joined:
        memories = team.space.store.memories
        for copy in memories.by_ids(list(said_at)):
            if not _is_theirs(space, copy):
                authors[copy.id] = copy.author
                if copy.replaced_by and memories.current_of(copy).said_at >= said_at[copy.id]:
                    corrected.add(copy.id)
    kept = [memory for memory in own if corrected.isdisjoint([memory.id, *memory.summarises])]
    return [memory._replace(author=authors.get(memory.id)) for memory in kept]


def _standing_hits(space: Workspace, joined: list[TeamSpace], own: list[Hit]) -> list[Hit]:
    standing = {memory.id: memory for memory in _standing(space, joined, [hit.memory for hit in own if hit.memory])}
    return [hit._replace(memory=standing[hit.key]) for hit in own if hit.key in standing]


def _not_repeating(said: Said, own: list[Hit], theirs: list[Hit]) -> list[Hit]:
    for hit in own:
        said.is_new(hit.content)
    return [hit for hit in _best_first(theirs) if said.is_new(hit.content)]


def _best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)
