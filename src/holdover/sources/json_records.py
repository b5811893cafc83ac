"""Streams the records out of JSON: a list, one to a line, or listed inside an object.

It is built on the standard decoder, which takes the NaN and half emoji that real exports hold, and says where it stops.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from holdover.errors import InputError
from holdover.sources.inputs import LONGEST_RECORD, Input

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
LISTS = frozenset({"conversations", "data", "entries", "items", "memories", "projects", "records", "results", "rows"})

_PIECE = 2**20
_DEEPEST_WRAPPING = 4
_LONGEST_TOKEN = 16  # an error nearer than this to the end of a piece may be only the cut
_SPACE = re.compile(r"(?:[\s\ufeff]++|(?:```|//|#).*+)*+")  # with the comments and the fence of JSON that was pasted
_OPENING = re.compile(r'\[\s*(?:[{"]|\]\s*\Z)|\{\s*["}]')
_DECODER = json.JSONDecoder(strict=False)

IsRecord = Callable[[dict[str, Any]], bool]


class Record(NamedTuple):
    place: str
    value: Any
    group: str | None = None  # the name that it was listed under


def looks_like_json(source: Input) -> bool:
    start = source.start
    space = _SPACE.match(start) if source.place.suffix.lower() in JSON_SUFFIXES else None
    return bool(_OPENING.match(start, space.end() if space else 0))


def has_keys(source: Input, *names: str) -> bool:
    """Each name is a pattern, and must be among the keys near the file's start."""
    return looks_like_json(source) and all(re.search(rf'"(?:{name})"\s*:', source.start) for name in names)


def records(source: Input, is_record: IsRecord) -> Iterator[Record]:
    """An object that is not a record is looked into for some."""
    with source.text() as file:
        stream = _Stream(source, file)
        while first := stream.peek():
            place = f"line {stream.line}"
            if first == "[":
                yield from _listed(stream, None)
            elif first == "{" and (value := stream.value(_PIECE)) is _TOO_LONG:
                yield from _within_large(stream, place, is_record)
            else:
                yield from _within(place, value if first == "{" else stream.object(), is_record)


def mapping(record: object, name: str) -> dict[str, Any]:
    return value if isinstance(record, dict) and isinstance(value := record.get(name), dict) else {}


def sequence(record: object, name: str) -> list[Any]:
    return value if isinstance(record, dict) and isinstance(value := record.get(name), list) else []


def string(record: object, name: str) -> str:
    return value if isinstance(record, dict) and isinstance(value := record.get(name), str) else ""


def _listed(stream: _Stream, group: str | None) -> Iterator[Record]:
    for number in stream.members("]"):
        yield Record(f"entry {number} (line {stream.line})", stream.value(), group)


def _within(place: str, value: dict[str, Any], is_record: IsRecord) -> list[Record]:
    found = [] if is_record(value) else list(_wrapped(value, is_record, _DEEPEST_WRAPPING))
    is_wrapper = any(each.group in LISTS or (isinstance(each.value, dict) and is_record(each.value)) for each in found)
    is_empty = not is_record(value) and any(value.get(name) in ([], {}) for name in LISTS)
    return found if is_wrapper or is_empty else [Record(place, value)]


def _wrapped(wrapper: dict[str, Any], is_record: IsRecord, depth: int) -> Iterator[Record]:
    for name, value in wrapper.items():
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                yield Record(f"entry {number} of {name[:40]!r}", item, name.lower())
        elif isinstance(value, dict) and is_record(value):
            yield Record(f"entry {name[:40]!r}", value)
        elif isinstance(value, dict) and depth:
            yield from _wrapped(value, is_record, depth - 1)


def _within_large(stream: _Stream, place: str, is_record: IsRecord) -> Iterator[Record]:
    rest, has_lists = dict[str, Any](), False
    for _ in stream.members("}"):
        if stream.peek() != '"':
            raise stream.error("expecting a name in double quotes")
        name = stream.value()
        stream.expect(":")
        if name.lower() in LISTS and stream.peek() == "[" and not is_record(rest):
            has_lists = True
            yield from _listed(stream, name.lower())
        else:
            rest[name] = stream.value()
    yield from _wrapped(rest, is_record, _DEEPEST_WRAPPING) if has_lists else _within(place, rest, is_record)


_TOO_LONG: Any = object()


class _Stream:
    """A window on the text, which holds little more than one record."""

    def __init__(self, source: Input, file: IO[str]) -> None:
        self._source, self._file = source, file
        self._text, self._at, self._column = "", 0, 0  # the column is that of the window's start
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self._move_to(space.end() if (space := _SPACE.match(self._text, self._at)) else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def expect(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            raise self.error(f"expecting {mark!r}" if found else "the file ends too soon")
        self._at += 1

    def members(self, closing: str) -> Iterator[int]:
        """Stops before each member of the list or object that opens here. A comma after the last is let pass."""
        self._at += 1
        number = 0
        while self.peek() != closing:
            yield (number := number + 1)
            if self.peek() != closing:
                self.expect(",")
        self._at += 1

    def object(self) -> Any:
        if self.peek() != "{":
            raise self.error("expecting an object or a list")
        return self.value()

    def value(self, longest: int | None = None) -> Any:
        self.peek()
        while True:
            held = len(self._text) - self._at
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if isinstance(value, int | float) and len(self._text) - end < _LONGEST_TOKEN and self._read_more():
                    continue
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                if may_be_cut and longest and held >= longest:
                    return _TOO_LONG
                if may_be_cut and held >= LONGEST_RECORD:
                    raise self.error(f"this record is longer than {LONGEST_RECORD >> 20} MiB") from None
                if may_be_cut and self._read_more():
                    continue
                self._move_to(error.pos)
                problem = error.msg[0].lower() + error.msg[1:].removesuffix(" starting at")
                raise self.error(problem if self._at < len(self._text) else "the file ends too soon") from None
            except RecursionError, ValueError:
                raise self.error("this record is nested too deeply, or has an endless number") from None
            self._move_to(end)
            return value

    def error(self, problem: str) -> InputError:
        return self._source.error(f"line {self.line}, column {self._column_here() + 1}", f"bad JSON, {problem}")

    def _column_here(self) -> int:
        line_end = self._text.rfind("\n", 0, self._at)
        return self._at - line_end - 1 if line_end >= 0 else self._column + self._at

    def _move_to(self, place: int) -> None:
        self.line += self._text.count("\n", self._at, place)
        self._at = place

    def _read_more(self) -> bool:
        """It doubles what is held, so a long record is parsed only a few times."""
        if more := self._file.read(max(_PIECE, len(self._text) - self._at)):
            self._text, self._at, self._column = self._text[self._at :] + more, 0, self._column_here()
        return bool(more)
