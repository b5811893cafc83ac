"""A deliberate search: the best rows however weak, with near-repeats last. It changes nothing."""

from collections.abc import Iterator

from holdover.memory import Hit
from holdover.recall.boosts import adjusted, with_signals
from holdover.recall.filters import usual_states
from holdover.recall.floor import is_too_weak_to_list
from holdover.recall.freshness import has_lapsed
from holdover.recall.rank import Ranking, fitted_weights, hits_at
from holdover.recall.repeats import Said
from holdover.store.searchable import Facet
from holdover.text.chunks import excerpt
from holdover.workspace import Workspace

_SPARE_MEMORIES, _SPARE_TURNS = 10, 2  # a boost may lift a memory some places
_PRESET_ROWS = 50
_MOST_COMPARED = 100
_RERANKED_CHARACTERS = 400


def best_hits(space: Workspace, ranking: Ranking, limit: int) -> list[Hit]:
    settings = space.settings
    wanted = max(limit, settings.rerank_items if settings.rerank else 0)
    said, distinct, repeats = Said(), list[Hit](), list[Hit]()
    for hit in _in_order(space, ranking, wanted) if limit else ():
        (distinct if len(distinct) > _MOST_COMPARED or said.is_new(hit.content) else repeats).append(hit)
        if len(distinct) == wanted:
            break
    return ((_reranked(space, ranking, distinct) if settings.rerank else distinct) + repeats)[:limit]


def unavailable(space: Workspace, ranking: Ranking, hit: Hit) -> str:
    """Why a row cannot be a result, if it cannot. It is judged as it is now, not as it was when ranked."""
    wanted = ranking.wanted
    if not (memory := hit.memory):
        return ""
    if wanted.projects is not None and (memory.project or "") not in wanted.projects:
        return "in another project"
    if not wanted.allows(Facet(memory.status, memory.reason or "", memory.type, memory.tags, memory.project or "")):
        return memory.reason or memory.status
    if wanted.states != usual_states(ranking.query):  # a status was asked for
        return ""
    if has_lapsed(memory, space.store.now()) and "past" not in ranking.query.cues:
        return "expired"
    return "archived" * is_too_weak_to_list(space, ranking, memory)


def _in_order(space: Workspace, ranking: Ranking, count: int) -> Iterator[Hit]:
    """A page at a time, so that only the rows that are needed are read."""
    page = count + (_SPARE_TURNS if ranking.of_turns else _SPARE_MEMORIES)
    page = page if space.settings.ranking == "fitted" else max(page, _PRESET_ROWS)
    for start in range(0, len(ranking.keys), page):
        hits = hits_at(space, ranking, range(len(ranking.keys))[start : start + page])
        yield from adjusted(space, ranking.query, [hit for hit in hits if not unavailable(space, ranking, hit)])


def _reranked(space: Workspace, ranking: Ranking, hits: list[Hit]) -> list[Hit]:
    """The cross-encoder's opinion is added to the score: alone, it ranks worse than the score does."""
    from holdover.models import loader

    read, rest = hits[: space.settings.rerank_items], hits[space.settings.rerank_items :]
    if len(read) < 2 or space.model == "none" or not (model := loader.load_reranker(download=space.model == "fetch")):
        return hits
    opinions = model.scores(ranking.query.text, [_passage(ranking, hit) for hit in read])
    weight, lowest = fitted_weights(space)["rerank"], min(opinions)
    read = [
        with_signals(hit, hit.signals | {"rerank": weight * (opinion - lowest)})
        for hit, opinion in zip(read, opinions, strict=True)
    ]
    return sorted(read, key=lambda hit: -hit.score) + rest


def _passage(ranking: Ranking, hit: Hit) -> str:
    passage = excerpt(hit.content, ranking.query.text, _RERANKED_CHARACTERS)[:_RERANKED_CHARACTERS]
    return f"{hit.turn.name}: {passage}" if hit.turn and hit.turn.name else passage
