"""`holdover key`."""

from typing import Annotated

import typer

from holdover import StoreKeyError
from holdover.interfaces.cli.options import Json, open_store
from holdover.interfaces.cli.output import bold, print_json, say
from holdover.settings import load_settings
from holdover.store.keys import find_key, key_file


def key(
    show: Annotated[bool, typer.Option("--show", help="Print the key itself, and nothing else.")] = False,
    as_json: Json = False,
) -> None:
    """Show where the key is, and how to back it up."""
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
