"""`holdover audit`."""

from typing import Annotated

import typer

from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import dim, print_json, say
from holdover.memory import SHORT_ID, AuditEntry

_IDS_SHOWN = 5


def audit(
    memory_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only this memory's, even if erased.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as recall, remember or erase.")] = None,
    interface: Annotated[str | None, typer.Option(help="Such as cli, hook, mcp, http or library.")] = None,
    since: Annotated[str | None, typer.Option(help='Such as 2026-05-08, or "last week".')] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many.")] = 100,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Show who read or changed what, when, and through which interface. Newest first."""
    with open_store(user, model="none") as memory:
        entries = memory.audit(memory_id, limit, action=action, interface=interface, since=since)
    if as_json:
        print_json(entries)
    else:
        say("\n".join(map(_row, entries)) or "Nothing like that is recorded.")


def _row(entry: AuditEntry) -> str:
    ids = [memory_id[:SHORT_ID] for memory_id in entry.memory_ids]
    shown = " ".join(ids[:_IDS_SHOWN]) + f" and {len(ids) - _IDS_SHOWN} more" * (len(ids) > _IDS_SHOWN)
    at = dim(f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S}")
    return f"{at}  {entry.user}  {entry.interface:<9}  {entry.action:<15}  {shown}".rstrip()
