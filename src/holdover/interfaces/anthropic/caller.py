"""Whom a call is for. It travels on the request itself, so no state is shared that one call could take from another."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from holdover.errors import InputError
from holdover.upkeep.projects import ProjectGiven

HEADER = "x-holdover-caller"


class Caller(NamedTuple):
    user: str
    session: str | None
    project: str | None
    capture: bool


def for_user(
    user: str, *, session: str | None = None, project: ProjectGiven = None, capture: bool = True
) -> dict[str, str]:
    """For a call's `extra_headers`. The middleware takes the header off before the request is sent."""
    return {HEADER: json.dumps(named(user, session, project, capture))}


def named(user: str, session: str | None, project: ProjectGiven, capture: bool) -> Caller:
    if not isinstance(user, str) or not user.strip():
        raise InputError("A user's name must be text that is not empty.")
    if session is not None and (not isinstance(session, str) or not session.strip()):
        raise InputError("The session must be text that is not empty.")
    return Caller(user, session, project_name(project), capture)


def project_name(project: ProjectGiven) -> str | None:
    """A folder is told from a name by being absolute."""
    return str(Path(project).expanduser().absolute()) if isinstance(project, os.PathLike) else project


def from_header(value: str) -> Caller:
    return named(*json.loads(value))
