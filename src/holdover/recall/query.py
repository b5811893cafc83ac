"""Reads a query: what it is about, and when, whom and what kind of answer it asks for."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from holdover.errors import InputError
from holdover.recall.cues import Cue, cues_in, is_vague, subject_of, without_order
from holdover.text.dates import local_date, with_dates
from holdover.text.periods import LONG_AGO, Period, periods_in
from holdover.text.redact import redact
from holdover.text.terms import STOP_WORDS, terms, word_count
from holdover.text.vocabulary import named_in, topics_in
from holdover.workspace import Workspace

# What is asked stands at the start or the end of a long prompt. Its middle is pasted.
_HEAD, _TAIL = 700, 300
_HEAD_BYTES, _TAIL_BYTES = 650, 350  # about all that the model reads
_TURNS_BEFORE, _CHARACTERS_BEFORE = 12, 240
_LEAST_WORDS = 2
_SENTENCE_END = re.compile(r"(?<=[。！？!?\n])|(?<=\.) (?=[A-Z])")
_QUESTION = re.compile(r"(?i)[?？]$|^\W*(?:wh[aeoyi]|how|did|tell|list|show|anything)|什么|哪|啥|吗")


class Query(NamedTuple):
    text: str  # all that is read of it
    subject: str  # without dates and cues: this is embedded
    terms: tuple[str, ...]
    topics: frozenset[str]
    cues: frozenset[Cue]
    periods: tuple[Period, ...]
    speakers: tuple[str, ...] = ()  # in the order named


def read_query(space: Workspace, text: object, session: str | None = None) -> Query:
    """In a `session`, a short follow-up is read with what was said before it."""
    if not isinstance(text, str):
        raise InputError(f"A query must be text, not {type(text).__name__}.")
    if space.settings.has_endpoint:
        text = redact(text)  # before any cut, which could part a secret from what marks it as one
    text, today = _ends(text.strip(), _HEAD, _TAIL).encode(errors="replace").decode(), local_date(space.store.now())
    cues = cues_in(text)
    periods, rest, cautious_rest = periods_in(text, today)
    if (periods or cues & {"decision", "todo"}) and is_vague(subject_of(rest, cues)):
        cues = cues - {"follow-up"} | {"vague"}
    if periods and "looks back" in cues and "advice" not in cues and _asks_about_a_time(text, today):
        cues |= {"back then"}
    if any(period.last >= today for period in periods) and not cues & {"looks back", "past", "vague", "decision"}:
        cues |= {"looks ahead"}
    subject = " ".join(subject_of(rest if cues & {"vague", "back then"} else cautious_rest, cues).split())
    if session and "follow-up" in cues and (before := _said_before(space, session, text)):
        subject = f"{before} {subject}"
    else:
        cues -= {"follow-up"}
    # A memory spells out the day that it was told as "tomorrow".
    dates = set(terms(with_dates(text, today))) - set(terms(rest)) if periods else ()
    words = (*terms(without_order(subject)), *(word for word in sorted(dates) if re.fullmatch(r"\d{4}\W.+", word)))
    topics = frozenset(topics_in(subject, as_query=True) | _own_tags(space, subject))
    if len(spelled := subject.encode()) > _HEAD_BYTES + _TAIL_BYTES:
        subject = b" ".join([spelled[:_HEAD_BYTES], spelled[-_TAIL_BYTES:]]).decode(errors="ignore")
    return Query(text, subject or text, words if words or periods else tuple(terms(text)), topics, cues, tuple(periods))


def among_speakers(query: Query, names: Iterable[str]) -> Query:
    """Someone who is asked about said "I", so a turn is closest to the query with that in place of their name."""
    subject, lower, named = query.subject, query.subject.lower(), []
    for name in names:
        spellings = [each for each in (name, *name.split()[:1]) if len(each) > 1 and each.lower() not in STOP_WORDS]
        if spellings and spellings[-1].lower() in lower:
            pattern = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(map(re.escape, spellings))})(['’]s)?(?![a-z])")
            if found := pattern.search(query.subject):
                named.append((found.start(), name))
                subject = pattern.sub(
                    lambda each: ("my" if each[1] else "I") if each[0].isascii() or each[1] else "我", subject
                )
    if not named:
        return query
    # A name alone is looked for as a word too.
    words = tuple(terms(subject)) or query.terms
    return query._replace(subject=subject, terms=words, speakers=tuple(name for _, name in sorted(named)))


def seconds_of(period: Period) -> tuple[float, float]:
    """From the start of its first day to the end of its last, in local time."""

    def start_of(day: date) -> float:
        return datetime.combine(max(day, LONG_AGO), time()).timestamp()

    return start_of(period.first), start_of(period.last + timedelta(1))


def _own_tags(space: Workspace, subject: str) -> set[str]:
    meanings = {name: name for name in space.store.tags.waiting_names()} | space.store.tags.meanings()
    return {meanings[name] for name in named_in(subject, meanings)} - {""}


def _ends(text: str, head: int, tail: int) -> str:
    return f"{text[:head]}\n{text[-tail:]}" if len(text) > head + tail else text


def _asks_about_a_time(text: str, today: date) -> bool:
    """Rather than mention one, as "I had a long day today" and a line of a log do."""
    questions = filter(_QUESTION.search, _SENTENCE_END.split(text))
    return any("looks back" in cues_in(each) and periods_in(each, today).periods for each in questions)


def _said_before(space: Workspace, session: str, prompt: str) -> str:
    """The last prompt that has a subject of its own or, failing that, the end of the last reply."""
    turns = space.store.turns.latest(space.project, session, _TURNS_BEFORE)[::-1]
    for turn in turns:
        if turn.role == "user" and turn.content != prompt and "follow-up" not in cues_in(turn.content[:_HEAD]):
            if word_count(turn.content[:_HEAD]) >= _LEAST_WORDS:
                return _ends(turn.content, _CHARACTERS_BEFORE // 2, _CHARACTERS_BEFORE // 2)
            break
    return next((turn.content[-_CHARACTERS_BEFORE:] for turn in turns if turn.role == "assistant"), "")
