"""Reads labelled questions, for `holdover eval`: JSON Lines, one JSON array, or a table as a spreadsheet saves it."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from holdover.errors import InputError
from holdover.sources.labelled import read_text

MOST_QUESTIONS = 2_000
# The first that is present counts. `id` is last because it often numbers the rows.
_QUESTION = ("question", "query", "text", "prompt")
_EXPECT = ("expect", "expected", "wanted", "evidence", "ids", "answer", "id")
_SWITCHES = dict.fromkeys(("true", "yes", "y", "x", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_NOTHING = ("", "null", "none", "n/a", "#n/a", "na", "nan", "-")
_LINES_ABOVE_HEADER = 20
_BETWEEN_VALUES = re.compile(r"[\s,]*")

_Record = tuple[int, list[tuple[str, object]]]  # its line, and its fields


class Question(NamedTuple):
    line: int
    text: str
    labels: tuple[str, ...]  # none: nothing should be shown
    history: bool | None  # none: the labels decide


class _LineError(Exception):
    """Its arguments are the line and the cause."""


def read_questions(path: Path) -> list[Question]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook. Save the sheet as CSV UTF-8.")
    text, kind = read_text(path), Path(path.name.lower().removesuffix(".gz")).suffix
    is_json = kind in (".json", ".jsonl", ".ndjson") or (kind not in (".csv", ".tsv") and text.lstrip()[:1] in "{[")
    records = (_objects if is_json else _rows)(text) if text.strip() else iter(())
    try:
        questions = [_question(*record) for record in islice(records, MOST_QUESTIONS + 1)]
    except _LineError as error:
        raise InputError(f"{path}, line {error.args[0]}: {error.args[1]}") from None
    if not questions:
        raise InputError(f"{path} holds no questions.")
    if len(questions) > MOST_QUESTIONS:
        raise InputError(f"{path} holds more than {MOST_QUESTIONS:,} questions. Split it.")
    return questions


def _question(line: int, fields: Sequence[tuple[str, object]]) -> Question:
    def value_of(aliases: Sequence[str]) -> object:
        for alias in aliases:
            if values := [value for name, value in fields if _plain(name) == alias]:
                if len(values) > 1:
                    raise _LineError(line, f"`{alias}` is given twice.")
                return values[0]
        return ...

    text, expect, history = value_of(_QUESTION), value_of(_EXPECT), value_of(["history"])
    if not isinstance(text, str) or not text.strip():
        raise _LineError(line, "`question` must hold some text.")
    if expect is ...:  # a misspelt name must not pass for "nothing is wanted"
        raise _LineError(line, "`expect` is missing. Where nothing should be shown, make it null.")
    switch = "" if history is ... else _plain(str(history))
    if switch not in _SWITCHES and switch not in _NOTHING:
        raise _LineError(line, f"`history` must be true or false, not {switch[:20]!r}.")
    return Question(line, _printable(text), _labels(line, expect), _SWITCHES.get(switch))


def _labels(line: int, expect: object) -> tuple[str, ...]:
    labels = [label for label in (expect if isinstance(expect, list) else [expect]) if label is not None]
    if not all(isinstance(label, str) for label in labels):
        raise _LineError(line, "`expect` must be an id, a piece of text, a list of those, or null.")
    return tuple(dict.fromkeys(filter(None, (_printable(str(label)) for label in labels))))


def _objects(text: str) -> Iterator[_Record]:
    # A number keeps its spelling, since it is an id or a piece of text. An object becomes a tuple of its fields.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=tuple)
    line, counted_to, place, end = 1, 0, 0, len(text)
    is_array = text.lstrip().startswith("[")
    try:
        if is_array:
            decoder.decode(text)  # only to check it: its items are read one by one, to know their lines
            place, end = text.index("[") + 1, text.rindex("]")
        while (gap := _BETWEEN_VALUES.match(text, place)) and (start := gap.end()) < end:
            line, counted_to = line + text.count("\n", counted_to, start), start
            fields, place = decoder.raw_decode(text, start)
            if not isinstance(fields, tuple):
                raise _LineError(line, "each question must be one JSON object.")
            yield line, list(fields)
    except json.JSONDecodeError as error:
        # Among lines, an object that is left open is noticed only on the next one.
        raise _LineError(error.lineno if is_array else line, f"this is not JSON ({error.msg}).") from None
    except RecursionError:
        raise _LineError(line, "this is nested too deeply.") from None


def _rows(text: str) -> Iterator[_Record]:
    lines = list(io.StringIO(text))
    above, delimiter, header = _header(lines)
    reader, line = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True), above + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise _LineError(line, f"more cells than the header has. Put quotes around text with {delimiter!r}.")
            if "".join(cells).strip(" \t\xa0`") and list(map(_plain, cells[: len(header)])) != header:
                if len(cells) == 1:  # a footer, or another delimiter, must not pass for a prompt
                    raise _LineError(line, f"only one cell. Where nothing should be shown, end it with {delimiter!r}.")
                named = zip_longest(header, cells[: len(header)], fillvalue="")
                yield line, [(name, _listed(cell) if name in _EXPECT else cell) for name, cell in named]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise _LineError(line, f"a quote is left open or misplaced, or a cell is too long ({error}).") from None


def _header(lines: Sequence[str]) -> tuple[int, str, list[str]]:
    """The number of lines up to and including it, its delimiter, and its names."""
    for number, line in enumerate(lines[:_LINES_ABOVE_HEADER], 1):
        for delimiter in ",;\t|":
            with suppress(csv.Error):
                names = list(map(_plain, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))))
                if set(names) & set(_QUESTION) and set(names) & set(_EXPECT):
                    return number, delimiter, names
    raise _LineError(1, "no header here or just below names the columns `question` and `expect`.")


def _listed(cell: str) -> Sequence[object]:
    """Several labels in a cell are between bars, on lines of their own, or in a JSON list."""
    with suppress(json.JSONDecodeError, RecursionError):
        if isinstance(labels := json.loads(cell, parse_int=str, parse_float=str), list):
            return labels
    return [] if _plain(cell) in _NOTHING else re.split(r"[|\n]", cell)


def _plain(word: str) -> str:
    return word.strip().strip("\ufeff").lower()


def _printable(text: str) -> str:
    """JSON can spell half of a character, and pasted text brings no-break spaces."""
    return text.encode(errors="replace").decode().replace("\xa0", " ").strip()
