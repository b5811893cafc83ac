"""Opens the memory that the person has set up: the one on this machine, or theirs on a team's server."""

from pathlib import Path
from typing import Any, cast

from holdover import Holdover, InputError
from holdover.settings import Reserved, Settings, load_settings
from holdover.workspace import ModelUse


def open_memory(
    user: str | None, project: str | Path | None, model: ModelUse, interface: str, **given: Any
) -> Holdover:
    """A `Remote` has the everyday methods of a `Holdover`, and explains itself when asked for any other."""
    if isinstance(user, Reserved) or not (settings := load_settings(given)).has_server:
        return Holdover(user=user, project=project, model=model, interface=interface, server="", **given)
    if user is not None:
        raise InputError("On a server the token says who you are. Leave out --user, or set HOLDOVER_SERVER=off.")
    if interface == "hook":  # which uses none of those methods, and would take twice as long with their imports
        from holdover.interfaces.remote.client import Client
    else:
        from holdover.interfaces.remote.memory import Remote as Client

    remote = Client(settings, interface)
    try:
        if interface == "cli":
            remote.catch_up()
        return cast(Holdover, remote.in_project(project))
    except BaseException:
        remote.close()
        raise


def require_local() -> None:
    """For a command that works on the store's files."""
    if (settings := load_settings()).has_server:
        raise only_on_the_server(settings)


def only_on_the_server(settings: Settings) -> InputError:
    return InputError(
        f"Your memory is on {settings.server}, and this cannot be done from here. Have it run on the server, with "
        "--user. For the memory on this machine, set HOLDOVER_SERVER=off."
    )
