"""Picks the lasting sentences out of what the person said, with no language model."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from holdover.capture import cues
from holdover.memory import MemoryType
from holdover.text import prose
from holdover.text.dates import resolve_dates
from holdover.text.redact import PRIVATE, REDACTED
from holdover.text.terms import normalise, terms

EXPLICIT = 1.0
_LONGEST_SENTENCE = 400
_MOST_PER_TURN = 20
_ACCEPTED = re.compile(
    r"(?:let'?s|we'll) (?:do|use|go (?:with|for))(?: the)? ([\w.+#-]+)\W*|(?:那?就|我们)[用选] ?(\S+?) ?吧\W*", re.I
)
_VAGUE = re.compile(r"it|that|this|so|both|either|one|first|second|yours?|\w|[这那它你第].*", re.I)
_PROPOSES = re.compile(r"\?|？|recommend|suggest|option|propose|建议|推荐|方案", re.I)
_REASON = re.compile(r"(?:because|since it|the reason|it's (?:faster|simpler|cheaper))\b|因为|原因是", re.I)
_TODO_LABEL = re.compile(
    r"^(?:(?:to-?do|reminder|note for later|note to self|待办)[:：]|(?:please )?remind me to|请?提醒我)\s*", re.I
)


class Finding(NamedTuple):
    content: str
    type: MemoryType
    strength: float


def extract(text: str, said_on: date, reply_to: str = "") -> list[Finding]:
    """`reply_to` is the assistant's turn before this one, which may hold a proposal."""
    findings = []
    for finding in _findings(text, reply_to):
        # What is left of "the password is [redacted]" is not worth recalling.
        if _says_something(finding.content) and (finding.strength == EXPLICIT or not _has_gap(finding.content)):
            findings.append(finding._replace(content=resolve_dates(finding.content, said_on)))
    return findings[:_MOST_PER_TURN]


def type_of(statement: str) -> MemoryType:
    """For a statement that is to be kept whatever it says."""
    plain = _plain(statement[:_LONGEST_SENTENCE])
    if _is_put_off(plain):
        return "todo"
    return next((cue.type for cue in cues.CUES if cue.pattern.search(plain)), "fact")


def is_asserted(sentence: str) -> bool:
    """Not asked, supposed or said in passing."""
    plain = _plain(sentence)
    return not any(pattern.search(plain) for pattern in (cues.QUESTION, cues.DOUBT, cues.PASSING))


def without_padding(sentence: str) -> str:
    return cues.REQUEST_TAIL.sub("", cues.OPENER.sub("", sentence, count=1)).strip()


def _findings(text: str, reply_to: str) -> Iterator[Finding]:
    blocks = dict(prose.introduced_blocks(text))
    announced = in_list = False  # "Remember:" on a line of its own covers the next line, or the list that follows
    for line in prose.own_lines(text):
        if not (sentences := prose.sentences(line)):
            continue
        if announced or (in_list and prose.is_list_item(line)):
            yield _explicit(" ".join(sentences))
            announced, in_list = False, prose.is_list_item(line)
            continue
        last = cues.OPENER.sub("", sentences[-1], count=1)
        cue = cues.REMEMBER.match(last) if last.endswith((":", "：")) else None
        yield from _in_line(sentences[:-1] if cue else sentences, reply_to)
        if cue and line in blocks:
            yield _explicit(f"{last[cue.end() :]} {blocks[line]}")
        announced, in_list = bool(cue) and line not in blocks, False


def _in_line(sentences: list[str], reply_to: str) -> Iterator[Finding]:
    earlier = ""
    while sentences:
        sentence, *sentences = sentences
        if finding := _asked_to_remember(sentence, earlier):
            while sentences and _continues(sentences[0]):
                finding = _joined(finding, sentences.pop(0))
        elif len(sentence) <= _LONGEST_SENTENCE:
            finding = _accepted(sentence, reply_to) or _lasting(sentence)
            if finding and sentences and (_REASON.match(sentences[0]) or _only_rules_out(sentences[0])):
                finding = _joined(finding, sentences.pop(0))
        if finding and not (sentences and cues.TAKEN_BACK.search(sentences[0])):
            yield finding
        earlier = sentence


def _asked_to_remember(sentence: str, earlier: str) -> Finding | None:
    if after := cues.REMEMBER_THAT.search(sentence):
        return _explicit(without_padding(sentence[: after.start()] or earlier))
    for part in _with_asides(sentence):
        if cue := cues.REMEMBER.match(part):
            content = cues.TAG_QUESTION.sub("", part[cue.end() :])
            if cues.QUESTION.search(content[-3:]):
                content = cues.REQUEST_TAIL.sub("", content)
            if cues.QUESTION.search(content[-3:]):
                if not re.match(r"\w+ you .*\b(?:that|this:) $", cue[0], re.I):
                    return None  # "remember the bug from last week?"
                content = content.rstrip("?")
            if ":" in cue[0] or not content.lower().startswith("to "):
                return _explicit(content)
            content = content[3:]
            return Finding(content, "preference" if cues.HABITUAL.search(content) else "todo", EXPLICIT)
    return None


def _lasting(sentence: str) -> Finding | None:
    for part in _with_asides(sentence):
        content = without_padding(part)
        plain = _plain(content)
        if cues.QUESTION.search(plain) or cues.DOUBT.match(plain) or cues.NOT_LASTING.search(_plain(sentence)):
            return None  # an aside to a question or a supposition is part of it
        if not is_asserted(content) or (cues.TASK.match(plain) and not _is_rule(plain)):
            continue
        if cue := _cue_in(plain, _plain(sentence)):
            return Finding(_TODO_LABEL.sub("", content), *cue)
    return None


def _cue_in(plain: str, whole_sentence: str) -> tuple[MemoryType, float] | None:
    is_at_hand = cues.AT_HAND.search(plain)
    if _is_put_off(plain) and not is_at_hand:
        return "todo", 0.7
    for cue in cues.CUES:
        if (cue.strength >= cues.STRONG or not is_at_hand) and cue.pattern.search(plain):
            return cue.type, cue.strength
    return ("fact", 0.6) if cues.CORRECTION.match(whole_sentence) and not is_at_hand else None


def _accepted(sentence: str, proposal: str) -> Finding | None:
    """ "Ok, let's do X" decides something when the assistant has just offered X."""
    content = without_padding(sentence)
    if not (found := _ACCEPTED.fullmatch(_plain(content))) or cues.QUESTION.search(content):
        return None
    choice = (found[1] or found[2]).rstrip(".")
    if _VAGUE.fullmatch(choice) or not _PROPOSES.search(proposal) or choice.casefold() not in proposal.casefold():
        return None
    return Finding(f"We decided to use {choice}." if found[1] else f"决定用 {choice}。", "decision", cues.STRONG)


def _with_asides(sentence: str) -> Iterator[str]:
    """The sentence, then each tail of it that could stand alone: "add lodash, and always use pnpm"."""
    starts = [0, *(aside.end() for aside in cues.ASIDE.finditer(sentence[:_LONGEST_SENTENCE]))]
    return (cues.OPENER.sub("", sentence[start:], count=1) for start in starts)


def _is_rule(plain: str) -> bool:
    """An order that holds for good: "write comments in English from now on"."""
    return not cues.ASIDE.search(plain) and bool(cues.STANDING.search(plain) or cues.REMINDER.search(plain))


def _is_put_off(plain: str) -> bool:
    is_duty = cues.DUTY.search(plain) and cues.LATER.search(plain) and not cues.HABITUAL.search(plain)
    return bool(is_duty or cues.STILL_TO_DO.match(plain))


def _continues(sentence: str) -> bool:
    """Whether a sentence after "remember ..." adds to it, and neither stands alone nor asks for something."""
    plain = _plain(without_padding(sentence))
    is_apart = cues.TASK.match(plain) or cues.REMEMBER.match(plain) or _lasting(sentence[:_LONGEST_SENTENCE])
    is_joined = _only_rules_out(sentence) or cues.CONTINUATION.match(sentence)
    return is_asserted(sentence) and bool(is_joined or (not is_apart and len(set(terms(plain))) > 2))


def _only_rules_out(sentence: str) -> bool:
    return bool(re.fullmatch(r"(?:never|not|no)(?: use)? [\w.-]+\W*|(?:不要|别|不)再?用 ?[\w.-]+\W*", sentence, re.I))


def _explicit(content: str) -> Finding:
    return Finding(content.strip(), type_of(content), EXPLICIT)


def _joined(finding: Finding, sentence: str) -> Finding:
    gap = " " if finding.content[-1:].isascii() else ""
    return finding._replace(content=f"{finding.content}{gap}{sentence}".strip())


def _plain(sentence: str) -> str:
    """As the cues read it. Chinese commas and colons stay, since the cues use them."""
    return re.sub(r"[^，；：！？]+", lambda run: normalise(run[0]), prose.without_quotations(sentence)).replace("`", "")


def _has_gap(content: str) -> bool:
    return REDACTED in content or PRIVATE in content


def _says_something(content: str) -> bool:
    return any(terms(content.replace(REDACTED, "").replace(PRIVATE, "")))
