"""The library's records, from the JSON that the server made of them."""

from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, cast, get_args, get_origin, get_type_hints

_hints = cache(get_type_hints)


def from_plain[Record](kind: type[Record], value: Any) -> Record:
    """A field that the server withholds is none, and one that a newer server adds is passed over."""
    return cast(Record, _read(kind, value))


def _read(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if hasattr(kind, "_fields"):
        return kind(**{name: _read(hint, value.get(name)) for name, hint in _hints(kind).items()})
    if (origin := get_origin(kind)) is UnionType:
        return _read(next(each for each in get_args(kind) if each is not NoneType), value)
    if origin in (list, tuple):
        return origin(_read(get_args(kind)[0], item) for item in value)
    return datetime.fromisoformat(value) if kind is datetime else value
