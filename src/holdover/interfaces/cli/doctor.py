"""`holdover doctor`."""

import typer

from holdover import HoldoverError, Rescue
from holdover.interfaces.cli.options import Json, User
from holdover.interfaces.cli.output import bold, dim, print_fields, print_json, say
from holdover.settings import load_settings
from holdover.upkeep.doctor.findings import Check, fault, findings_of

_LOCK_SECONDS = 10


def doctor(user: User = None, as_json: Json = False) -> None:
    """Check the installation, the store and the memory's health, and name each fix. Exits with 1 on a fault."""
    findings = findings_of(checks := _checks(user))
    if as_json:
        print_json(findings)
    else:
        print_fields([(check.topic, check.state) for check in checks])
        lines = [
            f"{bold('Fault' if each.is_fault else 'Note ')}  {each.problem}\n       {dim(each.fix)}"
            for each in findings
        ]
        say("\n" + ("\n".join(lines) or "All is well."))
    if any(each.is_fault for each in findings):
        raise typer.Exit(1)


def _checks(user: str | None) -> list[Check]:
    from holdover.interfaces.checkup import installation

    try:
        if (settings := load_settings()).has_server:
            from holdover.interfaces.remote.memory import Remote

            with Remote(settings, "cli") as remote:
                return [installation(user)[0], *remote.checkup()]
        rescue = Rescue(user=user, interface="cli", lock_seconds=_LOCK_SECONDS)
    except HoldoverError as error:
        return [Check("Settings", "cannot be read", [fault(str(error), "Correct it, then run this again.")])]
    installed, hooked = installation(user)
    return [installed, *rescue.checkup(hooked)]
