"""Reads the training files into rows for the two networks. README.md describes the formats."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from holdover.capture.classify import Passage, alone
from holdover.capture.passages import clause_passages, sentence_passages
from holdover.text.prose import own_lines
from holdover.text.vocabulary import STARTER_TAGS

HERE = Path(__file__).parent
TYPES = {"d": "decision", "p": "preference", "f": "fact", "t": "todo"}
ACTS = ("lasting", "done", "forget")
_MARK = re.compile(r"\{\{(done|forget|[dpft][1-5][pg])(?: ([a-z, ]*))?: ?(.*?)\}\}(?!\})", re.S)

Labels = dict[str, float]  # an output that is left out is not trained on that row


class Mark(NamedTuple):
    span: range
    code: str
    tags: list[str]


class Row(NamedTuple):
    passage: Passage
    labels: Labels
    group: str  # rows of one message stay on one side of a split


def lines_of(path: Path) -> list[str]:
    return [
        line for line in path.read_text(encoding="utf-8").splitlines() if line.strip() and not line.startswith("# ")
    ]


def unmarked(line: str) -> tuple[str, list[Mark]]:
    line, text, marks, read_to = line.replace("\\n", "\n"), "", [], 0
    for found in _MARK.finditer(line):
        text += line[read_to : found.start()]
        marks.append(Mark(range(len(text), len(text) + len(found[3])), found[1], re.findall("[a-z]+", found[2] or "")))
        text, read_to = text + found[3], found.end()
    return text + line[read_to:], marks


def written_rows() -> Iterator[Row]:
    for path in sorted(HERE.glob("turns/*.txt")):
        lines, chance = lines_of(path), random.Random(path.name)
        plain = [line for line in lines if "{{" not in line and _is_short(line)]
        for line in lines:
            yield from _rows_of(*unmarked(line), line)
            if _is_short(line):
                yield from _rows_of(*unmarked(_restyled(line, plain, chance)), line)
    for line in lines_of(HERE / "proposals.txt"):
        text, marks = unmarked(line)
        yield Row(alone(text, "proposal"), _labels(next(iter(marks), None)), line)


def memora_sessions(folder: Path) -> list[dict]:
    return _json_lines(folder / "capture" / "memora.jsonl.gz")


def passages_of(text: str) -> Iterator[Passage]:
    for whole in sentence_passages(own_lines(text)):
        yield whole
        yield from clause_passages(whole)


def written_pairs() -> list[tuple[str, str, str]]:
    """Each is the label, the older statement and the newer."""
    lines = [line for path in sorted(HERE.glob("pairs/*.txt")) for line in lines_of(path)]
    return [(label, older, newer) for label, older, newer in (line.split(" | ") for line in lines)]


def _is_short(line: str) -> bool:
    return len(line.encode()) < 170 and "\\n" not in line


def _restyled(line: str, plain: list[str], chance: random.Random) -> str:
    """The same message typed another way, since capitals, full stops and neighbours say nothing of what lasts."""
    if chance.random() < 0.25:
        return " ".join(map(_tidy, chance.sample([line, chance.choice(plain)], 2)))
    return _tidy(line) if _tidy(line) != line else re.sub(r"[.。?？](?=\}*$)", "", line.lower())


def _tidy(line: str) -> str:
    line = re.sub(r"^(\{\{[^:]*: )?(.)", lambda found: (found[1] or "") + found[2].upper(), line)
    return line + ("." if line.isascii() else "。") * line.rstrip("}")[-1].isalnum()


def _rows_of(text: str, marks: list[Mark], group: str) -> Iterator[Row]:
    start = 0
    for passage in passages_of(text):
        if passage.text == passage.sentence:
            start = max(text.find(passage.text, start), 0)
        first = start + passage.span.start
        span = range(first, first + len(passage.text))
        yield Row(passage, _labels(next((mark for mark in marks if _mostly_shared(mark.span, span)), None)), group)


def _mostly_shared(one: range, other: range) -> bool:
    return 2 * (min(one.stop, other.stop) - max(one.start, other.start)) > min(len(one), len(other))


def _labels(mark: Mark | None) -> Labels:
    if mark is None or mark.code in ACTS:
        return {act: bool(mark) and act == mark.code for act in ACTS}
    type, importance, scope = TYPES[mark.code[0]], int(mark.code[1]), mark.code[2]
    return (
        {act: act == "lasting" for act in ACTS}
        | {each: each == type for each in TYPES.values()}
        | {"temporary": importance == 1, "minor": importance <= 2, "important": importance >= 4, "global": scope == "g"}
        | {f"#{tag}": tag in mark.tags for tag in STARTER_TAGS}
    )


def _json_lines(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]
