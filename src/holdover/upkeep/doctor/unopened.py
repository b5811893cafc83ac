"""Why a store cannot be used, and the way back."""

import shlex

from holdover.errors import HoldoverError, NotFoundError, StoreError, StoreKeyError
from holdover.settings import load_settings
from holdover.store.backups import Backups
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


def explain(place: Place, error: Exception) -> Finding:
    problem = str(error).partition(_POINTER)[0]
    if isinstance(error, DamagedError | StoreKeyError) and not place.settings.database:
        return _key_or_damage(place, problem, is_damage=isinstance(error, DamagedError))
    fix = next((fix for clue, fix in _FIXES.items() if clue in problem), "Do as it says, then run this again.")
    return fault(problem, fix.format(home=shlex.quote(str(place.home))))


def _key_or_damage(place: Place, problem: str, *, is_damage: bool) -> Finding:
    """A damaged first page looks just like a wrong key. A backup that the key opens settles it."""
    backups, user = Backups(place), shlex.quote(place.settings.user)
    start_again = f"`holdover erase --user {user}` deletes the store, so that you can start again."
    try:
        source = backups.key.source
    except HoldoverError as error:
        fix = f"Put the line that `holdover key --show` printed in {key_file()}, or mend key_command."
        return fault(str(error), f"{fix} If the key is lost for good, {start_again}")
    try:
        backup, _ = choose(backups, None)
    except NotFoundError, StoreError:
        if is_damage:
            return fault(
                f"{problem} It has no sound backup.", f"Put back a copy of your own. Failing that, {start_again}"
            )
        fix = f"Put the right key in {source}: is it from another machine, or from before a rotation?"
        return fault(problem, f"{fix} If it is right, put back a copy of the store. Failing that, {start_again}")
    option = "" if place.settings.user == load_settings().user else f" --user {user}"
    return fault(
        problem if is_damage else f"{place.file} is damaged. The key is right: it opens the backups.",
        f"Run `holdover backup restore --yes{option}`. It goes back to {when(backup.at)}, and sets this file aside.",
    )
