"""Counts a memory as used when a reply draws on it: when the reply has words of it that the prompt had not."""

import re
from collections.abc import Iterable

from holdover.memory import Memory, Turn
from holdover.store.showings import Showings
from holdover.text.particulars import particulars
from holdover.text.terms import terms, weight_of
from holdover.workspace import Workspace

_PASSAGE = re.compile(r"\n\s*\n")
_SAYS_NOTHING = frozenset(terms("user use prefer like always never must only need want decided 用户 使用 喜欢 必须"))
_LEAST_WORDS, _LEAST_SHARE, _MOST_OF_IT = 2, 0.3, 0.5


def note_use(space: Workspace, replies: Iterable[Turn], given: Iterable[Turn]) -> None:
    """For replies that have just been stored. With history off, only the `given` turns have their words."""
    store, texts = space.store, {turn.key: turn.content for turn in given}
    for reply in replies:
        if not (memories := store.memories.by_ids(store.sessions.unused(reply.session))):
            return
        prompt = store.turns.prompt_before(reply.key)
        asked = set(terms(prompt.content or texts.get(prompt.key, "") if prompt else ""))
        passages = [set(terms(passage)) for passage in _PASSAGE.split(reply.content)]
        for memory in memories:
            if memory.short_id in reply.content or draws_on(memory, asked, passages):
                store.sessions.mark_used(reply.session, memory.id)
                store.table(Showings).note_use(reply.session, memory.id)


def draws_on(memory: Memory, asked: set[str], passages: list[set[str]]) -> bool:
    """A long reply holds any few words somewhere, so they must stand in one paragraph."""
    own = {term for term in terms(memory.content) if term.isascii() or len(term) > 1} - asked - _SAYS_NOTHING
    particular = own & particulars(memory.content)
    for passage in passages:
        share = weight_of(shared := own & passage) / max(weight_of(own), 1)
        if shared & particular or share >= (_LEAST_SHARE if len(shared) >= _LEAST_WORDS else _MOST_OF_IT):
            return True
    return False
