"""Nominates the few hundred rows that are worth scoring: by keywords, meaning, tags, situation, speaker and time."""

from functools import cached_property
from typing import Any

import numpy as np

from holdover.memory import MemoryType
from holdover.models.situations import Situation
from holdover.recall.query import Query, seconds_of
from holdover.store.index import Index
from holdover.store.index.arrays import Mask, Scores, Slots, best
from holdover.store.index.postings import Keywords
from holdover.store.index.vectors import Probe
from holdover.store.memories import VITAL
from holdover.store.searchable import Encoded, Filter
from holdover.text.terms import term_ids
from holdover.text.traits import STATES_WISH
from holdover.text.verbs import forms_of
from holdover.text.vocabulary import STRICT_CHOICES

DAY = 86_400
# A thing is often told some days after it happened, and sometimes planned a little before.
DAYS_AFTER, DAYS_BEFORE = 5, 2
_LEAST_FOR_A_CENTRE = 50
_CUED_TYPES: dict[str, MemoryType] = {"decision": "decision", "todo": "todo", "advice": "preference"}


def wanted_types(query: Query) -> tuple[MemoryType, ...]:
    return tuple(type for cue, type in _CUED_TYPES.items() if cue in query.cues)


class Search:
    """One query against one view of an index. It is good only while the index is held."""

    def __init__(
        self, index: Index, wanted: Filter, query: Query, encoded: Encoded, situation: Situation | None, of_turns: bool
    ) -> None:
        self.index, self.query, self.situation, self.of_turns = index, query, situation, of_turns
        self.wanted, self._encoded, self.view = wanted, encoded, index.view(wanted)
        words = [term_ids(forms_of(term)) for term in query.terms]
        self.keywords = index.keywords(words + ([] if of_turns else _topic_terms(query.topics)), self.view)
        self.probe = index.probe(encoded)
        if self.probe and of_turns:
            self.probe = index.probe(encoded, self.probe.direction - self.centre(self.probe))

    def routes(self, count: int) -> dict[str, Slots]:
        """Each route's rows, best first."""
        mask, few = self.view.mask, count // 2
        routes = {"keywords": self.keywords.leading(mask, count)}
        if self.probe:
            routes["meaning"] = self.probe.leading(mask, count)
        if self.periods:
            routes["time"] = self._leading(self._around_periods() & mask, few)
        if self.of_turns:
            if (speaker := self._speaker_filter()) and (theirs := self.index.view(speaker)).rows < self.view.rows:
                routes["speaker"] = self._leading(theirs.mask, few)
            if "request" in self.query.cues:
                routes["wishes"] = self._leading(mask & (self.index.traits[: len(mask)] & STATES_WISH > 0), few // 2)
            return routes
        routes["tags"] = self.choices.leading(mask, few)
        if "vague" in self.query.cues:
            routes["requested"] = self._newest(self.requested, count)
        direction = self.situation.direction() if self.situation else None
        if direction is not None and (probe := self.index.probe(self._encoded, direction)):
            vital = mask & (self.index.traits[: len(mask)] == VITAL)
            routes["situation"] = np.concatenate([probe.leading(mask, few), probe.leading(vital, few // 2)])
        return routes

    @cached_property
    def choices(self) -> Keywords:
        """Those that the query calls for, and that a memory may settle: "install zod", "we use pnpm"."""
        return self.index.keywords(_topic_terms(self.query.topics & STRICT_CHOICES), self.view)

    @cached_property
    def periods(self) -> list[tuple[float, float]]:
        """In seconds, and only those near the rows' own times."""
        # What to cook tonight has nothing to do with what was noted today.
        if not self.query.periods or ("looks ahead" in self.query.cues and not self.of_turns):
            return []
        first, last = self.view.span
        spans = map(seconds_of, self.query.periods)
        return [(start, end) for start, end in spans if first - 30 * DAY < end and start < last + 30 * DAY]

    @cached_property
    def requested(self) -> Mask:
        """What a query with no subject asks for: a type, a time, or both."""
        mask = self.view.mask
        if types := wanted_types(self.query):
            mask = mask & self.index.view(self.wanted._replace(kinds=types)).mask
        is_still_to_do = self.query.cues & {"todo", "looks back"} == {"todo"}  # whenever it was noted
        return mask & self._around_periods(0, 0) if self.query.periods and not is_still_to_do else mask

    def centre(self, probe: Probe) -> Scores:
        """What all these turns are about, such as the project, tells none of them from another."""

        def mean() -> Any:
            sample = self.view.sample
            return probe.vectors.directions(sample).sum(axis=0) / np.float32(len(sample) + _LEAST_FOR_A_CENTRE)

        centre: Scores = self.index.derived(("centre", self.wanted, self._encoded.embedder), mean)
        return centre

    def _leading(self, among: Mask, count: int) -> Slots:
        by_words = self.keywords.leading(among, count)
        if self.probe:
            return np.concatenate([self.probe.leading(among, count), by_words])
        return by_words if len(by_words) else self._newest(among, count * ("vague" in self.query.cues))

    def _newest(self, among: Mask, count: int) -> Slots:
        slots = np.flatnonzero(among)
        return slots[best(self.index.times[slots], count)]

    def _around_periods(self, before: float = DAYS_BEFORE, after: float = DAYS_AFTER) -> Mask:
        times = self.index.times[: len(self.view.mask)]
        around = np.zeros(len(times), np.bool_)
        for start, end in self.periods:
            around |= (times >= start - before * DAY) & (times < end + after * DAY)
        return around

    def _speaker_filter(self) -> Filter | None:
        if self.query.speakers:
            return self.wanted._replace(kinds=self.query.speakers)
        role = "assistant" if "your words" in self.query.cues else "user"
        return self.wanted._replace(states=(role,)) if role in self.wanted.states else None


def _topic_terms(topics: frozenset[str]) -> list[bytes]:
    return [term_ids((), [topic]) for topic in sorted(topics)]
