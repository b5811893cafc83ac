"""Finds the separate thoughts in a paragraph of notes."""

import re

from holdover.text.prose import joined, sentences
from holdover.text.terms import CJK

_WRAPPED_FROM = 60  # columns. A shorter line was ended on purpose
_LONGEST_THOUGHT = 400
_MARKUP = re.compile(r"(`+)[^`]*\1|(?<![\w*/])\*\*(?=[^\s*/])([^*]+)(?<=[^\s/])\*\*|!\[[^\[\]]*\]\([^()]*\)")
_ENDED = re.compile(r"[.!?。！？][\"”')）*]*$")
_GOES_ON = re.compile(r"(?:[,，、;；]|\b(?:a|an|the|and|or|of|to|in|for|with|by|is|are))$")
_LABELLED = re.compile(r"\*\*[^*]{1,40}(?:[:：]\*\*|\*\*[:：])|\[?\d{4}-\d\d-\d\d")
_LEANS_BACK = re.compile(r"(?:it|its|this|that|these|those|they|so|but|otherwise|instead)\b|[这它但否]|因为|所以", re.I)
_LINK = re.compile(r"\[[^\[\]]*\]\([^()]*\)|^@\S+$")
_WORD = re.compile(rf"[{CJK}]{{1,2}}|[^\W_]+")


def thoughts(paragraph: str) -> list[str]:
    """Lines that were wrapped are joined, lines that each say something stay apart, and long ones are cut."""
    lines: list[str] = []
    last = ""
    for line in map(str.strip, paragraph.split("\n")):
        if last and _continues(last, line):
            lines[-1] += f" {line}" if last[-1].isascii() or line[:1].isascii() else line
        else:
            lines.append(line)
        last = line
    found, lead = list[str](), ""
    for number, line in enumerate(map(plain, lines), 1):
        if number < len(lines) and line.endswith((":", "：")) and len(line) <= _LONGEST_THOUGHT:
            lead = f"{line} "  # such as "Never do these:", without which the next lines would say the opposite
        else:
            found += [lead + thought for thought in _cut(line)]
    return found


def plain(text: str) -> str:
    """Without bold type and pictures. Code and links stay as they are."""
    return " ".join(_MARKUP.sub(lambda found: found[0] if found[1] else found[2] or "", text).split())


def is_statement(text: str, *, in_full: bool) -> bool:
    """Under a heading, one word can say something."""
    return len(_WORD.findall(_LINK.sub("", text))) >= (2 if in_full else 1)


def _continues(line: str, following: str) -> bool:
    if _LABELLED.match(following) or line.endswith((":", "：")):
        return False
    if _ENDED.search(line):
        return bool(_LEANS_BACK.match(following))
    is_full = len(line) + sum(not each.isascii() for each in line) >= _WRAPPED_FROM
    return bool(_GOES_ON.search(line)) or (is_full and not following[:1].isupper())


def _cut(line: str) -> list[str]:
    if len(line.encode()) <= _LONGEST_THOUGHT:
        return [line] if line else []
    parts: list[str] = []
    for sentence in sentences(line):
        room = _LONGEST_THOUGHT * (2 if _LEANS_BACK.match(sentence) else 1) - len(sentence.encode())
        if parts and len(parts[-1].encode()) < room:
            parts[-1] = joined(parts[-1], sentence)
        else:
            parts.append(sentence)
    return parts
