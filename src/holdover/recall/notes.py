"""What goes beside one prompt of an app: the standing memories and the relevant ones, less those already in view."""

from collections.abc import Sequence
from contextlib import suppress

from holdover.errors import NotFoundError
from holdover.memory import DORMANT, Context, Hit, Memory
from holdover.recall import shared
from holdover.recall.choose import choose
from holdover.recall.earlier import asks_about_the_past, earlier_turns
from holdover.recall.filters import memory_filter
from holdover.recall.floor import woken
from holdover.recall.query import read_query
from holdover.recall.rank import rank
from holdover.recall.render import earlier_lines, fits_with, fitting, render
from holdover.recall.summaries import rolled_up, sources_of
from holdover.store.exchanges import Exchange
from holdover.text.fence import defused
from holdover.text.lines import one_line
from holdover.workspace import Workspace

_CONVENTION = 4  # the least importance of one


def note_for(space: Workspace, prompt: str, exchange: Exchange, in_view: Sequence[Memory]) -> Context:
    """It leaves no trace: the caller records the note once it is sure to be sent."""
    settings, had = space.settings, {each for memory in in_view for each in (memory.id, *memory.summarises)}

    def is_news(hit: Hit) -> bool:
        """A prompt that is sent again may have been captured since."""
        return hit.key not in had and not (hit.memory and hit.memory.source_turn == exchange.id)

    query, relevant = read_query(space, prompt, exchange.session), []
    if query.text:
        ranking = rank(space, query, memory_filter(space, query), settings.context_items, history=False)
        known = "\n".join(memory.content for memory in in_view)
        own = woken(space, [hit for hit, cut in choose(space, ranking, None, known) if not cut and is_news(hit)])
        relevant = shared.for_prompt(space, query, rolled_up(space, own, None, known), None, known)
    relevant = list(filter(is_news, relevant))
    had.update([hit.key for hit in relevant], sources_of(relevant))
    hits = relevant + list(filter(is_news, _standing(space)))
    hits = hits if fits_with(hits, settings) else fitting(hits, len(hits), settings)
    is_looking_back = asks_about_the_past(query) and settings.history and settings.context_items
    turns = earlier_turns(space, query, exchange.session, hits) if is_looking_back else []
    while turns and not fits_with(hits, settings, earlier_lines(query.subject, turns)):
        turns.pop(0)
    return render(hits, earlier_lines(query.subject, turns))


def still_true(space: Workspace, exchanges: Sequence[Exchange]) -> dict[str, list[Memory]]:
    """By exchange, the memories of each note that may be sent again: none was since retired or reworded."""
    ids = list({memory_id for exchange in exchanges for memory_id in exchange.memory_ids.split()})
    memories = _own_or_shared(space, ids) if ids else {}
    return {
        exchange.id: [memories[memory_id] for memory_id in exchange.memory_ids.split()]
        for exchange in exchanges
        if exchange.content and all(_holds(memories.get(each), exchange) for each in exchange.memory_ids.split())
    }


def _own_or_shared(space: Workspace, ids: list[str]) -> dict[str, Memory]:
    own = [Hit(0, {}, memory) for memory in space.store.memories.by_ids(ids)]
    found = {hit.key: hit.memory for hit in shared.standing(space, own) if hit.memory}
    for memory_id in set(ids) - {hit.key for hit in own}:
        with suppress(NotFoundError):
            found[memory_id] = shared.get(space, memory_id)
    return found


def _standing(space: Workspace) -> list[Hit]:
    """The part of the brief that bears on any prompt. Every call needs it, so it is kept for an hour or a change."""

    def read() -> list[Hit]:
        hits = [hit for hit in shared.for_brief(space) if hit.memory and _is_standing(hit.memory)]
        return hits[: space.settings.brief_items]

    if shared.listing(space, 1):  # a teammate's change does not show in this store's index
        return read()
    index, hour = space.store.memory_index, space.store.now().timestamp() // 3_600
    with index.current():
        return index.derived(("standing", space.project, hour), read)


def _is_standing(memory: Memory) -> bool:
    return memory.type == "preference" or memory.importance >= _CONVENTION


def _holds(memory: Memory | None, exchange: Exchange) -> bool:
    if not memory:
        return False
    words = f"] {defused(one_line(memory.content))}"  # all of its line, or all up to the next memory on it
    if f"{words}\n" not in exchange.content and f"{words} [" not in exchange.content:
        return False
    # A question about the past may be given a retired memory, which its line then marks as such.
    return memory.status == "active" or memory.reason in DORMANT or f" {memory.reason}] " in _line(memory, exchange)


def _line(memory: Memory, exchange: Exchange) -> str:
    return exchange.content.partition(memory.short_id)[2].partition("\n")[0]
