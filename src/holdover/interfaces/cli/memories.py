"""Commands that read and change memories."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from holdover import Holdover, InputError, NotFoundError
from holdover.interfaces.cli.model import fetch_model
from holdover.interfaces.cli.options import (
    AllProjects,
    Json,
    MemoryId,
    Project,
    StatusOption,
    Tags,
    Type,
    User,
    open_store,
    project_given,
    tags_given,
    text_given,
)
from holdover.interfaces.cli.output import (
    TURN_CHARACTERS,
    bold,
    day,
    dim,
    print_fields,
    print_json,
    print_memories,
    print_memory,
    say,
)
from holdover.memory import PINNED, Scope, to_plain
from holdover.recall.render import turn_line

Importance = Annotated[int | None, typer.Option(help="From 1, temporary, to 5, pinned.")]
Pin = Annotated[bool, typer.Option("--pin", help="Always put it in the brief (importance 5).")]
ScopeOption = Annotated[Scope | None, typer.Option("--scope", case_sensitive=False, help="Where it applies.")]
Limit = Annotated[int | None, typer.Option("--limit", "-n", help="At most this many.")]


def remember(
    text: Annotated[list[str], typer.Argument(help="One self-contained sentence, or - to read standard input.")],
    type: Type = None,
    tags: Tags = None,
    importance: Importance = None,
    pin: Pin = False,
    scope: ScopeOption = None,
    everywhere: Annotated[bool, typer.Option("--global", help="The same as --scope global.")] = False,
    at: Annotated[str | None, typer.Option(help="When it was said, such as 2026-05-08.")] = None,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Save a decision, preference, fact or todo."""
    with open_store(user, project_given(project)) as memory:
        fetch_model(memory.settings)
        scope = "global" if everywhere else scope
        saved = memory.remember(
            text_given(text),
            type=type,
            tags=tags_given(tags),
            importance=PINNED if pin else importance,
            scope=scope,
            at=at,
        )
        print_memory("Remembered", saved, as_json)
        for old in () if as_json else map(memory.get, saved.replaces):
            print_memory("Replaces  ", old, as_json)
            if memory.was_shared(old.id):
                say(f"Your team no longer has that. `holdover share {saved.short_id}` gives them the new one.")


def list_(
    status: Annotated[StatusOption, typer.Option(case_sensitive=False, help="Forgotten ones are archived.")] = "active",
    type: Type = None,
    limit: Limit = None,
    all_projects: AllProjects = False,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List this project's memories and the global ones, newest first."""
    with open_store(user, None if all_projects else project_given(project)) as memory:
        found = memory.memories(None if status == "all" else status, type=type, all_projects=all_projects, limit=limit)
    if as_json:
        print_json(found)
    elif found:
        print_memories(found, with_project=all_projects)
    else:
        place = f"in the project {memory.project!r}" if memory.project else "yet"
        say(f"No memories {place}. Add one with `holdover remember`, or learn from the past with `holdover import`.")


def show(memory_id: MemoryId, project: Project = None, user: User = None, as_json: Json = False) -> None:
    """Show one memory in full: where it came from, and how it changed."""
    with holding(memory_id, project, user) as memory:
        trail = memory.audit(memory_id, 5)  # before this command's own reads join it
        found = memory.get(memory_id)
        chain, sources = memory.history(found.id), memory.sources(found.id)
        tier, summarised = memory.tier(found), memory.expand(found.id)
    if as_json:
        print_json(to_plain(found) | {"tier": tier, "history": chain, "sources": sources, "audit": trail})
        return
    say(f"{bold(found.content)}\n")
    print_fields(
        [
            ("id", found.id),
            ("type", found.type),
            ("status", found.status + (f" ({found.reason})" if found.reason else "")),
            ("tier", tier if found.status == "active" else None),
            ("project", found.project or "global"),
            ("tags", ", ".join(found.tags)),
            ("importance", found.importance),
            ("confidence", f"{found.confidence:.2f}" + " (unconfirmed)" * found.unconfirmed),
            ("origin", found.origin),
            ("shared by", found.author),
            ("said", day(found.said_at)),
            ("expires", found.expires_at and day(found.expires_at)),
            ("shown", found.shown_count),
            ("used", f"{found.used_count}, last on {day(found.last_used_at)}" if found.last_used_at else 0),
            *(("source", turn_line(turn, TURN_CHARACTERS)) for turn in sources[-3:]),
            *(
                ("activity", f"{entry.at.astimezone():%Y-%m-%d %H:%M} {entry.action} ({entry.interface})")
                for entry in trail
            ),
        ]
    )
    if summarised:
        say(f"\n{dim('It summarises')}")
        print_memories(summarised)
    if len(chain) > 1:
        say(f"\n{dim('History, oldest first')}")
        print_memories(chain)


def edit(
    memory_id: MemoryId,
    text: Annotated[
        list[str] | None, typer.Argument(help="The new wording. With no change given, $EDITOR opens.")
    ] = None,
    content: Annotated[str | None, typer.Option(help="The new wording, as an option.")] = None,
    type: Type = None,
    tags: Tags = None,
    importance: Importance = None,
    pin: Pin = False,
    scope: ScopeOption = None,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Change a memory. It keeps its id, and the earlier wording stays in its history."""
    # When it moves into a project, --project names the destination.
    opened = (
        open_store(user, project_given(project), "local") if scope == "project" else holding(memory_id, project, user)
    )
    with opened as memory:
        content = text_given(text) if text else content
        has_editor = sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")
        if (content, type, tags, importance, scope) == (None,) * 5 and not pin and has_editor:
            content = _edited(memory.get(memory_id).content)
        importance = PINNED if pin else importance
        changed = memory.revise(
            memory_id, content, type=type, tags=tags_given(tags), importance=importance, scope=scope
        )
    print_memory("Changed", changed, as_json)


def forget(memory_id: MemoryId, project: Project = None, user: User = None, as_json: Json = False) -> None:
    """Hide a memory. `restore` brings it back."""
    with holding(memory_id, project, user) as memory:
        print_memory("Forgotten", forgotten := memory.forget(memory_id), as_json)
        if forgotten.summarises and not as_json:
            say(dim("That was only a summary. These are still in use:"))
            print_memories(memory.expand(forgotten.id))


def restore(memory_id: MemoryId, project: Project = None, user: User = None, as_json: Json = False) -> None:
    """Bring back a forgotten, finished or replaced memory. What replaced it is retired."""
    with holding(memory_id, project, user) as memory:
        print_memory("Restored", memory.restore(memory_id), as_json)


def done(memory_id: MemoryId, project: Project = None, user: User = None, as_json: Json = False) -> None:
    """Close a todo."""
    with holding(memory_id, project, user) as memory:
        print_memory("Done", memory.done(memory_id), as_json)


@contextmanager
def holding(memory_id: str, project: str | None, user: str | None) -> Iterator[Holdover]:
    """An id works from any folder. A project that is named must be the memory's own."""
    with open_store(user, None if project is None else project_given(project), "local") as memory:
        if project is not None and memory.get(memory_id).project not in (None, memory.project):
            raise NotFoundError(f"{memory_id} is not in the project {memory.project!r}.")
        yield memory


def _edited(content: str) -> str:
    import click

    try:
        edited = click.edit(content)
    except click.ClickException as error:
        raise InputError(f"{error.message}. Check $EDITOR. Nothing was changed.") from None
    if edited is None:
        raise InputError("The editor was closed without saving. Nothing was changed.")
    return edited
