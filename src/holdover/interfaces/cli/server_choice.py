"""`holdover install --server`. The token is never an argument, where a process list or a shell's history shows it."""

import os
import sys
from contextlib import closing, suppress

import typer

from holdover.errors import ServerError, SettingsError
from holdover.files import replace_file
from holdover.interfaces.cli.output import bold, say
from holdover.settings import Settings, load_settings, save_setting, variable_for

_LONGEST_INPUT = 10_000


def chosen(server: str | None) -> Settings:
    """The settings as they would be, checked."""
    from holdover.interfaces.remote.address import address_of

    settings = load_settings({} if server is None else {"server": server})
    return settings._replace(server=address_of(settings)) if settings.has_server else settings


def connect(address: str, *, may_ask: bool) -> str:
    """Nothing is saved unless the server accepts the token. Returns whom it names."""
    from holdover.interfaces.remote.address import TOKEN_VARIABLE, token_file, token_for
    from holdover.interfaces.remote.connection import Connection

    typed = _typed(address) if may_ask and not os.environ.get(TOKEN_VARIABLE) else None
    with closing(Connection(address, typed or token_for(address))) as connection:
        user: str = connection.request("GET", "/status")["user"]
    if typed:
        replace_file(token_file(address), f"{typed}\n".encode())
    save_setting("server", address)
    return user


def disconnect() -> None:
    """What still waits in the outbox stays there, and is sent if they connect again."""
    from holdover.interfaces.remote.address import token_file

    with suppress(SettingsError):
        if (before := chosen(None)).has_server:
            token_file(before.server).unlink(missing_ok=True)
    save_setting("server", None)


def explain(address: str, user: str) -> None:
    from holdover.interfaces.remote.address import TOKEN_VARIABLE, token_file

    say(f"\nYour memory is on {bold(address)}, as {bold(user)}. Secrets are removed before anything is sent there.")
    if os.environ.get(TOKEN_VARIABLE):
        say(f"The token is not written down, so the client must be started with {TOKEN_VARIABLE} set.")
    else:
        say(f"The token is in {token_file(address)}, which only you can read.")
    if chosen(None).server != address:
        say(f"But {variable_for('server')} is set, and overrides this.")
    say("Any memory on this machine is left as it is. `holdover install --server off` goes back to it.")


def _typed(address: str) -> str | None:
    from holdover.interfaces.remote.address import TOKEN_VARIABLE, checked_token, token_file

    is_known = token_file(address).exists()
    if sys.stdin.isatty():
        keep = " (Enter keeps the one you have)" * is_known
        text = typer.prompt(f"Your token for {address}{keep}", "", hide_input=True, show_default=False, err=True)
    else:
        text = sys.stdin.buffer.read(_LONGEST_INPUT).decode("utf-8-sig", errors="replace")
    if not text.strip() and not is_known:
        raise ServerError(f"A token is needed. Type it when asked, give it on standard input, or set {TOKEN_VARIABLE}.")
    return checked_token(text) if text.strip() else None
