"""Decides which memories go in front of one prompt, and says of each other one what cut it. It changes nothing."""

from typing import NamedTuple

from holdover.memory import Hit
from holdover.recall.boosts import adjusted
from holdover.recall.floor import floor_of
from holdover.recall.known import known_to_client
from holdover.recall.rank import Ranking, hits_at
from holdover.recall.render import fits_with
from holdover.recall.repeats import Said
from holdover.recall.search import unavailable
from holdover.workspace import Workspace

# Enough to fill a prompt's places when the best have all been shown before.
_MOST_READ = 25
# Beside a strong match, a much weaker one is noise even when it clears the floor.
_LEAST_OF_THE_BEST = 0.6


class Verdict(NamedTuple):
    hit: Hit
    cut: str  # nothing, if it is shown


def choose(space: Workspace, ranking: Ranking, session: str | None, known: str) -> list[Verdict]:
    """Those that clear the floor, best first."""
    settings, floor = space.settings, floor_of(space, ranking)
    places = [place for place, relevance in enumerate(ranking.relevances) if relevance > floor]
    if not (hits := hits_at(space, ranking, places[: settings.context_items + _MOST_READ]) if places else []):
        return []
    cuts = {hit.key: unavailable(space, ranking, hit) for hit in hits}
    usable = [hit for hit in hits if not cuts[hit.key]]
    if "looks back" in ranking.query.cues and any(hit.signals.get("time") for hit in usable):
        cuts |= {hit.key: "from another time" for hit in usable if not hit.signals.get("time")}
    best = max((hit.relevance for hit in usable if not cuts[hit.key]), default=0)
    for hit in usable:
        if hit.relevance < _LEAST_OF_THE_BEST * best and not hit.signals.get("caution", 0) > floor / 4:
            cuts[hit.key] = cuts[hit.key] or "much weaker than the best"

    seen, is_known = space.store.sessions.shown(session) if session else set(), known_to_client(known)
    said, chosen, verdicts = Said(), list[Hit](), []
    for hit in adjusted(space, ranking.query, hits):
        if not (cut := cuts[hit.key]):
            if len(chosen) >= settings.context_items:
                cut = "past the limit of items"
            elif not said.is_new(hit.content):
                cut = "repeats a better one"
            elif hit.key in seen:
                cut = "already shown in this session"
            elif is_known(hit.content):
                cut = "already loaded by the client"
            elif not fits_with([*chosen, hit], settings):
                cut = "past the budget of tokens"
            else:
                chosen.append(hit)
        verdicts.append(Verdict(hit, cut))
    return verdicts
