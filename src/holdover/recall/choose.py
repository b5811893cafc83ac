"""Decides which memories go in front of one prompt, and says of each other one what cut it. It changes nothing."""

from typing import NamedTuple

from holdover.memory import Hit
from holdover.recall.boosts import adjusted
from holdover.recall.floor import floor_of, is_too_weak_to_wake
from holdover.recall.known import known_to_client
from holdover.recall.rank import Ranking, hits_at
from holdover.recall.render import fits_with
from holdover.recall.repeats import Said
from holdover.recall.search import unavailable
from holdover.workspace import Workspace

# Read beyond a prompt's places: a few, and one more for each that the session has had, as the best may be among those.
_LEAST_SPARE, _MOST_SPARE = 8, 30
# Beside a strong match, a much weaker one is noise even when it clears the floor.
LEAST_OF_THE_BEST = 0.6
# Places that a health or money fact, or a pinned one, can claim when it bears on the situation at least this surely.
_VITAL_PLACES, _LEAST_CAUTION = 2, 0.3


class Verdict(NamedTuple):
    hit: Hit
    cut: str  # nothing, if it is shown


def choose(space: Workspace, ranking: Ranking, session: str | None, known: str) -> list[Verdict]:
    """Those that clear the floor, best first."""
    settings, floor = space.settings, floor_of(space, ranking)
    if not (places := [place for place, relevance in enumerate(ranking.relevances) if relevance > floor]):
        return []
    cautions = ranking.levels_of("caution")
    vital = [place for place in places if cautions[place] >= _LEAST_CAUTION][:_LEAST_SPARE]
    seen = space.store.sessions.shown(session) if session else set()
    read = sorted({*places[: settings.context_items + min(_LEAST_SPARE + len(seen), _MOST_SPARE)], *vital})
    hits = adjusted(space, ranking.query, found := hits_at(space, ranking, read))
    vital_keys = {ranking.keys[place] for place in vital}
    cuts = _cuts_by_relevance(space, ranking, found, vital_keys)

    is_known, said, chosen = known_to_client(known), Said(), list[Hit]()
    claims = [hit for hit in hits if hit.key in vital_keys and not cuts[hit.key] and hit.key not in seen]
    claims = claims[: min(_VITAL_PLACES, settings.context_items // 2)]
    for hit in [*claims, *(hit for hit in hits if hit not in claims and not cuts[hit.key])]:
        if len(chosen) >= settings.context_items:
            cuts[hit.key] = "past the limit of items"
        elif not said.is_new(hit.content):
            cuts[hit.key] = "repeats another"
        elif hit.key in seen:
            cuts[hit.key] = "already shown in this session"
        elif is_known(hit.content):
            cuts[hit.key] = "already loaded by the client"
        elif not fits_with([*chosen, hit], settings):
            cuts[hit.key] = "past the budget of tokens"
        else:
            chosen.append(hit)
    return [Verdict(hit, cuts[hit.key]) for hit in hits]


def _cuts_by_relevance(space: Workspace, ranking: Ranking, hits: list[Hit], vital: set[str]) -> dict[str, str]:
    asleep = [hit.key for hit in hits if hit.memory and is_too_weak_to_wake(space, ranking, hit.memory)]
    cuts = {hit.key: unavailable(space, ranking, hit) or "archived" * (hit.key in asleep) for hit in hits}
    usable = [hit for hit in hits if not cuts[hit.key]]
    if "back then" in ranking.query.cues and any(hit.signals.get("time") for hit in usable):
        cuts |= {hit.key: "from another time" for hit in usable if not hit.signals.get("time") and hit.key not in vital}
        usable = [hit for hit in usable if not cuts[hit.key]]
    least = LEAST_OF_THE_BEST * max((hit.relevance for hit in usable), default=0)
    return cuts | {
        hit.key: "much weaker than the best" for hit in usable if hit.relevance < least and hit.key not in vital
    }
