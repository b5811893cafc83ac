"""Picks out of what the person said the statements that last, and their orders about memory, with no language model."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from holdover.capture import cues, explicit
from holdover.capture.claims import read
from holdover.capture.classify import alone, classify, states_of
from holdover.capture.lasting import Part, Reading, read_sentences
from holdover.capture.orders import Order, order_in
from holdover.capture.proposals import agreed_in
from holdover.memory import MemoryType
from holdover.models.embedder import Embedder
from holdover.text import prose
from holdover.text.dates import resolve_dates
from holdover.text.redact import PRIVATE, REDACTED, has_gap
from holdover.text.terms import terms

EXPLICIT = 1.0
_MOST_PER_TURN = 20
_LONGEST_LEAD = 80
_REASON = re.compile(r"(?:because|since it|the reason|it's (?:faster|simpler|cheaper))\b|因为|原因是", re.I)


class Finding(NamedTuple):
    content: str
    type: MemoryType | None  # none leaves it to be read from the content
    strength: float
    importance: int | None = None


class Heard(NamedTuple):
    findings: list[Finding]
    orders: list[Order]


def extract(text: str, said_on: date, threshold: float, embedder: Embedder | None, reply_to: str = "") -> Heard:
    """`reply_to` is the assistant's turn before this one, which may hold a proposal."""
    lines = prose.own_lines(text)
    readings = read_sentences(text, lines, embedder)
    orders = {
        sentence: order
        for place, (sentence, reading) in enumerate(readings.items())
        if (order := order_in(sentence, reading.chances, is_first=not place, is_all=len(readings) == 1))
        and not explicit.asked_in(sentence, "")
    }
    for sentence, order in orders.items():  # "forget that I like tea" states no liking
        reading = readings[sentence]
        readings[sentence] = reading._replace(
            parts=[part for part in reading.parts if _outlasts(part, sentence, order, reading)]
        )
    found = list(_findings(text, lines, readings, threshold))
    if agreed := _agreed(text, reply_to, threshold, embedder):
        # The reply is part of the decision unless it says more than a short reply could.
        found = [agreed, *(each for each in found if each.strength == EXPLICIT or not _only_agrees(each, agreed))]
    return Heard(_finished(iter(found), said_on), list(orders.values()))


def _finished(findings: Iterator[Finding], said_on: date) -> list[Finding]:
    # What is left of "the password is [redacted]" is not worth recalling.
    worthwhile = (
        finding._replace(content=resolve_dates(finding.content, said_on))
        for finding in findings
        if _says_something(finding.content) and (finding.strength == EXPLICIT or not has_gap(finding.content))
    )
    return list({finding.content: finding for finding in worthwhile}.values())[:_MOST_PER_TURN]


def _findings(text: str, lines: list[str], readings: dict[str, Reading], threshold: float) -> Iterator[Finding]:
    blocks, heading = dict(prose.introduced_blocks(text)), ""
    announced = in_list = False  # "Remember:" on a line of its own covers the next line, or the list that follows
    for line in lines:
        if not (sentences := prose.sentences(line)):
            continue
        if announced or (in_list and prose.is_list_item(line)):
            yield Finding(" ".join(sentences), None, EXPLICIT)
            announced, in_list = False, prose.is_list_item(line)
            continue
        lead = explicit.announcement(sentences[-1])
        is_heading = line.endswith((":", "："))
        found = _in_line(sentences[:-1] if lead is not None else sentences, readings, threshold)
        yield from _under(heading, found) if prose.is_list_item(line) else found
        if lead is not None and line in blocks:
            yield Finding(f"{lead} {blocks[line]}".strip(), None, EXPLICIT)
        announced, in_list = lead is not None and line not in blocks, False
        heading = heading if prose.is_list_item(line) else sentences[-1] * is_heading


def _under(heading: str, items: Iterator[Finding]) -> Iterator[Finding]:
    """The line that leads into a list may limit its items, or disown them."""
    if cues.OUT_OF_DATE.search(heading):
        return iter(())
    is_limit = len(heading) <= _LONGEST_LEAD and cues.LIMITS.search(heading)
    return (item._replace(content=f"{heading} {item.content}") if is_limit else item for item in items)


def _in_line(sentences: list[str], readings: dict[str, Reading], threshold: float) -> Iterator[Finding]:
    def parts_of(sentence: str, least: float = threshold) -> list[Part]:
        return [part for part in readings[sentence].parts if part.strength >= least] if sentence in readings else []

    earlier, is_make_believe = "", False
    while sentences:
        sentence, *sentences = sentences
        is_make_believe |= bool(cues.SETS_A_SCENE.match(cues.without_padding(sentence)))
        if asked := explicit.asked_in(sentence, earlier):
            found = [Finding(*asked, EXPLICIT)]
            while sentences and explicit.continues(
                sentences[0], stands_alone=bool(parts_of(sentences[0], cues.STRONG))
            ):
                found[-1] = _joined(found[-1], sentences.pop(0))
        else:
            found = [_finding(part, earlier) for part in parts_of(sentence) if not is_make_believe]
            if found and sentences and _adds_to_the_last(sentences[0], is_lasting=bool(parts_of(sentences[0]))):
                found[-1] = _joined(found[-1], sentences.pop(0))
        if not (sentences and cues.TAKEN_BACK.search(sentences[0])):
            yield from found
        earlier = sentence


def _finding(part: Part, earlier: str) -> Finding:
    if label := cues.TODO_LABEL.match(part.text):
        return Finding(part.text[label.end() :], "todo", part.strength)
    needs_earlier = cues.POINTS_BACK.match(part.text) and 0 < len(earlier) <= 2 * _LONGEST_LEAD
    content = prose.joined(cues.without_padding(earlier) or earlier, part.text) if needs_earlier else part.text
    is_temporary = cues.FOR_A_WHILE.search(part.text) and not (
        cues.DUTY.search(part.text) or read(part.text).announces_change
    )
    return Finding(content, None, part.strength, 1 if is_temporary else None)


def _adds_to_the_last(sentence: str, *, is_lasting: bool) -> bool:
    return bool(
        _REASON.match(sentence)
        or cues.RULES_OUT.fullmatch(sentence)
        or (is_lasting and cues.POINTS_BACK.match(sentence))
    )


def _agreed(text: str, reply_to: str, threshold: float, embedder: Embedder | None) -> Finding | None:
    if not (agreed := agreed_in(text, reply_to)):
        return None
    strength = cues.STRONG
    if agreed.proposal:
        strength = classify([alone(agreed.proposal, "proposal")], states_of(agreed.proposal, embedder))[0]["lasting"]
    return Finding(agreed.statement, "decision", min(strength, cues.STRONG)) if strength >= threshold else None


def _only_agrees(finding: Finding, agreed: Finding) -> bool:
    return len(set(terms(finding.content)) - set(terms(agreed.content))) <= 3


def _outlasts(part: Part, sentence: str, order: Order, reading: Reading) -> bool:
    """Whether it is more than the order, as "we moved to Postgres" is, or the end of "forget that, we use pnpm"."""
    is_another_clause = not cues.without_padding(sentence).startswith(part.text[:10])
    if order.kind == "done":
        return is_another_clause or part.strength > reading.chances["done"]
    return is_another_clause and not cues.NOT_LASTING.search(part.text)


def _joined(finding: Finding, sentence: str) -> Finding:
    return finding._replace(content=prose.joined(finding.content, sentence))


def _says_something(content: str) -> bool:
    return any(terms(content.replace(REDACTED, "").replace(PRIVATE, "")))
