"""Reads home-made stores and mem0's output: entries in JSON, JSON Lines, CSV or a SQLite table named `memories`."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from holdover.capture.intake import clean
from holdover.errors import InputError
from holdover.sources import databases, fields
from holdover.sources.found import Found, Skipped, Surroundings
from holdover.sources.inputs import Input
from holdover.sources.json_records import LISTS, has_keys, looks_like_json, records, sequence
from holdover.sources.times import shows_day_first

Rows = Iterator[tuple[str, dict[str, Any]] | Skipped]  # each with its place, and its fields by their usual names

TABLE_SUFFIXES = (".csv", ".tsv")

_KEY = re.compile(r'"([^"\\]{1,30})"\s*:')
_SPEAKER = re.compile(r'"role"\s*:\s*"(?:user|assistant)"')
_TITLE_ROWS = 20
_NO_CONTENT = 'it has no "content"'


def recognises_mem0(source: Input) -> bool:
    return has_keys(source, "memory", "hash|user_id|results|event")


def recognises_json(source: Input) -> bool:
    if not looks_like_json(source) or (_SPEAKER.search(source.start) and not has_keys(source, "memory|tags")):
        return False  # the log of a chat has `content` too
    is_plain_list = re.match(r'\[\s*["\]]|\{\s*"(?:memories|results|entries)"\s*:\s*\[', source.start)
    return bool(is_plain_list) or "content" in map(fields.field_of, _KEY.findall(source.start))


def recognises_csv(source: Input) -> bool:
    return not looks_like_json(source) and not databases.is_database(source) and bool(_header(source))


def read_json(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    return _entries(source, lambda: _json_rows(source), surroundings)


def read_csv(source: Input, surroundings: Surroundings) -> Iterator[Found]:
    return _entries(source, lambda: _csv_rows(source), surroundings)


def in_table(source: Input, database: databases.Foreign, surroundings: Surroundings) -> Iterator[Found]:
    def rows() -> Rows:
        return ((f"row {number}", fields.named(row)) for number, row in enumerate(database.rows("memories"), 1))

    return _entries(source, rows, surroundings)


def _entries(source: Input, rows: Callable[[], Rows], surroundings: Surroundings) -> Iterator[Found]:
    habits, users = _survey(rows())
    if len(users) > 1 and surroundings.user not in users:
        names = ", ".join(clean(name)[:40] for name in sorted(users)[:5])
        raise InputError(f"{source.name} holds the memories of {len(users):,} users ({names}). Name one with --user.")
    for row in rows():
        if isinstance(row, Skipped):
            yield row
        elif "content" not in row[1]:
            raise source.error(row[0], _NO_CONTENT)
        elif len(users) > 1 and str(row[1].get("user") or surroundings.user) != surroundings.user:
            yield Skipped("entry of another user", row[0])
        else:
            try:
                yield fields.entry(*row, habits)
            except InputError as error:
                raise source.error(row[0], error) from None


def _survey(rows: Rows) -> tuple[fields.Habits, set[str]]:
    importances, orders, users = set(), set(), set()
    for row in (each[1] for each in rows if not isinstance(each, Skipped) and each[1].get("content")):
        if (number := fields.number_in(row.get("importance"))) is not None:
            importances.add(round(number, 2))
        orders |= {shows_day_first(row.get(name)) for name in ("created", "updated", "expires")} - {None}
        users |= {str(row["user"])} if row.get("user") else set()
    return fields.Habits(fields.scale_of(importances), orders.pop() if len(orders) == 1 else None), users


def _json_rows(source: Input) -> Rows:
    for place, value, group in records(source, _is_entry):
        type = fields.type_named(group)
        is_expected = group is None or group in LISTS or type
        if isinstance(value, str) and is_expected:
            yield place, fields.named({"content": value, "type": type})
        elif isinstance(value, dict) and (is_expected or _is_entry(value)):
            row = fields.named(value)
            is_deleted = value.get("event") == "DELETE"  # in what mem0 answers to `add`
            yield place, row | {"type": row.get("type") or type} | ({"deleted": True} if is_deleted else {})
        elif is_expected and value is not None:
            raise source.error(place, "it is not an object")
        else:
            yield Skipped("item that is not a memory", place)


def _is_entry(record: dict[str, Any]) -> bool:
    """An object with a list of entries in it may well have a note of its own."""
    has_text = any(fields.field_of(name) == "content" and not isinstance(record[name], dict | list) for name in record)
    wrappers = [record, *(value for name, value in record.items() if name in LISTS and isinstance(value, dict))]
    lists = (sequence(each, name) for each in wrappers for name in ("memories", "entries", "results"))
    return has_text and not any(lists)


def _header(source: Input) -> tuple[str, list[str]] | None:
    """The separator and the row of names, which may stand below a title."""
    is_table = source.place.suffix.lower() in TABLE_SUFFIXES
    lines = source.head.decode(source.encoding, "replace").splitlines()[:_TITLE_ROWS]
    best, most = None, 0 if is_table else 1
    for separator in ",;\t|" if is_table else ",;\t":
        for number, line in enumerate(lines if is_table else lines[:3]):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            known = set(map(fields.field_of, cells)) - {None}
            may_be_a_value = number > 0 and len(known) == 1 < len(cells)  # such as the type "fact"
            if "content" in known and len(known) > most and not may_be_a_value:
                best, most = (separator, cells), len(known)
    return best


def _csv_rows(source: Input) -> Rows:
    separator, header = _header(source) or (",", [])
    names = list(map(str.strip, header))
    lines = (line for _, line in source.lines())
    above = next((n for n, line in enumerate(lines, 1) if _is_header(line, separator, names)), 0)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    place = f"line {above + 1}"
    try:
        for cells in reader:
            cells = list(map(str.strip, cells))
            if any(islice(cells, len(names), None)):
                raise source.error(place, f"it has more cells than the header. Put a text with {separator!r} in quotes")
            if any(cells) and cells != names:
                yield place, fields.named(dict.fromkeys(names) | dict(zip(names, cells, strict=False)))
            place = f"line {above + reader.line_num + 1}"
    except csv.Error as error:
        raise source.error(place, f"bad CSV, perhaps a stray quotation mark ({error})") from None


def _is_header(line: str, separator: str, names: list[str]) -> bool:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])] == names
