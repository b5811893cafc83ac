"""`holdover backup`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from holdover import InputError, Rescue
from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import bold, dim, print_json, say
from holdover.interfaces.opening import require_local

if TYPE_CHECKING:
    from holdover.store.backups import Backup

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def backup(
    action: Annotated[
        Literal["list", "restore"] | None, typer.Argument(case_sensitive=False, help="With none, it makes one.")
    ] = None,
    name: Annotated[str | None, typer.Argument(help="The backup to restore. By default, the newest.")] = None,
    yes: Yes = False,
    team: Annotated[str | None, typer.Option(help="List or restore a team's, by its id.")] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Make, list or restore encrypted backups."""
    if name is not None and action != "restore":
        raise InputError("Only `holdover backup restore` takes a name.")
    if team is not None and not action:
        raise InputError("--team goes with `list` or `restore`. A team is backed up daily.")
    require_local()
    if action == "restore":
        _restore(Rescue(user=user, interface="cli"), name, team, yes, as_json)
    elif action == "list":
        found = Rescue(user=user).backups(team=team)
        _print(found, as_json, "\n".join(map(_row, found)) or "No backups yet. `holdover backup` makes one.")
    else:
        with open_store(user, model="none") as memory:
            made = memory.back_up()
        _print(made, as_json, f"{bold('Backed up')} and verified: {made.file}")


def _restore(rescue: Rescue, name: str | None, team: str | None, yes: bool, as_json: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise InputError("Restoring takes the memory back in time. Add --yes to go ahead.")
    if not yes:
        typer.confirm(f"Go back to {name or 'the newest backup'}? What is there now is saved.", abort=True, err=True)
    done = rescue.restore_backup(name, team=team)
    lines = [f"Passed over {damaged}, which is damaged." for damaged in done.passed_over]
    lines.append(f"{bold('Restored')}  {_row(done.backup)}")
    lines += [f"What it replaced is saved as {done.saved.name}."] if done.saved else []
    if done.to_invite:
        lines.append(
            "The team's members could not be read, so you are now its only one. "
            f"`holdover team add` invites those who still belong: {', '.join(done.to_invite)}."
        )
    _print(done, as_json, "\n".join(lines))


def _row(backup: Backup) -> str:
    return f"{backup.name:<26}  {dim(f'{backup.at.astimezone():%Y-%m-%d %H:%M}')}  {backup.size / 1e6:6.1f} MB"


def _print(result: object, as_json: bool, text: str) -> None:
    if as_json:
        print_json(result)
    else:
        say(text)
