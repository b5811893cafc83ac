"""Lines from history, for a prompt that asks about an earlier conversation."""

from holdover.memory import Hit, Memory, Turn
from holdover.recall.filters import turn_filter
from holdover.recall.floor import floor_of
from holdover.recall.query import Query
from holdover.recall.rank import hits_at, rank
from holdover.recall.repeats import Said
from holdover.store import files
from holdover.store.searchable import Encoded, Filter
from holdover.text.particulars import particulars
from holdover.text.terms import overlaps, term_ids, terms
from holdover.workspace import Workspace

_MOST_TURNS, _MOST_READ = 3, 40
_RETIRED = ("forgotten", "replaced", "reworded", "pending")


def asks_about_the_past(query: Query) -> bool:
    return "past" in query.cues or ({"vague", "looks back"} <= query.cues and bool(query.periods))


def earlier_turns(space: Workspace, query: Query, session: str | None, shown: list[Hit]) -> list[Turn]:
    """Of other sessions, oldest first. None brings back what was since forgotten or corrected."""
    store = space.store
    ranking = rank(space, query, turn_filter(space), _MOST_READ, history=True)
    floor, seen = floor_of(space, ranking), store.sessions.shown(session) if session else set()
    seen |= {key for hit in shown for key in store.memories.sources(hit.key)}
    said, turns = Said(), list[Turn]()
    for hit in hits_at(space, ranking, range(len(ranking.keys))[:_MOST_READ]):
        if not (turn := hit.turn) or turn.session == session or turn.content == query.text:
            continue
        is_relevant = hit.signals.get("time") if "vague" in query.cues else hit.relevance + _lent(hit) > floor
        is_own = turn.attended or (space.settings.capture_unattended and turn.session != files.SESSION)
        if is_relevant and is_own and said.is_new(turn.content) and not is_out_of_date(space, turn):
            turns.append(turn)
        if len(turns) == _MOST_TURNS:
            break
    return sorted((turn for turn in turns if turn.key not in seen), key=lambda turn: turn.at)


def _lent(hit: Hit) -> float:
    return sum(hit.signals.get(name, 0) for name in ("turn_before", "question_before"))


def is_out_of_date(space: Workspace, turn: Turn) -> bool:
    """Whether it, or the prompt that it answers, said something that no longer stands, or it repeats such a thing."""
    store = space.store
    prompt = turn if turn.role == "user" else store.turns.prompt_before(turn.key)
    for memory in store.memories.from_turn(prompt.key) if prompt else ():
        if _is_retired(memory) or any(old.reason == "reworded" for old in store.memories.by_ids(memory.replaces)):
            return True
    words = Encoded(term_ids(terms(turn.content)))
    nearest = store.memory_index.nearest(words, Filter(space.scope(), _RETIRED), space.settings.candidates)
    return any(_repeats(space, turn, memory) for memory in store.memories.by_ids(nearest))


def _repeats(space: Workspace, turn: Turn, retired: Memory) -> bool:
    """It has most of its words, or a name or a number that went with it."""
    gone, successors = particulars(retired.content), space.store.memories.by_ids([retired.replaced_by or ""])
    gone -= {term for each in successors if each.status == "active" for term in terms(each.content)}
    return not gone.isdisjoint(terms(turn.content)) or overlaps(retired.content, turn.content)


def _is_retired(memory: Memory) -> bool:
    return memory.status in _RETIRED or memory.reason in _RETIRED
