"""Scores recall from the person's own store on their labelled questions. It leaves no trace."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from holdover.errors import InputError
from holdover.memory import Hit
from holdover.recall.choose import Verdict, choose
from holdover.recall.filters import memory_filter, turn_filter
from holdover.recall.lookup import find
from holdover.recall.query import read_query
from holdover.recall.rank import Ranking, fitted_weights, rank
from holdover.sources.questions import Question, read_questions
from holdover.upkeep import recall_tuning
from holdover.upkeep.recall_tuning import DEPTH, LEAST_PROMPTS, LEAST_QUESTIONS
from holdover.weights import parsed, weights_of
from holdover.workspace import Workspace

_LEAST_HITS = 0.6
_TOP = 5
_LEAST_ID_PREFIX = 4
_TURNS_AT_ONCE = 500


class SearchScore(NamedTuple):
    questions: int
    hit_at_1: float
    hit_at_5: float
    recall_at_5: float  # the share of a question's labels that the first five meet
    mrr: float


class RecallScores(NamedTuple):
    memories: SearchScore | None
    shown: float | None  # the share of the questions about memories that, as a prompt, are given a wanted one
    quiet_prompts: int  # those for which nothing is wanted
    silent: float | None  # the share of them that are given nothing
    history: SearchScore | None


class Mistake(NamedTuple):
    line: int
    kind: str  # "missed", "not shown", "not silent" or "not stored"
    question: str
    detail: str


class Change(NamedTuple):
    name: str
    old: float
    new: float


class Tuning(NamedTuple):
    verdict: str
    note: str | None
    changes: Sequence[Change] = ()  # none: the weights should stay
    held_out_gain: float | None = None
    scores: RecallScores | None = None  # from searching again with the changes
    command: str | None = None


class RecallReport(NamedTuple):
    project: str | None
    scores: RecallScores
    not_stored: list[Mistake]
    mistakes: list[Mistake]
    warning: str | None
    tuning: Tuning | None


class _Case(NamedTuple):
    question: Question
    history: bool
    targets: list[set[str]]  # for each label, the keys of the rows that meet it

    @property
    def wanted(self) -> set[str]:
        return set().union(*self.targets)

    @property
    def is_quiet(self) -> bool:
        return not self.targets


class _Outcome(NamedTuple):
    case: _Case
    hits: list[Hit]
    verdicts: list[Verdict]

    @property
    def place(self) -> float:
        """Of the best wanted row, from 1."""
        wanted = self.case.wanted
        return next((place for place, hit in enumerate(self.hits, 1) if hit.key in wanted), float("inf"))

    @property
    def shown(self) -> list[Hit]:
        return [hit for hit, cut in self.verdicts if not cut]

    @property
    def is_shown(self) -> bool:
        return not self.case.wanted.isdisjoint(hit.key for hit in self.shown)


def evaluate_recall(
    space: Workspace, path: Path, tune: bool, progress: Callable[[int, int], None] | None
) -> RecallReport:
    cases = list(map(_Stored(space, path).case, read_questions(path)))
    fitted = _to_tune_on(space, cases) if tune else set()
    steps, done = len(cases), count(1)

    def searched(space: Workspace, case: _Case) -> _Outcome:
        outcome = _outcome(space, case)
        if progress:
            progress((step := next(done)), steps * (1 + (step > steps)))  # a proposal takes a second round
        return outcome

    outcomes, samples = [], []
    for place, case in enumerate(cases):
        outcomes.append(searched(space, case))
        if place in fitted:  # now, while its ranking is in the cache
            samples.append(recall_tuning.sample(space, _ranking(space, case), case.wanted))
    return RecallReport(
        space.project,
        _scores(outcomes),
        [_not_stored(case) for case in cases if case.targets and not case.wanted],
        [mistake for outcome in outcomes if (mistake := _mistake(outcome))],
        _warning(outcomes),
        _tuning(space, samples, outcomes, searched) if tune else None,
    )


class _Stored:
    """Finds the rows that labels stand for, among those that apply to the project."""

    def __init__(self, space: Workspace, path: Path) -> None:
        self._store, self._path, self._scope = space.store, path, space.scope() or ()
        self._memories = {each.id: each for each in self._store.memories.listing(self._scope, None, None, None)}
        self._memory_texts = {key: _folded(memory.content) for key, memory in self._memories.items()}
        self._turn_keys: dict[str, list[str]] = defaultdict(list)  # an id may come again in another session
        for project in self._scope:
            for key, _, turn_id in self._store.turns.identities(project):
                self._turn_keys[_folded(turn_id)].append(key)

    def case(self, question: Question) -> _Case:
        labels, history = list(map(_folded, question.labels)), question.history
        if history is None:
            names_a_memory = any(self._memory_with_id(question, label) for label in labels)
            history = not names_a_memory and any(label in self._turn_keys for label in labels)
        if history and labels:
            return _Case(question, True, list(map(self._turns_for, labels)))
        # A short number may be both the start of an id and a piece of text.
        targets = [self._memory_with_id(question, label) | _holding(label, self._memory_texts) for label in labels]
        return _Case(question, False, targets)

    def _memory_with_id(self, question: Question, label: str) -> set[str]:
        """With the one that has since replaced it, so that a correction does not spoil the file."""
        found = [key for key in self._memories if key.startswith(label)] if len(label) >= _LEAST_ID_PREFIX else []
        if len(found) > 1:
            raise InputError(f"{self._path}, line {question.line}: {label!r} starts several ids. Give more of the id.")
        return {*found, *(self._store.memories.current_of(self._memories[key]).id for key in found)}

    def _turns_for(self, label: str) -> set[str]:
        if keys := self._turn_keys.get(label):
            return {key for key, _ in self._read_turns(keys)}
        return _holding(label, self._turn_texts)

    @cached_property
    def _turn_texts(self) -> dict[str, str]:
        return dict(self._read_turns([key for keys in self._turn_keys.values() for key in keys]))

    def _read_turns(self, keys: Sequence[str]) -> Iterable[tuple[str, str]]:
        for start in range(0, len(keys), _TURNS_AT_ONCE):
            for turn in self._store.turns.by_keys(keys[start : start + _TURNS_AT_ONCE]):
                yield turn.key, _folded(turn.content)


def _folded(text: str) -> str:
    """Spreadsheets curl apostrophes as they are typed."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def _holding(label: str, texts: Mapping[str, str]) -> set[str]:
    return {key for key, text in texts.items() if label in text}


def _ranking(space: Workspace, case: _Case) -> Ranking:
    query = read_query(space, case.question.text)
    wanted = turn_filter(space) if case.history else memory_filter(space, query)
    return rank(space, query, wanted, space.settings.context_items, history=case.history)


def _outcome(space: Workspace, case: _Case) -> _Outcome:
    if case.targets and not case.wanted:
        return _Outcome(case, [], [])
    hits = [] if case.is_quiet else find(space, case.question.text, DEPTH, {}, history=case.history)
    return _Outcome(case, hits, [] if case.history else choose(space, _ranking(space, case), None, ""))


def _scores(outcomes: Sequence[_Outcome]) -> RecallScores:
    quiet = [each for each in outcomes if each.case.is_quiet]
    of_turns = [each for each in outcomes if each.case.history]
    of_memories = [each for each in outcomes if not each.case.is_quiet and not each.case.history]
    return RecallScores(
        _search_score(of_memories),
        _share(each.is_shown for each in of_memories) if of_memories else None,
        len(quiet),
        _share(not each.shown for each in quiet) if quiet else None,
        _search_score(of_turns),
    )


def _search_score(outcomes: Sequence[_Outcome]) -> SearchScore | None:
    def labels_met(outcome: _Outcome) -> float:
        return mean(any(hit.key in keys for hit in outcome.hits[:_TOP]) for keys in outcome.case.targets)

    if not (places := [each.place for each in outcomes]):
        return None
    hits = [_share(place <= most for place in places) for most in (1, _TOP)]
    return SearchScore(
        len(places), hits[0], hits[1], _share(map(labels_met, outcomes)), _share(1 / place for place in places)
    )


def _share(values: Iterable[float]) -> float:
    return round(float(mean(values)), 4)


def _not_stored(case: _Case) -> Mistake:
    return Mistake(case.question.line, "not stored", case.question.text, " | ".join(case.question.labels))


def _mistake(outcome: _Outcome) -> Mistake | None:
    case = outcome.case
    if case.is_quiet and outcome.shown:
        kind, detail = "not silent", f"shown: {outcome.shown[0].content}"
    elif case.wanted and outcome.place > _TOP:
        kind, detail = "missed", f"first: {outcome.hits[0].content}" if outcome.hits else "nothing was found"
    elif case.wanted and not case.history and not outcome.is_shown:
        cuts = (cut for hit, cut in outcome.verdicts if hit.key in case.wanted)
        kind, detail = "not shown", next(cuts, "under the relevance floor")
    else:
        return None
    return Mistake(case.question.line, kind, case.question.text, detail)


def _warning(outcomes: Sequence[_Outcome]) -> str | None:
    hits = [each.place <= _TOP for each in outcomes if not each.case.is_quiet]
    if not hits or mean(hits) >= _LEAST_HITS:
        return None
    return (
        f"Only {sum(hits):,} of {len(hits):,} questions found a wanted row in the first {_TOP}, which is under "
        f'{_LEAST_HITS:.0%}. --mistakes lists the misses, and `holdover why "QUESTION" ID` explains one.'
    )


def _to_tune_on(space: Workspace, cases: Sequence[_Case]) -> set[int]:
    """Their places. A repeated question counts once, or it would be checked against its own copy."""
    if space.settings.ranking != "fitted":
        raise InputError(f"Only the fitted ranking can be tuned, and `ranking` is set to {space.settings.ranking}.")
    usable = [(place, case) for place, case in enumerate(cases) if case.wanted or case.is_quiet]
    places = {(_folded(case.question.text), case.history): place for place, case in usable}.values()
    if (answerable := sum(bool(cases[place].wanted) for place in places)) < LEAST_QUESTIONS:
        raise InputError(
            f"Tuning needs at least {LEAST_QUESTIONS} different questions whose answers are stored, "
            f"and this file has {answerable}. With fewer, it would fit chance."
        )
    return set(places)


def _tuning(
    space: Workspace,
    samples: Sequence[recall_tuning.Sample],
    outcomes: Sequence[_Outcome],
    searched: Callable[[Workspace, _Case], _Outcome],
) -> Tuning:
    judges_prompts = recall_tuning.judges_prompts(samples)
    note = (
        "Weights that decide what a prompt is shown could only go back to their defaults. To tune those too, give "
        f"{LEAST_PROMPTS} questions about memories and {LEAST_PROMPTS} prompts with nothing wanted."
        if not judges_prompts
        else None
    )
    if not (proposal := recall_tuning.propose(space, samples)):
        return Tuning("Keep the weights: no change clearly helped the questions that it was not fitted on.", note)

    defaults, weights = weights_of("fitted"), parsed(space.settings.weights) | proposal.weights
    setting = tuple(f"{name}={value:g}" for name, value in weights.items() if value != defaults.get(name))
    tuned = space._replace(settings=space.settings._replace(weights=setting))
    again = [searched(tuned, each.case) for each in outcomes]
    before, after = _scores(outcomes), _scores(again)
    if _merit(again, judges_prompts) <= _merit(outcomes, judges_prompts) or (after.silent or 0) < (before.silent or 0):
        return Tuning("Keep the weights: the best change did not hold up when the searches were run again.", note)
    return Tuning(
        f"Changes chosen this way gained {proposal.held_out_gain:.3f} on questions that they were not fitted on.",
        note,
        [Change(name, fitted_weights(space)[name], value) for name, value in proposal.weights.items()],
        proposal.held_out_gain,
        after,
        f'holdover config weights "{",".join(setting)}"' if setting else "holdover config weights --unset",
    )


def _merit(outcomes: Sequence[_Outcome], judges_prompts: bool) -> float:
    """What the tuning estimates, from real searches."""

    def merit(each: _Outcome) -> float:
        if each.case.is_quiet:
            return not each.shown
        return (1 / each.place + each.is_shown) / 2 if judges_prompts and not each.case.history else 1 / each.place

    return sum(map(merit, outcomes))
