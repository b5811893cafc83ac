"""`holdover share`, `unshare` and `team`."""

from typing import Annotated, Literal

import typer

from holdover import Holdover, InputError
from holdover.interfaces.cli.memories import holding
from holdover.interfaces.cli.options import AllProjects, Json, MemoryId, Project, User, open_store, project_given
from holdover.interfaces.cli.output import bold, dim, print_json, print_memories, print_memory, say
from holdover.memory import to_plain
from holdover.store.teams import Role
from holdover.teams import Team

Action = Literal["show", "create", "add", "join", "remove", "leave"]
_TAKES = {"add": " USER...", "remove": " USER...", "join": " ID"}


def share(
    memory_id: MemoryId,
    sensitive: Annotated[bool, typer.Option("--sensitive", help="Even if it is about health or money.")] = False,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Share a memory with its project's team. Its history stays private."""
    with holding(memory_id, project, user) as memory:
        copy = memory.share(memory_id, sensitive=sensitive)
        print_memory("Shared  ", copy, as_json)
        for earlier in () if as_json else map(memory.get, copy.replaces):
            print_memory("Replaces", earlier, as_json)
        if copy.replaced_by and not as_json:
            print_memory("But this was said later:", memory.get(copy.replaced_by), as_json)
            say("If yours is the current one, say it again with `holdover remember`, then share it again.")


def unshare(memory_id: MemoryId, user: User = None, as_json: Json = False) -> None:
    """Take a memory back from the team. Its author keeps their own."""
    with open_store(user, model="none") as memory:
        print_memory("Unshared", memory.unshare(memory_id)._replace(author=None), as_json)


def team(
    action: Annotated[Action, typer.Argument(case_sensitive=False, help="What to do.")] = "show",
    names: Annotated[list[str] | None, typer.Argument(help="The users, or the id of the team to join.")] = None,
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help="With add. Owners manage members.")] = None,
    all_projects: AllProjects = False,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Show this project's team and what it shares, or create, join or leave it, or add or remove members."""
    names = names or []
    if bool(names) != (action in _TAKES) or (action == "join" and len(names) > 1):
        raise InputError(f"Write: holdover team {action}{_TAKES.get(action, '')}")
    if (role and action != "add") or (all_projects and action != "show"):
        raise InputError("--role is for `team add`, and --all for `team show`.")
    with open_store(user, None if all_projects else project_given(project), "none") as memory:
        _act(memory, action, names, role)
        found = [(each, memory.in_project(each.project).shared()) for each in memory.teams(all_projects=all_projects)]
    if as_json:
        print_json([to_plain(each) | {"shared": shared} for each, shared in found])
        return
    for each, shared in found:
        _print_team(each)
        if shared:
            say()
            print_memories(shared)
    if not found:
        where = f" for the project {memory.project!r}" if memory.project else ""
        say(f"You are in no team{where}. `holdover team create` starts one.")


def _act(memory: Holdover, action: Action, names: list[str], role: Role | None) -> None:
    if action == "create":
        memory.create_team()
    elif action == "leave":
        memory.leave_team()
    for name in names:
        if action == "join":
            memory.join_team(name)
        elif action == "add":
            memory.add_member(name, role=role)
        else:
            memory.remove_member(name)


def _print_team(found: Team) -> None:
    say(f"{bold(found.project)}  {dim(f'team {found.id}')}")
    for member in found.members:
        say(f"  {member.name}  {dim(member.role if member.joined else 'invited')}")
    if not all(member.joined for member in found.members):
        say(f"Those invited join from their own clone, with: holdover team join {found.id}")
    elif len(found.members) == 1:
        say("Invite someone with `holdover team add USER`, and share a memory with `holdover share ID`.")
