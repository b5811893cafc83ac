"""Commands that set Holdover up."""

import os
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from holdover import InputError
from holdover.interfaces.cli import llm_choice, server_choice
from holdover.interfaces.cli.model import embed_again, fetch_model
from holdover.interfaces.cli.options import Json, open_store
from holdover.interfaces.cli.output import bold, dim, print_json, say
from holdover.interfaces.install.clients import Client
from holdover.memory import one_of
from holdover.settings import (
    Settings,
    database_url,
    given_settings,
    load_settings,
    require_known,
    save_setting,
    settings_file,
    store_folder,
    variable_for,
    without_password,
)

if TYPE_CHECKING:
    from holdover.interfaces.install.plan import Change

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
_NOTHING_TO_ADD = "Already installed. Nothing to change."
_NAMES = ", ".join(get_args(Client))


def install(
    clients: Annotated[list[str] | None, typer.Argument(help=f"Any of {_NAMES}. By default, claude-code.")] = None,
    llm: Annotated[
        str | None, typer.Option(help="A language model for capture: off, claude, anthropic or openai.")
    ] = None,
    llm_model: Annotated[str | None, typer.Option(help="Its name, if not the provider's default.")] = None,
    llm_url: Annotated[str | None, typer.Option(help="Its server's address.")] = None,
    server: Annotated[
        str | None, typer.Option(help="Keep your memory on a team's server: its address, or off. Asks for a token.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Connect Holdover to Claude Code, or to other clients. It is safe to repeat."""
    from holdover.interfaces.install import plan

    chosen = _clients(clients or ["claude-code"])
    if os.environ.get("HOLDOVER_DATABASE") or "://" in os.environ.get("HOLDOVER_HOME", ""):
        raise InputError(
            "A client may not inherit the variable that names your database, and its URL is never written into a "
            "client's settings. Unset the variable, run `holdover config database URL`, and install again."
        )
    changes = plan.install(chosen, dry_run=True)  # a file that cannot be edited stops it before anything is made
    settings = server_choice.chosen(server)
    if settings.has_server and (llm or llm_model or llm_url):
        raise InputError("With a server, a language model is chosen there. Leave out --llm.")
    choice = llm_choice.chosen(llm, llm_model, llm_url, may_ask=not (dry_run or as_json or settings.has_server))
    if dry_run:
        return _report(changes, "Would add", _NOTHING_TO_ADD, as_json)
    if settings.has_server:
        explain = partial(
            server_choice.explain, settings.server, server_choice.connect(settings.server, may_ask=server is not None)
        )
    else:
        if server is not None:
            server_choice.disconnect()
        llm_choice.save(choice)
        explain = partial(_explain_store, _set_up_store())
    _report(plan.install(chosen), "Added", _NOTHING_TO_ADD, as_json)
    if as_json:
        return None
    explain()
    if "claude-code" in chosen:
        say(
            "Claude Code asks before the model uses a memory tool. To stop that, allow `mcp__holdover` in /permissions."
        )
    return say("\nNext, start a new session. To learn from your past ones, run `holdover import`.")


def _set_up_store() -> str:
    """Returns where its key is from."""
    with open_store(None) as memory:
        fetch_model(memory.settings)
        return memory.status().key_source


def _explain_store(key_source: str) -> None:
    say(f"\nYour memory is in {_place()}, encrypted with the key from {key_source}.")
    say(f"{bold('Back up that key')}: without it the memory is lost. `holdover key` shows how.")
    if key_source == "HOLDOVER_KEY":
        say("The key is not written into any settings, so the client must be started with HOLDOVER_KEY set.")
    llm_choice.explain()


def uninstall(
    clients: Annotated[list[str] | None, typer.Argument(help=f"Any of {_NAMES}. By default, all.")] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Undo `install`. Your memories and their key stay."""
    from holdover.interfaces.install import plan

    changes = plan.uninstall(_clients(clients or get_args(Client)), dry_run=dry_run)
    _report(changes, "Would remove" if dry_run else "Removed", "Not installed. Nothing to change.", as_json)
    if changes and not dry_run and not as_json:
        settings = load_settings()
        say(f"\nYour memory is still {f'on {settings.server}' if settings.has_server else f'in {_place()}'}.")


def config(
    name: Annotated[str | None, typer.Argument(help="A setting. With none, all are shown.")] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value. Separate a list's items with commas.")] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Go back to the default.")] = False,
    as_json: Json = False,
) -> None:
    """Show or change settings."""
    name = name and name.lower().replace("-", "_")
    if unset and (name is None or value is not None):
        raise InputError("--unset takes the name of one setting, and no value.")
    if name and (unset or value is not None):
        save_setting(name, value)
        if os.environ.get(variable_for(name)):
            typer.echo(f"Saved, but {variable_for(name)} is set and overrides it.", err=True)
        if name.startswith("embedding"):
            embed_again()
    elif name:
        require_known(name, "the arguments")
    settings = load_settings()
    shown = settings._replace(database=without_password(settings.database))._asdict()
    values = {each: value for each, value in shown.items() if name not in Settings._fields or each == name}
    if as_json:
        print_json(values)
        return
    import tomlkit

    sources = given_settings()
    if not name:
        say(dim(f"# {settings_file()}"))
    for each, current in values.items():
        source = dim(f"  # from {sources[each][1]}") if each in sources else ""
        say(f"{each} = {tomlkit.item(current).as_string()}{source}")


def _place() -> str:
    return without_password(database_url(None, load_settings())) or str(store_folder())


def _clients(names: list[str] | tuple[str, ...]) -> list[Client]:
    return list(dict.fromkeys(one_of(name, Client, "A client") for name in names))


def _report(changes: list[Change], verb: str, nothing: str, as_json: bool) -> None:
    if as_json:
        print_json(changes)
    elif not changes:
        say(nothing)
    else:
        for file, group in groupby(changes, key=lambda change: change.file):
            say(f"{bold(file)}\n  {verb}: {', '.join(change.what for change in group)}")
