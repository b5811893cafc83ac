"""`holdover doctor`."""

import typer

from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import bold, dim, print_json, say


def doctor(user: User = None, as_json: Json = False) -> None:
    """Say what is wrong, and how to fix it. Exits with 1 if there is a fault."""
    with open_store(user, model="none") as memory:
        findings = memory.doctor()
    if as_json:
        print_json(findings)
    else:
        lines = [
            f"{bold('Fault' if each.is_fault else 'Note ')}  {each.problem}\n       {dim(each.fix)}"
            for each in findings
        ]
        say("\n".join(lines) or "All is well.")
    if any(each.is_fault for each in findings):
        raise typer.Exit(1)
