"""What a route asks for by the type of a parameter: the caller, their memory, and the key of a write."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Header, Query, Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.security import HTTPBearer
from pydantic import AfterValidator, StringConstraints

from holdover import Holdover, InputError
from holdover.capture.intake import clean
from holdover.capture.once import Attempt
from holdover.facade.people import People


def _never_a_folder(name: str) -> str:
    if os.path.isabs(clean(name)):  # which the library would look for on the server's disk
        raise ValueError("A project is given by its name, not by a folder")
    return name


Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
ProjectName = Annotated[Name, AfterValidator(_never_a_folder)]
InProject = Annotated[
    ProjectName | None, Query(description="The project's name. Without one, only global memories apply.")
]


async def _user(request: Request) -> str:
    user: str = request.state.user
    return user


async def _people(request: Request) -> People:
    people: People = request.app.state.people
    return people


@contextmanager
def opened(request: Request, project: str | None) -> Iterator[Holdover]:
    user, state = request.state.user, request.app.state
    try:
        with state.people.open(user, project) as memory:
            yield memory
    finally:
        for housekeeper in state.housekeepers:
            housekeeper.look_in_on(user)


def _mine(request: Request, project: InProject = None) -> Iterator[Holdover]:
    with opened(request, project) as memory:
        yield memory


def _all_mine(request: Request) -> Iterator[Holdover]:
    with opened(request, None) as memory:
        yield memory


async def _attempt(
    request: Request,
    idempotency_key: Annotated[
        Name | None, Header(description="Any unique text. A request that is sent again with it is carried out once.")
    ] = None,
) -> Attempt | None:
    if idempotency_key is None:
        return None
    body = hashlib.sha256(await request.body()).hexdigest()
    return Attempt(idempotency_key, [request.method, request.url.path, request.url.query, body])


async def refuse_unknown_parameters(request: Request) -> None:
    """Ignored, `?projet=shop` would write to every project, and `?user=bo` would seem to have been obeyed."""
    if not request.query_params:
        return
    taken = get_flat_params(request.scope["route"].dependant)
    known = [each.alias for each in taken if isinstance(each.field_info, params.Query)]
    if unknown := [name for name in request.query_params if name not in known]:
        raise InputError(f"Unknown parameter {unknown[0][:40]!r}. This route takes: {', '.join(known) or 'none'}.")


BEARER = Depends(HTTPBearer(auto_error=False))  # only for the schema: the gate does the checking
User = Annotated[str, Depends(_user)]  # whom the token names
Everyone = Annotated[People, Depends(_people)]  # for the reserved stores
Mine = Annotated[Holdover, Depends(_mine)]  # the caller's memory, seen from `?project=`
AllMine = Annotated[Holdover, Depends(_all_mine)]  # the same, for a route to which no project applies
Retried = Annotated[Attempt | None, Depends(_attempt)]
