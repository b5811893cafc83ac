"""`holdover key`."""

import os
from typing import Annotated, Literal

import typer

from holdover import Rescue, StoreKeyError
from holdover.interfaces.cli.options import Json, open_store
from holdover.interfaces.cli.output import bold, print_json, say
from holdover.settings import load_settings
from holdover.store.keys import find_key, key_file
from holdover.text.lines import counted


def key(
    action: Annotated[Literal["rotate"] | None, typer.Argument(case_sensitive=False, help="As --rotate.")] = None,
    rotate: Annotated[bool, typer.Option("--rotate", help="Change the key of every store and backup.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Print the key itself, and nothing else.")] = False,
    as_json: Json = False,
) -> None:
    """Show where the key is and how to back it up, or change it."""
    if rotate or action:
        _rotate(as_json)
        return
    if not (found := find_key(load_settings())):
        open_store(None).close()  # makes one for a new store, and names the fix for an old one
        found = find_key(load_settings())
    if found is None:
        raise StoreKeyError(f"No key was found in {key_file()}.")
    if as_json:
        print_json({"source": found.source} | ({"key": found.secret} if show else {}))
    elif show:
        say(found.secret)
    else:
        say(
            f"Your memory is encrypted with the key from {bold(found.source)}.\n"
            "Without that key nobody can read it, you included, so back it up apart from the store.\n\n"
            "  Back up:  run `holdover key --show`, and save what it prints in your password manager.\n"
            f"  Restore:  put that line in {key_file()}, or in the HOLDOVER_KEY variable.\n"
            "  Keychain: `holdover config key_command '<a command that prints the key>'`, then delete the file."
        )


def _rotate(as_json: bool) -> None:
    # Never an argument, which other users could read and the shell would remember.
    done = Rescue(interface="cli").rotate_key(os.environ.get("HOLDOVER_NEW_KEY") or None)
    if as_json:
        print_json(done)
        return
    say("The key is changed" + (f" for {counted(done.files, 'file')}." if done.files else "."))
    for file in done.unreadable:
        say(f"Left as it was, being damaged or under some other key: {file}")
    if done.is_saved:
        say(f"{bold('Back up the new key now')}: `holdover key --show` prints it. The old one opens only older copies.")
    else:
        say(f"{bold(f'Put the new key in {done.source} now')}: until then the store will not open.")
