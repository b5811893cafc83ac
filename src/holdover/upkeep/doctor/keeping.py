"""Whether what is stored is safe: the file, the key and the backups."""

import os
import shlex
import shutil
from contextlib import closing
from datetime import timedelta

from holdover.errors import StoreKeyError
from holdover.store.backups import Backups
from holdover.store.keys import key_file
from holdover.store.places import Place
from holdover.store.rounds import Rounds
from holdover.store.sqlite import DamagedError, open_sqlite
from holdover.store.teams import Links
from holdover.store.vitals import Vitals
from holdover.text.lines import counted
from holdover.upkeep import erasure, rotation
from holdover.upkeep.doctor import unopened
from holdover.upkeep.doctor.findings import Check, fault, note, when
from holdover.workspace import Workspace

_OVERDUE = timedelta(days=3)


def store(space: Workspace, place: Place) -> Check:
    """Raises if it is damaged, or cannot be written."""
    store, found = space.store, []
    with store.writing():
        store.table(Vitals).try_writing()
    if not store.sqlite:
        return Check("Store", store.location)
    store.sqlite.verify()
    teams = [team for team in store.table(Links).all() if team in place.teams()]
    found += [unopened.of_team(place, team, store.now()) for team in teams if _is_damaged(place.of_team(team))]
    if place.of_tokens().file.exists() and _is_damaged(place.of_tokens()):
        found.append(unopened.of_tokens(place))
    if shutil.disk_usage(store.sqlite.path.parent).free < 2 * store.size():
        found.append(note("The disk has too little room for a backup or an erasure.", "Free some space."))
    return Check("Store", f"{store.location} ({store.size() / 1e6:.1f} MB), whole", found)


def key(space: Workspace, place: Place) -> Check:
    key, found = space.store.database.key, []
    if key.is_in_file and os.name == "posix" and key_file().stat().st_mode & 0o077:
        found.append(note("Other users may read the key.", f"Run `chmod 600 {shlex.quote(str(key_file()))}`."))
    if key.is_in_file and key_file().is_relative_to(place.home):
        fix = "Move it, and set HOLDOVER_CONFIG_DIR to its new folder."
        found.append(note("The key is in the store's folder, so a copy of that can be read.", fix))
    if space.store.sqlite and (behind := rotation.behind(Backups(place))):
        problem = f"An earlier key still opens {counted(len(behind), 'file')}."
        found.append(note(problem, "`holdover backup` brings them under the present one."))
    return Check("Key", f"from {key.source}", found)


def backups(space: Workspace, place: Place) -> Check:
    if not space.store.sqlite:
        return Check("Backups", "yours to make, with pg_dump")
    backups, found = Backups(place), []
    teams = [Backups(place.of_team(team)) for team in space.store.table(Links).all()]
    if any(map(erasure.unfinished, [backups, *teams])):
        found.append(fault("An erasure was interrupted, and copies remain.", "`holdover backup` finishes it."))
    made = [backup for backup in backups.listing() if not backup.is_set_aside]
    if made and not backups.is_sound(made[0]):
        found.append(fault(f"The last backup, {made[0].name}, is damaged.", "`holdover backup` makes a new one."))
    # An idle store needs none, so it is measured against the last change and not against today.
    since = made[0].at if made else space.store.table(Rounds).first_activity()
    changed = space.store.table(Vitals).last_change()
    if space.settings.backup_days and since and changed and changed - since > _OVERDUE:
        found.append(note(f"Nothing has been backed up since {when(since)}.", "Run `holdover backup`."))
    state = f"last {when(made[0].at)}, {len(made)} kept" if made else "none yet"
    return Check("Backups", state + ("" if space.settings.backup_days else "; daily ones are off"), found)


def _is_damaged(place: Place) -> bool:
    """The key is not at fault, as it has opened the user's own store."""
    try:
        with closing(open_sqlite(*place)) as database:
            database.verify()
    except DamagedError, StoreKeyError:
        return True
    return False
