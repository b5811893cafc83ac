"""`holdover erase`."""

import sys
from typing import Annotated

import typer

from holdover import InputError
from holdover.interfaces.cli.memories import holding
from holdover.interfaces.cli.options import (
    Json,
    MemoryId,
    Project,
    User,
)
from holdover.interfaces.cli.output import (
    print_json,
    print_memories,
    say,
)
from holdover.text.lines import one_line


def erase(
    memory_id: MemoryId,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Destroy a memory, its earlier wordings and the turns that said it. This cannot be undone."""
    with holding(memory_id, project, user) as memory:
        found = memory.get(memory_id)
        if not yes and not sys.stdin.isatty():
            raise InputError("Erasing cannot be undone. Add --yes to go ahead, or use `holdover forget`.")
        if not yes:
            typer.confirm(f'Erase "{one_line(found.content, 200)}" for good?', abort=True, err=True)
        left = [
            other for other in memory.history(found.id) if other.content != found.content and other.reason != "reworded"
        ]
        memory.erase(found.id)
    if as_json:
        print_json({"erased": found.id})
        return
    say(f"Erased {found.short_id}.")
    if left:
        say("These other statements in its history remain. Erase them too if you wish:")
        print_memories(left)
