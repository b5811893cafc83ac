"""Proposes weights one at a time, by scoring again the rows that each question's search has already nominated.

A question's merit runs from 0 to 1: the reciprocal rank of its best wanted row, averaged for a memory with whether a
prompt is shown it. For a prompt with nothing wanted, it is whether nothing is shown.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.memory import RELEVANCE
from holdover.recall.boosts import adjusted
from holdover.recall.floor import FLOOR_WEIGHTS, floor_shape
from holdover.recall.rank import Ranking, fitted_weights, hits_at
from holdover.recall.search import unavailable
from holdover.store.index.arrays import Mask, Scores
from holdover.weights import BOOSTS, weights_of
from holdover.workspace import Workspace

DEPTH = 10  # a row further down counts as not found
LEAST_QUESTIONS, LEAST_PROMPTS = 40, 10
_FOLDS, _SEED = 5, 0
_MOST_CHANGES = 3
_FACTORS = (0, 0.5, 1.5, 2, 4)  # of the default, so that tuning again and again cannot run away
_LEAST_GAIN = 0.01
# In standard errors. Of a hundred trials some win by chance, but the defaults have other evidence on their side.
_SURE_OF_NEW, _SURE_OF_DEFAULT, _SURE_HELD_OUT = 2.5, 1.0, 1.65
_GATING = (*RELEVANCE, *FLOOR_WEIGHTS)  # these decide what clears the floor

_Weights = dict[str, float]
_Merits = NDArray[np.float64]


class Sample(NamedTuple):
    """One question's candidates."""

    levels: Scores  # a line for each, and a column for each weight
    is_wanted: Mask
    of_turns: bool
    is_quiet: bool
    floor: list[float]


class Proposal(NamedTuple):
    weights: _Weights  # only those that change
    held_out_gain: float


def sample(space: Workspace, ranking: Ranking, wanted: set[str]) -> Sample:
    names, places = list(weights_of("fitted")), {key: place for place, key in enumerate(ranking.keys)}
    hits = [hit for hit in hits_at(space, ranking, range(len(places))) if not unavailable(space, ranking, hit)]
    # With a relevance of 1 and weights of 1, each boost is its own level.
    unit = space._replace(settings=space.settings._replace(weights=tuple(f"{name}=1" for name in BOOSTS)))
    hits = adjusted(unit, ranking.query, [hit._replace(signals={"meaning": 1}) for hit in hits])
    levels = np.zeros((len(hits), len(names)), np.float32)
    levels[:, [names.index(name) for name in ranking.names]] = ranking.levels[[places[hit.key] for hit in hits]]
    for name in BOOSTS:
        levels[:, names.index(name)] = [hit.signals.get(name, 0) for hit in hits]
    is_wanted = np.array([hit.key in wanted for hit in hits], np.bool_)
    return Sample(levels, is_wanted, ranking.of_turns, not wanted, floor_shape(ranking))


def judges_prompts(samples: Sequence[Sample]) -> bool:
    """Without both kinds, showing everything or showing nothing would cost nothing."""
    quiet, of_turns = sum(each.is_quiet for each in samples), sum(each.of_turns for each in samples)
    return min(quiet, len(samples) - quiet - of_turns) >= LEAST_PROMPTS


def propose(space: Workspace, samples: Sequence[Sample]) -> Proposal | None:
    """Cross-validated: each question is judged by weights that were fitted without it."""
    trials, start = _Trials(space, samples), dict(fitted_weights(space))
    order = list(range(len(samples)))
    random.Random(_SEED).shuffle(order)
    folds, gains, fits = np.array(order) % _FOLDS, np.zeros(len(samples)), []
    for fold in range(_FOLDS):
        fits.append(_fit(trials, start, folds != fold))
        gains[folds == fold] = (trials.merits(fits[-1]) - trials.merits(start))[folds == fold]
    if not _assured_gain(gains, trials.is_quiet, _SURE_HELD_OUT):
        return None
    # A change that most folds did not make has not been checked by them.
    changes = {
        name: value
        for name, value in _fit(trials, start, folds >= 0).items()
        if sum((fit[name] - start[name]) * (value - start[name]) > 0 for fit in fits) > _FOLDS / 2
    }
    return Proposal(changes, round(float(gains.mean()), 4)) if changes else None


class _Trials:
    """Every question's merit under any weights. It leaves out repeats, reranking and a prompt's finer cuts."""

    def __init__(self, space: Workspace, samples: Sequence[Sample]) -> None:
        self._settings, self._names, self._judges = space.settings, list(weights_of("fitted")), judges_prompts(samples)
        shape = len(samples), max(1, *(len(each.levels) for each in samples))
        self._levels = np.zeros((*shape, len(self._names)), np.float32)
        self._is_wanted, self._is_other = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
        for place, each in enumerate(samples):
            rows = place, slice(len(each.levels))
            self._levels[rows], self._is_wanted[rows] = each.levels, each.is_wanted
            self._is_other[rows] = ~each.is_wanted
        self._floors = np.array([each.floor for each in samples])
        self._of_turns = np.array([each.of_turns for each in samples])
        self.is_quiet: Mask = np.array([each.is_quiet for each in samples])
        self._parts = np.array([(name not in BOOSTS, name in RELEVANCE, name in BOOSTS) for name in self._names])
        self._in_play = [
            *FLOOR_WEIGHTS,
            *(name for place, name in enumerate(self._names) if self._levels[..., place].any()),
        ]
        self._known: dict[tuple[float, ...], _Merits] = {}

    def moves(self) -> Iterator[tuple[str, float]]:
        for name in self._in_play:
            yield name, (default := weights_of("fitted")[name])
            if self._judges or name not in _GATING:
                yield from ((name, round(default * factor, 4)) for factor in _FACTORS)

    def merits(self, weights: Mapping[str, float]) -> _Merits:
        if (values := tuple(weights[name] for name in self._names)) not in self._known:  # the folds share most
            self._known[values] = self._merits(np.array(values, np.float32), [weights[name] for name in FLOOR_WEIGHTS])
        return self._known[values]

    def _merits(self, weights: Scores, of_floor: list[float]) -> _Merits:
        matches, relevances, boosts = np.moveaxis(self._levels @ (self._parts * weights[:, None]), 2, 0)
        scores = matches + np.maximum(relevances, 0) * boosts
        best = np.where(self._is_wanted, scores, -np.inf).max(axis=1, keepdims=True)
        places = 1 + ((scores >= best) & self._is_other).sum(axis=1)  # a tie is no win
        found = (self._is_wanted.any(axis=1) & (places <= DEPTH)) / places
        clears = relevances > (self._settings.relevance_floor * self._floors @ [1, *of_floor])[:, None]
        is_shown = (clears & self._is_wanted).any(axis=1) & (places <= self._settings.context_items)
        if self._judges:
            found = np.where(self._of_turns, found, (found + is_shown) / 2)
        merits: _Merits = np.where(self.is_quiet, ~(clears & self._is_other).any(axis=1), found)
        return merits


def _fit(trials: _Trials, weights: _Weights, among: Mask) -> _Weights:
    """Makes the surest single change, and then looks again."""
    for _ in range(_MOST_CHANGES):
        before, options = trials.merits(weights), []
        for name, value in trials.moves():
            gains = trials.merits(weights | {name: value}) - before
            sureness = _SURE_OF_DEFAULT if value == weights_of("fitted")[name] else _SURE_OF_NEW
            options.append((_assured_gain(gains[among], trials.is_quiet[among], sureness), name, value))
        gain, name, value = max(options, key=lambda option: option[0])  # of equals the first, which is the default
        if not gain:
            break
        weights = weights | {name: value}
    return weights


def _assured_gain(gains: _Merits, is_quiet: Mask, standard_errors: float) -> float:
    """The mean, less what chance could explain. Nothing if it is slight, or is bought with silence."""
    if gains.mean() < _LEAST_GAIN or gains[is_quiet].sum() < 0:
        return 0
    return max(0, float(gains.mean() - standard_errors * gains.std(ddof=1) / len(gains) ** 0.5))
