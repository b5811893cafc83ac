"""The signals that only a turn has: it is often understood only by who said it, and by what was said around it."""

import math

import numpy as np
from numpy.typing import NDArray

from holdover.recall.routes import DAY, Search
from holdover.recall.signals import Levels, Match, match, query_weight, shared_levels, weight_held
from holdover.store.index.arrays import Scores, Slots
from holdover.store.index.threads import NOWHERE
from holdover.text import traits

_BEFORE, _AFTER = 4, 2
_HERE = _BEFORE
_ADJACENT = [_HERE - 1, _HERE + 1]
_LEADERS = 3  # one in this many of a route's rows brings its neighbours along
_KEYWORD_SHARE = 0.25  # in the plain score that a turn lends to others
_BEST_GUESS = 0.6
_FULL_LENGTH, _WORDY = 30, 60  # in terms
_STEADYING_TURNS, _USUAL_SPREAD, _FAR_ABOVE = 10, 0.1, 3
_ANSWERS = {"when": traits.GIVES_TIME, "which": traits.GIVES_NAME, "how many": traits.GIVES_NUMBER}


def neighbours(search: Search, routes: dict[str, Slots]) -> Slots:
    """An answer may share nothing with the query but the question before it."""
    leaders = np.concatenate([slots[: max(10, len(slots) // _LEADERS)] for slots in routes.values()])
    found: Slots = np.delete(search.index.threads.around(leaders, 1, 2), 1, axis=0).ravel()
    found = found[found != NOWHERE]
    in_view: Slots = found[search.view.mask[found]]
    return in_view


def turn_levels(search: Search, slots: Slots) -> Levels:
    index = search.index
    lines = index.threads.around(slots, _BEFORE, _AFTER)
    is_there = lines != NOWHERE
    pool, places = np.unique(np.where(is_there, lines, slots), return_inverse=True)
    places, of_pool = places.reshape(lines.shape), match(search, pool)
    own = Match._make(each[..., places[_HERE]] for each in of_pool)
    # With no vector, the share of the query's words that a turn holds is the best guess at its meaning.
    guessed = _BEST_GUESS * weight_held(search, of_pool.holds) / query_weight(search) * ~of_pool.has_vector
    plain = np.maximum(of_pool.meaning + guessed + _KEYWORD_SHARE * of_pool.keywords, 0)
    beside = plain[places] * is_there

    holds = of_pool.holds[:, places] & is_there
    same_speaker = index.facet_codes[lines[_ADJACENT]] == index.facet_codes[slots]
    asked = (index.traits[lines[_HERE - 1]] & traits.ASKS > 0) & ~same_speaker[0]
    occasions = index.threads.sessions[pool], (index.times[pool] // DAY).astype(np.int32)

    def words_added(rows: slice) -> Scores:
        return weight_held(search, holds[:, rows].any(axis=1) & ~own.holds) / math.sqrt(query_weight(search))

    return (
        shared_levels(search, slots, own)
        | {
            "guessed_meaning": guessed[places[_HERE]],
            "standing": _standing(search, slots) * own.has_vector,
            "words_before": words_added(slice(0, _HERE)),
            "words_beside": words_added(slice(_HERE - 2, None)),
            "turn_before": beside[_HERE - 1],
            "question_before": beside[_HERE - 1] * asked,
            "neighbours": np.delete(beside, _HERE, axis=0).max(axis=0),
            "same_speaker": (beside[_ADJACENT] * same_speaker).sum(axis=0),
            "session": np.maximum(*(_best_of_group(plain, groups) for groups in occasions))[places[_HERE]],
            "same_again": -_likeness(search, slots, lines[_HERE - 1]) * is_there[_HERE - 1],
        }
        | _by_speaker(search, slots)
        | _by_form(search, slots)
    )


def _by_speaker(search: Search, slots: Slots) -> Levels:
    query, codes = search.query, search.index.facet_codes[slots]
    present, places = np.unique(codes, return_inverse=True)
    facets = [search.index.facets[code] for code in present]
    is_person = np.array([facet.state == "user" for facet in facets])[places]
    is_named = np.array([facet.kind in query.speakers[:1] for facet in facets])[places]
    is_any_named = np.array([facet.kind in query.speakers for facet in facets])[places]
    return {
        "speaker": is_any_named,
        "first_named": is_named & (len(query.speakers) > 1),
        "person": is_person & ("your words" not in query.cues),
        "own_words": is_person & ("own words" in query.cues),
        "wish": is_person & (search.index.traits[slots] & traits.STATES_WISH > 0) & ("request" in query.cues),
        "your_words": ~is_person & ("your words" in query.cues),
    }


def _by_form(search: Search, slots: Slots) -> Levels:
    index, cues = search.index, search.query.cues
    held = index.traits[slots]
    lengths = np.minimum(index.postings.lengths[slots], _FULL_LENGTH)
    return {
        f"answers_{cue.replace(' ', '_')}": (held & trait > 0) & (cue in cues) for cue, trait in _ANSWERS.items()
    } | {
        "length": np.log1p(lengths) / np.float32(np.log1p(_FULL_LENGTH)),
        "about_self": held & traits.SPEAKS_OF_SELF > 0,
        "question": -(held & traits.ASKS > 0).astype(np.float32),
        "wordy": -np.log(np.maximum(index.postings.lengths[slots] / _WORDY, 1)),
    }


def _standing(search: Search, slots: Slots) -> Scores:
    """How far its opening stands above the usual turn, in the usual spread. That means the same for any query."""
    if not (probe := search.probe):
        return np.zeros(len(slots), np.float32)
    usual, own = (probe.vectors.first_cosines(each, probe.direction) for each in (search.view.sample, slots))
    # A few made-up turns at zero steady it while there are few real ones.
    mean = usual.sum() / (len(usual) + _STEADYING_TURNS)
    squares = np.square(usual - mean).sum() + _STEADYING_TURNS * _USUAL_SPREAD**2
    standing: Scores = np.minimum((own - mean) / np.sqrt(squares / (len(usual) + _STEADYING_TURNS)) / _FAR_ABOVE, 1)
    return standing


def _best_of_group(scores: Scores, groups: NDArray[np.int32]) -> Scores:
    _, places = np.unique(groups, return_inverse=True)
    bests = np.zeros(len(scores), np.float32)
    np.maximum.at(bests, places, scores)
    return bests[places]


def _likeness(search: Search, slots: Slots, others: Slots) -> Scores:
    """A turn that is much like the one before only reacts to it."""
    if not search.probe:
        return np.zeros(len(slots), np.float32)
    likeness: Scores = np.einsum("ij,ij->i", *map(search.probe.vectors.directions, (slots, others)))
    return likeness
