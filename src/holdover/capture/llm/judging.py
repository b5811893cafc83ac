"""Has the language model judge new memories against known ones, many pairs to a call."""

from collections.abc import Sequence

from holdover.capture.claims import read
from holdover.capture.drafts import Draft
from holdover.capture.judge import Verdict, judge
from holdover.capture.llm.ask import Answer, MaySend, ask
from holdover.capture.merge import merge_stored
from holdover.capture.reconcile import (
    Related,
    candidates,
    in_order,
    reconciling,
    settle,
    vectors_to_judge,
    what_may_follow,
)
from holdover.capture.weigh import Statement, could_be_related
from holdover.memory import Memory
from holdover.workspace import Workspace

_MOST_STATEMENTS, _MOST_CHARACTERS = 20, 8_000
_LONGEST_STATEMENT = 1_000  # a longer one is left to the local judge: judging only its start would be unsafe

Comparisons = list[tuple[Memory, list[Memory]]]


class Judgement(Answer):
    n: int
    same_as: list[int]
    contradicts: list[int]
    unsure: list[int] = []  # noqa: RUF012 - pydantic copies it


class Judgements(Answer):
    verdicts: list[Judgement]


def judge_waiting(space: Workspace, session: str, may_send: MaySend) -> bool:
    """One call's worth of a session's new memories. Returns whether any is left."""
    store = space.store
    comparisons, taken = _comparisons(space, store.unjudged.of(session, _MOST_STATEMENTS), may_send)
    known = list({other.id: other for _, others in comparisons for other in others}.values())
    numbers = {other.id: number for number, other in enumerate(known, len(comparisons) + 1)}
    given = {
        "statements": [
            {"n": number, "text": memory.content, "compare": [numbers[other.id] for other in others]}
            for number, (memory, others) in enumerate(comparisons, 1)
        ],
        "known": [{"n": numbers[other.id], "text": other.content} for other in known],
    }
    answers = (
        {each.n: each for each in ask(space, "judge", given, Judgements, len(comparisons)).verdicts}
        if comparisons
        else {}
    )
    with reconciling(space):
        for number, (memory, others) in enumerate(comparisons, 1):
            if number in answers and store.unjudged.take(memory.id):  # false if the person has answered meanwhile
                for other in others:
                    _apply(space, memory, other, _verdict(answers[number], numbers[other.id], memory, other))
        for memory_id in taken:
            store.unjudged.take(memory_id)
    return bool(store.unjudged.of(session, 1))


def _comparisons(space: Workspace, memory_ids: Sequence[str], may_send: MaySend) -> tuple[Comparisons, list[str]]:
    """Also the ids that this deals with, which include those that need no call."""
    comparisons: Comparisons = []
    taken: list[str] = []
    texts: set[str] = set()
    memories = {memory.id: memory for memory in space.store.memories.by_ids(memory_ids)}
    for memory_id in memory_ids:
        if sum(map(len, texts)) > _MOST_CHARACTERS:
            break
        memory = memories.get(memory_id)
        rivals = _rivals(space, memory) if memory and _can_be_judged(memory) and may_send(memory.project) else []
        if memory and (others := [other for other in rivals if other.id not in taken]):
            comparisons.append((memory, others))
            texts |= {each.content for each in (memory, *others)}
        taken.append(memory_id)
    return comparisons, taken


def _rivals(space: Workspace, memory: Memory) -> list[Memory]:
    stored = Draft(memory, space.store.memories.encoded(memory.id))
    others = [each for each in candidates(space._replace(project=None), stored) if _can_be_judged(each)]
    vectors = vectors_to_judge(space, stored, others)
    this = Statement(memory.content, vectors.get(memory.id))
    return [other for other in others if could_be_related(Statement(other.content, vectors.get(other.id)), this)]


def _can_be_judged(memory: Memory) -> bool:
    return memory.status == "active" and len(memory.content) <= _LONGEST_STATEMENT


def _verdict(answer: Judgement, number: int, memory: Memory, other: Memory) -> Verdict:
    is_same, contradicts = number in answer.same_as, number in answer.contradicts
    if number in answer.unsure or (is_same and contradicts):
        return Verdict.DOUBT
    if not is_same:
        return Verdict.CONFLICT if contradicts else Verdict.DIFFERENT
    # A merge hides a difference for good, so the words must not plainly show one.
    numbers = [{name for name in read(each.content).names if name[0].isdigit()} for each in (memory, other)]
    differs = (numbers[0] - numbers[1] and numbers[1] - numbers[0]) or judge(
        other.content, memory.content
    ) is Verdict.CONFLICT
    return Verdict.DOUBT if differs else Verdict.SAME


def _apply(space: Workspace, judged: Memory, judged_other: Memory, verdict: Verdict) -> None:
    """Either may have changed while the model was thinking, or through an earlier verdict."""
    store = space.store
    both = store.memories.by_ids([judged.id, judged_other.id])
    if [(each.content, each.status) for each in both] != [(each.content, "active") for each in (judged, judged_other)]:
        return
    memory, other = both
    store.reviews.close_between(memory.id, other.id)
    verdict = what_may_follow(verdict, other, memory)
    if verdict is Verdict.SAME:
        merge_stored(space, *in_order(other, memory))
    elif verdict is Verdict.CONFLICT:
        older, newer = in_order(other, memory)
        settle(space, newer, Related([], [older], []))
    elif verdict is Verdict.DOUBT:
        settle(space, memory, Related([], [], [(verdict, other)]))
