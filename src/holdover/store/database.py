"""What the store needs of a database driver, and the base of its tables."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Protocol, Self

from holdover.store.keys import Key

Clock = Callable[[], datetime]
Stream = Callable[[str, Mapping[str, Any]], Iterator[Any]]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Database(Protocol):
    """What runs SQL."""

    def rows(self, sql: str, values: Mapping[str, Any] | None = None) -> list[Any]: ...
    def has_table(self, name: str) -> bool: ...
    def transaction(self, *, bookkeeping: bool = False) -> AbstractContextManager[None]: ...


class Driver(Database, Protocol):
    """One user's open database, of either kind."""

    @property
    def path(self) -> Path:
        """SQLite's file. With PostgreSQL there is none, and it only gives this user's lock files their name."""

    @property
    def key(self) -> Key: ...
    @property
    def lock(self) -> AbstractContextManager[Any]: ...
    def snapshot(self) -> AbstractContextManager[Stream]: ...
    def beside(self, user: str, *, create: bool) -> Self | None: ...
    def scrub(self) -> None: ...
    def close(self) -> None: ...


class Shared(ABC):
    """What PostgreSQL has besides. It is declared here so that telling the two apart need not import psycopg."""

    place: str  # the URL, less its password

    @property
    @abstractmethod
    def losses(self) -> int:
        """Rises when the database may have lost its last bookkeeping, or been restored."""

    @abstractmethod
    def claim(self, sql: str, values: Mapping[str, Any]) -> list[Any]:
        """One write that locks its own rows, and so need not wait for the user's writer."""

    @abstractmethod
    def survey(self, sql: str, values: Mapping[str, Any]) -> list[str]:
        """The names of users, from a query that sees everyone's counters and jobs. What is sealed stays so."""

    @abstractmethod
    def mask(self, purpose: str, size: int) -> bytes:
        """Secret bytes that are always the same for this user and purpose."""

    @abstractmethod
    def size(self) -> int:
        """Of all users' tables and indexes, in bytes."""

    @abstractmethod
    def rekey(self, key: Key) -> None:
        """For every user, all or nothing. It is refused while another process is connected."""


class Table:
    """Every statement runs as one user, whom it names as `:user`."""

    def __init__(self, database: Database, user: str, clock: Clock) -> None:
        self._database, self._user, self._clock = database, user, clock

    def _rows(self, sql: str, /, **values: Any) -> list[Any]:
        return self._database.rows(sql, values | {"user": self._user})

    def _value(self, sql: str, /, **values: Any) -> Any:
        rows = self._rows(sql, **values)
        return rows[0][0] if rows else None

    def _insert(self, table: str, values: Mapping[str, Any], tail: str = "") -> list[Any]:
        columns, marks = ", ".join(values), ", ".join(f":{name}" for name in values)
        return self._rows(f"INSERT INTO {table} (user_id, {columns}) VALUES (:user, {marks}) {tail}", **to_row(values))

    def _update(self, table: str, key_column: str, key: str, values: Mapping[str, Any]) -> None:
        changes = ", ".join(f"{name} = :{name}" for name in values)
        self._rows(
            f"UPDATE {table} SET {changes} WHERE user_id = :user AND {key_column} = :_key", _key=key, **to_row(values)
        )

    def _advance(self, counter: str) -> int:
        upsert = "ON CONFLICT (user_id, name) DO UPDATE SET value = counters.value + 1 RETURNING value"
        return int(self._insert("counters", {"name": counter, "value": 1}, upsert)[0][0])

    def _counter(self, name: str) -> int:
        return int(self._value("SELECT value FROM counters WHERE user_id = :user AND name = :name", name=name) or 0)

    def _set_counter(self, name: str, value: int) -> None:
        self._insert(
            "counters", {"name": name, "value": value}, "ON CONFLICT (user_id, name) DO UPDATE SET value = :value"
        )

    def _now(self) -> float:
        return self._clock().timestamp()


def listed(items: Iterable[object], prefix: str = "item") -> tuple[str, dict[str, Any]]:
    """The marks and values for `IN (...)`."""
    values = {f"{prefix}{number}": item for number, item in enumerate(items)}
    return ", ".join(f":{name}" for name in values) or "NULL", values


def to_time(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)  # `fromtimestamp` refuses times before 1970 on Windows


def to_row(values: Mapping[str, Any]) -> dict[str, Any]:
    """A record's fields as its columns hold them."""
    row = dict(values)
    for name, value in values.items():
        if name == "project":
            row[name] = value or ""
        elif isinstance(value, list | dict):
            row[name] = json.dumps(value, ensure_ascii=False)
        elif isinstance(value, datetime):
            row[name] = value.timestamp()
        elif isinstance(value, bool):
            row[name] = int(value)
    return row
