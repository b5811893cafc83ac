"""What a prompt would be given, word for word, and what would be cut. It changes nothing."""

from typing import NamedTuple

from holdover.memory import Hit
from holdover.recall import inject
from holdover.recall.summaries import sources_of
from holdover.recall.why import Explanation, why
from holdover.text.lines import estimated_tokens
from holdover.workspace import Workspace

_CANDIDATES = 12


class Preview(NamedTuple):
    text: str
    tokens: int  # estimated, as the budget is
    most_tokens: int
    given: list[Hit]
    reading: Explanation  # its fates are those of the memories that are cut


def preview(space: Workspace, prompt: str) -> Preview:
    context = inject.rehearse(space, prompt)
    explained = why(space, prompt, None, _CANDIDATES, history=False, session=None, known="")
    given, summarised = {hit.key for hit in context.hits}, sources_of(context.hits)
    # `why` stops short of the last two steps, in which a summary or a team's memories may take a place.
    cut = [
        fate._replace(shown=False, cut=fate.cut or ("in a summary" if fate.hit.key in summarised else "gave way"))
        for fate in explained.fates
        if fate.hit.key not in given
    ]
    tokens = estimated_tokens(context.text)
    return Preview(context.text, tokens, space.settings.inject_tokens, context.hits, explained._replace(fates=cut))
