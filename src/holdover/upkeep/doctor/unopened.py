"""Why a store cannot be used, and the way back."""

import shlex
from datetime import datetime

from holdover.errors import HoldoverError, NotFoundError, StoreError, StoreKeyError
from holdover.settings import load_settings
from holdover.store.backups import Backup, Backups
from holdover.store.keys import key_file
from holdover.store.places import Place
from holdover.store.sqlite import DamagedError
from holdover.upkeep.backups import choose
from holdover.upkeep.doctor.findings import Finding, fault, when

# The drivers' messages end by sending people here.
_POINTER = " `holdover doctor`"
_FIXES = {
    "newer Holdover": "Upgrade Holdover wherever it is installed, then run `holdover install`.",
    "read-only": "Give yourself write access: `chmod -R u+rwX {home}`.",
    "Permission denied": "Give yourself write access: `chmod -R u+rwX {home}`.",
    "locked": "Let the other program finish, or close it. Nothing is lost.",
    "is full": "Free some space. `holdover backup list` shows what backups take.",
}


def explain(place: Place, error: Exception, now: datetime) -> Finding:
    problem = str(error).partition(_POINTER)[0]
    if isinstance(error, DamagedError | StoreKeyError) and not place.settings.database:
        return _key_or_damage(place, problem, now, is_damage=isinstance(error, DamagedError))
    fix = next((fix for clue, fix in _FIXES.items() if clue in problem), "Do as it says, then run this again.")
    return fault(problem, fix.format(home=shlex.quote(str(place.home))))


def of_team(place: Place, team: str, now: datetime) -> Finding:
    backups, problem = Backups(place.of_team(team)), f"The store of the team {team} is damaged or missing."
    try:
        return fault(problem, _how_to_restore(place, choose(backups, None, now)[0], f" --team {team}"))
    except NotFoundError, StoreError:
        fix = f"Delete {backups.place.file} and {backups.folder}, run `holdover team create`, and share again."
        return fault(f"{problem} It has no sound backup.", fix)


def of_tokens(place: Place) -> Finding:
    """They have no backup: it would bring back those that were revoked since."""
    fix = f"Delete {place.of_tokens().file}, then give each user a new one with `holdover token create`."
    return fault("The store of the server's tokens is damaged.", fix)


def _key_or_damage(place: Place, problem: str, now: datetime, *, is_damage: bool) -> Finding:
    """A damaged first page looks just like a wrong key. A backup that the key opens settles it."""
    backups, user = Backups(place), shlex.quote(place.settings.user)
    start_again = f"`holdover erase --user {user}` deletes the store, so that you can start again."
    try:
        source = backups.key.source
    except HoldoverError as error:
        fix = f"Put the line that `holdover key --show` printed in {key_file()}, or mend key_command."
        return fault(str(error), f"{fix} If the key is lost for good, {start_again}")
    try:
        backup, _ = choose(backups, None, now)
    except NotFoundError, StoreError:
        if is_damage:
            return fault(
                f"{problem} It has no sound backup.", f"Put back a copy of your own. Failing that, {start_again}"
            )
        fix = f"Put the right key in {source}: is it from another machine, or from before a rotation?"
        return fault(problem, f"{fix} If it is right, put back a copy of the store. Failing that, {start_again}")
    return fault(
        problem if is_damage else f"{place.file} is damaged. The key is right: it opens the backups.",
        _how_to_restore(place, backup),
    )


def _how_to_restore(place: Place, backup: Backup, options: str = "") -> str:
    if place.settings.user != load_settings().user:
        options += f" --user {shlex.quote(place.settings.user)}"
    return f"Run `holdover backup restore --yes{options}`. It goes back to {when(backup.at)}, and sets this file aside."
