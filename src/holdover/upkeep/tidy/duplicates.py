"""Finds memories that say nothing that another does not. Imports, moved projects and revivals leave such pairs.

Only statements that share a claim are compared, so the work grows in step with the store.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from holdover.capture.claims import read
from holdover.capture.judge import Verdict, judge
from holdover.capture.merge import is_fuller
from holdover.memory import Memory
from holdover.text.terms import normalise

_MOST_COMPARED = 20


def duplicates(memories: Iterable[Memory], is_checked: Callable[[str], bool]) -> Iterator[tuple[Memory, Memory]]:
    """Of one project. Yields the one that stays and the one that it absorbs, which then takes no further part."""
    holders: dict[Hashable, list[Memory]] = defaultdict(list)
    readings = [(memory, _claims(memory)) for memory in sorted(memories, key=lambda each: (each.created_at, each.id))]
    # With the fullest first, whatever holds all of a statement's claims has been seen before it.
    for memory, claims in sorted(readings, key=lambda reading: -len(reading[1])):
        rivals = min((holders[claim] for claim in claims), key=len)[-_MOST_COMPARED:]
        twin = next((other for other in rivals if _are_one(other, memory, is_checked)), None)
        if twin and not is_fuller(memory.content, twin.content):
            yield twin, memory
            continue
        if twin:
            yield memory, twin
            for claim in _claims(twin):
                holders[claim].remove(twin)
        for claim in claims:
            holders[claim].append(memory)


def _claims(memory: Memory) -> set[Hashable]:
    claims: list[Hashable] = [(claim.subject, claim.value, claim.holds) for claim in read(memory.content).claims]
    return {(memory.type == "todo", claim) for claim in claims or [normalise(memory.content).casefold()]}


def _are_one(one: Memory, other: Memory, is_checked: Callable[[str], bool]) -> bool:
    """Two that the person has looked at, and left side by side, stay so."""
    return judge(one.content, other.content) is Verdict.SAME and not (is_checked(one.id) and is_checked(other.id))
