"""The JSON that goes in and out. Answers are modelled on the library's records, so that the two cannot drift apart."""

import operator
from functools import cache, reduce
from types import UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, create_model

# These say where things are on the server.
_WITHHELD = {"StoreStatus": ("store", "key_source"), "Project": ("folders",), "Backup": ("file",)}

PageSize = Annotated[int, Query(ge=1, le=500)]
Cursor = Annotated[str | None, Query(max_length=100, description="The `next` of the page before.")]


class Body(BaseModel):
    """A field that is misspelt, or that tries to name a user, is refused and not ignored."""

    model_config = ConfigDict(extra="forbid")


@cache
def shape(kind: Any) -> Any:
    """The same type, with a model for each record in it: pydantic would write a named tuple as an array."""
    if hasattr(kind, "_fields"):
        withheld = _WITHHELD.get(kind.__name__, ())
        fields: dict[str, Any] = {
            name: (shape(hint), ...) for name, hint in get_type_hints(kind).items() if name not in withheld
        }
        return create_model(kind.__name__, __config__=ConfigDict(from_attributes=True), **fields)
    if (origin := get_origin(kind)) is UnionType:
        return reduce(operator.or_, map(shape, get_args(kind)))
    return origin[*map(shape, get_args(kind))] if origin in (list, tuple, dict) else kind


@cache
def page_of(record: Any) -> Any:
    following = Field(description="Pass it as `cursor` for the next page. The last page has none.")
    return create_model(f"{record.__name__}Page", items=(shape(list[record]), ...), next=(str | None, following))
