"""Reads Holdover's own JSON Lines: a header, records, and an end that shows the file to be whole."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import ValidationError

from holdover.capture.intake import clean
from holdover.errors import InputError
from holdover.settings import Settings
from holdover.sources.inputs import Input
from holdover.sources.records import RECORDS, MemoryRecord, Record, TurnRecord

FORMAT, VERSION = "holdover", 1

# Any of its records will do, so that a file that has lost its header is not taken for another program's.
_OURS = re.compile(
    rf'(?<!\\)"format"\s*:\s*"{FORMAT}"|^\{{\s*"record"\s*:\s*"(?:header|memory",\s*"id"\s*:\s*"\w{{16}}"|turn",\s*"key")',
    re.M | re.I,
)
_LONGEST_LINE = 32 * 2**20
_ROOM_FOR_MARKS = 1.25  # "[redacted]" and "[cut: ...]" can take stored text past its cap


class Line(NamedTuple):
    number: int
    text: str
    record: Record
    unknown_fields: bool


def is_export(source: Input) -> bool:
    return source.start.startswith(("{", "[")) and bool(_OURS.search(source.start))


class ExportLines:
    def __init__(self, source: Input, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self.is_as_long_as_written = True  # known once it has been read

    def __iter__(self) -> Iterator[Line]:
        number = count = 0
        has_begun = has_ended = False
        for number, text in self._source.lines():
            if not text.strip():
                continue
            try:
                kind, fields = _parsed(text)
                _require_in_place(kind, fields, has_begun, has_ended)
                record = None if kind in ("header", "end") else self._record(kind, fields)
            except InputError as error:
                raise self._source.error(f"line {number}", error) from None
            has_begun, has_ended = True, kind == "end"
            if record:
                count += 1
                yield Line(number, text, record, not fields.keys() <= type(record).model_fields.keys())
            elif has_ended:
                self.is_as_long_as_written = str(fields.get("records")) == str(count)
        if not has_ended:
            raise self._source.error(f"line {number}", "the export is cut short: it has no end record. Export it again")

    def _record(self, kind: str, fields: dict[str, Any]) -> Record:
        if kind not in RECORDS:
            raise InputError(f'"record" must be one of {", ".join(RECORDS)}, not {clean(kind[:40])!r}')
        try:
            record = RECORDS[kind].model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            field = next(iter(fault["loc"]), "text")
            raise InputError(f'the {kind}\'s "{field}": {fault["msg"].removeprefix("Value error, ")}') from None
        if isinstance(record, MemoryRecord | TurnRecord):
            setting = f"max_{kind}_characters"
            if len(record.content) > (cap := getattr(self._settings, setting)) * _ROOM_FOR_MARKS:
                raise InputError(
                    f"the {kind} has {len(record.content):,} characters, and the limit is {cap:,}. "
                    f"Shorten it, or raise {setting}"
                )
        return record


def _parsed(text: str) -> tuple[str, dict[str, Any]]:
    if len(text) > _LONGEST_LINE:
        raise InputError(f"it is longer than {_LONGEST_LINE >> 20} MiB")
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        fault = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
        raise InputError(f"this is not JSON ({fault}). An export has one whole record on each line") from None
    except ValueError, RecursionError:
        raise InputError("it is nested too deeply, or has a number that is too long") from None
    if not isinstance(fields, dict) or not isinstance(kind := fields.pop("record", None), str):
        raise InputError('each line of an export must be an object with a "record" field')
    return kind.strip().lower(), fields


def _require_in_place(kind: str, fields: dict[str, Any], has_begun: bool, has_ended: bool) -> None:
    if kind == "header" and has_begun:
        raise InputError("a second export starts here. Import each from a file of its own")
    if has_ended:
        raise InputError("this comes after the end record. Move it above that")
    if not has_begun and kind != "header":
        raise InputError("the export's header is missing. It must be the first line")
    if kind == "header":
        require_version(fields.get("version"), VERSION)


def require_version(version: object, newest: int) -> None:
    if not (found := re.fullmatch(r"([1-9]\d{0,8})(?:\.0)?", str(version))):
        raise InputError("the header's version must be a whole number")
    if int(found[1]) > newest:
        raise InputError(
            f"the export has format {found[1]}, from a newer Holdover; this one reads up to {newest}. Upgrade Holdover"
        )
