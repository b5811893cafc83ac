"""`holdover tags`."""

from typing import Annotated, Literal

import typer

from holdover import InputError
from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import bold, dim, print_json, say

Action = Literal["list", "approve", "reject", "rename", "merge"]
_USAGE = {"list": "", "approve": " TAG...", "reject": " TAG...", "rename": " OLD NEW", "merge": " TAG... INTO"}


def tags(
    action: Annotated[Action, typer.Argument(case_sensitive=False, help="What to do.")] = "list",
    names: Annotated[
        list[str] | None, typer.Argument(help="The tags. To rename or merge, the last is the new.")
    ] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List the tags, or approve, reject, rename or merge some."""
    names = names or []
    fits = {"list": not names, "rename": len(names) == 2, "merge": len(names) > 1}.get(action, bool(names))
    if not fits:
        raise InputError(f"Write: holdover tags {action}{_USAGE[action]}")
    with open_store(user, model="none") as memory:
        if action == "approve":
            memory.approve_tags(*names)
        elif action == "reject":
            memory.reject_tags(*names)
        elif action != "list":
            memory.merge_tags(*names[:-1], into=names[-1])
        found = memory.tags()
    if as_json:
        print_json(found)
        return
    for tag in found:
        note = ", ".join(tag.aliases[:6]) if tag.approved else "waiting: `holdover tags approve` or `reject` it"
        say(f"{tag.memories:>6,}  {bold(tag.name)}  {dim(note)}")
