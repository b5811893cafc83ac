"""`holdover erase`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from holdover import Holdover, InputError, NotFoundError, Rescue
from holdover.interfaces.cli.backup import Yes
from holdover.interfaces.cli.memories import holding
from holdover.interfaces.cli.options import Json, open_store, project_given
from holdover.interfaces.cli.output import print_json, print_memories, say
from holdover.interfaces.opening import require_local
from holdover.text.lines import counted, one_line


def erase(
    memory_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A memory's id, or the start of it.")] = None,
    yes: Yes = False,
    project: Annotated[str | None, typer.Option(help="With no ID, erase this whole project.")] = None,
    user: Annotated[str | None, typer.Option(help="Whose memory. With no ID or project, erase all of it.")] = None,
    as_json: Json = False,
) -> None:
    """Destroy a memory, a project or a user, here and in the backups. This cannot be undone."""
    # An unset shell variable must not widen what is erased.
    if any(given is not None and not given.strip() for given in (memory_id, project, user)):
        raise InputError("An empty id or name erases nothing. Nothing was changed.")
    if memory_id is not None:
        _memory(memory_id, project, user, yes, as_json)
    elif project is not None:
        require_local()
        _project(project, user, yes, as_json)
    elif user is not None:
        require_local()
        _confirm(yes, f"This destroys everything of the user {user!r}, and all their backups.", user)
        Rescue(user=user, interface="cli").erase_user(user)
        _report({"erased_user": user}, f"Erased the user {user!r}.", as_json)
    else:
        raise InputError("Say what to erase: a memory's id, --project NAME or --user NAME.")


def _memory(memory_id: str, project: str | None, user: str | None, yes: bool, as_json: bool) -> None:
    with holding(memory_id, project, user) as memory:
        found = memory.get(memory_id)
        _confirm(yes, f'Erase "{one_line(found.content, 200)}" for good?')
        left = [
            other for other in memory.history(found.id) if other.content != found.content and other.reason != "reworded"
        ]
        with _telling_of_lost_backups(memory):
            memory.erase(found.id)
    _report({"erased": found.id}, f"Erased {found.short_id}.", as_json)
    if left and not as_json:
        say("These other statements in its history remain. Erase them too if you wish:")
        print_memories(left)


def _project(given: str, user: str | None, yes: bool, as_json: bool) -> None:
    with open_store(user, model="local") as memory:
        name = _name_of(memory, given)
        _confirm(yes, f"This destroys every memory and turn of the project {name!r}.", name)
        with _telling_of_lost_backups(memory):
            erased = memory.erase_project(name)
    held = f"{counted(erased.memories, 'memory', 'memories')} and {counted(erased.turns, 'turn')}"
    _report({"erased_project": name}, f"Erased the project {name!r}: {held}.", as_json)


def _name_of(memory: Holdover, given: str) -> str:
    """It is only looked up: an excluded project can be erased, and a folder that is none does not become one."""
    projects = memory.projects()
    if any(each.name == given for each in projects) or not isinstance(folder := project_given(given), Path):
        return given
    if len(names := [each.name for each in projects if str(folder.resolve()) in each.folders]) != 1:
        raise NotFoundError(f"{folder} is not one project's folder. `holdover projects` lists their names.")
    return names[0]


def _confirm(yes: bool, question: str, name: str | None = None) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(
            "Erasing cannot be undone. Add --yes to go ahead" + ("." if name else ", or use `holdover forget`.")
        )
    if name is None:
        typer.confirm(question, abort=True, err=True)
    elif typer.prompt(f"{question}\nType the name to go ahead", err=True).strip() != name:
        raise InputError("That is not the name. Nothing was changed.")


@contextmanager
def _telling_of_lost_backups(memory: Holdover) -> Iterator[None]:
    before = [] if memory.settings.database or memory.settings.has_server else memory.backups()
    yield
    for backup in before:
        if not Path(backup.file).exists():
            typer.echo(f"The backup {backup.name} could not be read to be cleaned, so it was deleted.", err=True)


def _report(result: dict[str, str], text: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(text)
