"""What adjusts a score beyond the match itself, and the simple presets that the fitted ranking is compared with."""

from holdover.memory import PINNED, Hit
from holdover.recall.freshness import faded, freshness, use
from holdover.recall.query import Query
from holdover.recall.rank import fitted_weights
from holdover.recall.routes import DAY, wanted_types
from holdover.text.vocabulary import STARTER_TAGS, tags_in
from holdover.weights import weights_of
from holdover.workspace import Workspace

_TURN_IMPORTANCE = 0.5


def adjusted(space: Workspace, query: Query, hits: list[Hit]) -> list[Hit]:
    """Best first."""
    if space.settings.ranking != "fitted":
        hits = _by_preset(space, query, hits)
    elif hits and hits[0].memory:
        hits = [_boosted(space, query, hit) for hit in hits]
    return sorted(hits, key=lambda hit: -hit.score)


def with_signals(hit: Hit, signals: dict[str, float]) -> Hit:
    return hit._replace(score=sum(signals.values()), signals=signals)


def _boosted(space: Workspace, query: Query, hit: Hit) -> Hit:
    weights, relevance = fitted_weights(space), max(hit.relevance, 0)
    boosts = {name: relevance * weights[name] * level for name, level in _levels(space, query, hit).items() if level}
    return with_signals(hit, hit.signals | boosts)


def _levels(space: Workspace, query: Query, hit: Hit) -> dict[str, float]:
    """Each from 0 to 1."""
    now, asked_tags = space.store.now(), query.topics & STARTER_TAGS.keys()
    if not (memory := hit.memory):
        assert hit.turn
        return {
            "tags": len(asked_tags.intersection(tags_in(hit.turn.content))) / len(asked_tags) if asked_tags else 0,
            "importance": _TURN_IMPORTANCE,
            "freshness": faded((now - hit.turn.at).total_seconds() / DAY, space.settings),
        }
    shared_tags = query.topics.intersection(memory.tags)
    return {
        "type": memory.type in wanted_types(query),
        "tags": len(shared_tags) / max(1, len(asked_tags | shared_tags)),
        "importance": (memory.importance - 1) / (PINNED - 1),
        "confidence": memory.confidence,
        "use": use(memory),
        "freshness": freshness(memory, now, space.settings),
        "project": memory.project is not None,
    }


def _by_preset(space: Workspace, query: Query, hits: list[Hit]) -> list[Hit]:
    """A match counts as a share of the best one, so that every level runs from 0 to 1."""
    weights = weights_of(space.settings.ranking, space.settings.weights)
    matches = [{"relevance": hit.relevance} | hit.signals for hit in hits]
    bests = {name: max([1e-9, *(each[name] for each in matches)]) for name in ("relevance", "meaning", "keywords")}
    scored = []
    for hit, match in zip(hits, matches, strict=True):
        levels = _levels(space, query, hit) | {name: max(match[name], 0) / best for name, best in bests.items()}
        scored.append(with_signals(hit, {name: weight * levels.get(name, 0) for name, weight in weights.items()}))
    return scored
