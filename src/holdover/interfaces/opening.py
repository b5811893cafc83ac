"""Opens the memory that the person has set up: the one on this machine, or theirs on a team's server."""

from pathlib import Path
from typing import Any, cast

from holdover import Holdover, InputError
from holdover.settings import Reserved, load_settings
from holdover.workspace import ModelUse


def open_memory(
    user: str | None, project: str | Path | None, model: ModelUse, interface: str, **given: Any
) -> Holdover:
    """A `Remote` has the everyday methods of a `Holdover`, and explains itself when asked for any other."""
    if isinstance(user, Reserved) or not (settings := load_settings(given)).has_server:
        return Holdover(user=user, project=project, model=model, interface=interface, server="", **given)
    if user is not None:
        raise InputError("On a server the token says who you are. Leave out --user, or set HOLDOVER_SERVER=off.")
    from holdover.interfaces.remote.memory import Remote

    remote = Remote(settings, interface)
    try:
        if interface == "cli":
            remote.catch_up()
        return cast(Holdover, remote.in_project(project))
    except BaseException:
        remote.close()
        raise
