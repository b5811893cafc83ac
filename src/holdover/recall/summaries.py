"""When a question is about a whole topic, its summary is preferred to the separate memories."""

from collections.abc import Sequence

from holdover.memory import Hit
from holdover.recall.known import known_to_client
from holdover.recall.render import fits_with
from holdover.store.summaries import Summaries
from holdover.workspace import Workspace

_LEAST_MATCHED, _ENOUGH_MATCHED = 2, 3  # or half of its sources
_LEAST_OF_THE_BEST = 0.75


def summaries_for(space: Workspace, hits: Sequence[Hit]) -> list[tuple[Hit, list[Hit]]]:
    """Each with the hits that it covers, best first, and with the first one's score.

    A question about one statement matches that one far better than its neighbours, and gets no summary.
    """
    if len(hits) < _LEAST_MATCHED or not space.settings.summaries:
        return []
    if not (links := space.store.table(Summaries).of([hit.key for hit in hits])):
        return []
    least, found = _LEAST_OF_THE_BEST * max(hit.relevance for hit in hits), []
    for summary in space.store.memories.by_ids(list(dict.fromkeys(links.values()))):
        covered = [hit for hit in hits if hit.key in summary.summarises]
        matched = sum(hit.relevance >= max(least, space.settings.relevance_floor) for hit in covered)
        needed = min(_ENOUGH_MATCHED, max(_LEAST_MATCHED, len(summary.summarises) / 2))
        if summary.status == "active" and matched >= needed:
            found.append((covered[0]._replace(memory=summary), covered))
    return found


def led_by_summaries(space: Workspace, hits: list[Hit], limit: int) -> list[Hit]:
    """For a search. The sources follow their summary, and only one of them ever gives up its place to it."""
    hits = list(hits)
    for summary, covered in summaries_for(space, hits):
        hits.insert(hits.index(covered[0]), summary)
        if len(hits) > limit:
            hits.remove(covered[-1])
    return hits


def rolled_up(space: Workspace, hits: list[Hit], session: str | None, known: str) -> list[Hit]:
    """For a prompt. A summary takes its sources' place, unless that would say something a second time."""
    for summary, covered in summaries_for(space, hits):
        had, is_known = space.store.sessions.shown(session) if session else set(), known_to_client(known)
        sources = space.store.memories.by_ids(sources_of([summary]))
        fewer = [summary if hit is covered[0] else hit for hit in hits if hit is covered[0] or hit not in covered]
        if not any(each.id in had or is_known(each.content) for each in sources) and fits_with(fewer, space.settings):
            hits = fewer
    return hits


def sources_of(hits: Sequence[Hit]) -> list[str]:
    """The ids of the memories that the summaries among them stand for."""
    return [source_id for hit in hits if hit.memory for source_id in hit.memory.summarises]
