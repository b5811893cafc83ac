"""Runs the store's SQL on PostgreSQL, with its values sealed.

A sealed column has the type BYTEA. The server is asked once which of a statement's values meet such a column, so
nothing depends on what a value is called, and text that was not sealed has no way into one.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import psycopg
from psycopg import pq
from psycopg.postgres import types

from holdover.errors import StoreError
from holdover.store.postgres.sealing import Seal

Connection = psycopg.Connection[Any]

_BYTEA, _NUMERIC = types["bytea"].oid, types["numeric"].oid
_TYPES = {bool: types["int8"].oid, int: types["int8"].oid, float: types["float8"].oid, bytes: _BYTEA}
_VALUE = re.compile(r"'(?:[^']|'')*'|(?<![:\w]):\w+")  # a literal or a mark
_PAGE_ROWS = 500
_MOST_KEPT = 2_000
_MOST_VALUES_KEPT = 500  # of a statement that is worth keeping


class Statement(NamedTuple):
    sql: str
    sources: list[str]  # of each numbered value: its mark, or a literal
    are_sealed: list[bool]
    sealed_columns: list[int]
    sums: list[int]  # the columns that would come back as decimals


class Statements:
    """Those of one database, each described once."""

    def __init__(self) -> None:
        self._known: dict[str, Statement] = {}

    def run(self, connection: Connection, seal: Seal, sql: str, values: Mapping[str, Any]) -> list[Any]:
        statement = self._statement(connection, sql, values)
        cursor = connection.execute(statement.sql.encode(), _all_bound(statement, seal, values), binary=True)
        return _opened(cursor.fetchall(), statement, seal) if cursor.rownumber is not None else []

    def stream(self, connection: Connection, seal: Seal, sql: str, values: Mapping[str, Any]) -> Iterator[Any]:
        """A page at a time, within a transaction."""
        statement, name = self._statement(connection, sql, values), f"rows_{os.urandom(6).hex()}"
        declare = f"DECLARE {name} NO SCROLL CURSOR FOR {statement.sql}"
        connection.execute(declare.encode(), _all_bound(statement, seal, values))
        fetch = f"FETCH {_PAGE_ROWS} FROM {name}".encode()
        while rows := connection.execute(fetch, prepare=False, binary=True).fetchall():
            yield from _opened(rows, statement, seal)

    def _statement(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> Statement:
        if not (statement := self._known.get(sql)):
            statement = _described(connection, sql, values)
            if len(self._known) >= _MOST_KEPT:
                self._known.clear()
            if len(statement.sources) <= _MOST_VALUES_KEPT:
                self._known[sql] = statement
        return statement


def _all_bound(statement: Statement, seal: Seal, values: Mapping[str, Any]) -> list[Any]:
    return [
        _bound(_value(source, values), seal if is_sealed else None)
        for source, is_sealed in zip(statement.sources, statement.are_sealed, strict=True)
    ]


def _value(source: str, values: Mapping[str, Any]) -> Any:
    return values[source[1:]] if source[0] == ":" else source[1:-1].replace("''", "'")


def _bound(value: Any, seal: Seal | None) -> Any:
    if seal and value is not None:
        return seal.close(value)
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")  # PostgreSQL refuses it, and no id or name holds either
    return int(value) if isinstance(value, bool) else value


def _opened(rows: list[Any], statement: Statement, seal: Seal) -> list[Any]:
    if not rows or not (statement.sealed_columns or statement.sums):
        return rows
    columns = list(zip(*rows, strict=True))
    for place in statement.sealed_columns:
        plain = {sealed: None if sealed is None else seal.open(sealed) for sealed in set(columns[place])}
        columns[place] = tuple(map(plain.__getitem__, columns[place]))
    for place in statement.sums:
        columns[place] = tuple(None if n is None else int(n) if n == int(n) else float(n) for n in columns[place])
    return list(zip(*columns, strict=True))


def _described(connection: Connection, sql: str, values: Mapping[str, Any]) -> Statement:
    """Literals are tried as values too. Those that meet no sealed column go back, for the planner to see."""
    trial, sources = _numbered(sql, None)
    given = [_TYPES.get(type(_value(source, values)), 0) for source in sources]
    _checked(connection.pgconn.prepare(b"", trial.encode(), given))
    shape = _checked(connection.pgconn.describe_prepared(b""))
    are_sealed = [shape.param_type(place) == _BYTEA for place in range(len(sources))]
    for number in re.findall(r"(?:LIKE|\|\|) \$(\d+)", trial):
        if are_sealed[place := int(number) - 1] and sources[place] != "''":
            raise StoreError(f"Sealed text cannot be searched or joined in SQL: {sql}")
    kept = [is_sealed or source[0] == ":" for source, is_sealed in zip(sources, are_sealed, strict=True)]
    final, sources = _numbered(sql, kept)
    columns = [shape.ftype(place) for place in range(shape.nfields)]
    return Statement(
        final,
        sources,
        [is_sealed for is_sealed, is_kept in zip(are_sealed, kept, strict=True) if is_kept],
        [place for place, kind in enumerate(columns) if kind == _BYTEA],
        [place for place, kind in enumerate(columns) if kind == _NUMERIC],
    )


def _numbered(sql: str, kept: list[bool] | None) -> tuple[str, list[str]]:
    """With `$1` and so on for its values. Each use has a number of its own, as each may meet another type."""
    sources: list[str] = []
    keeps = iter(kept or ())

    def number(found: re.Match[str]) -> str:
        if not next(keeps, True):
            return found[0]
        sources.append(found[0])
        return f"${len(sources)}"

    return _VALUE.sub(number, sql), sources


def _checked(result: pq.abc.PGresult) -> pq.abc.PGresult:
    if result.status == pq.ExecStatus.FATAL_ERROR:
        raise psycopg.errors.error_from_result(result)
    return result
