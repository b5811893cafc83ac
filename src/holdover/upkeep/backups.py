"""When backups are made, how long they are kept, and going back to one."""

from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from holdover import teams
from holdover.capture.erase import Erasure
from holdover.errors import NotFoundError, StoreError
from holdover.store import restoring
from holdover.store.backups import Backup, Backups
from holdover.store.database import Clock
from holdover.store.places import Place
from holdover.store.sqlite import DamagedError
from holdover.upkeep import erasure, rotation
from holdover.workspace import Workspace

NO_BACKUPS_ON_POSTGRES = "Holdover does not back up a PostgreSQL store. Use pg_dump, and keep the key apart from it."

_DAY = timedelta(hours=18)  # less than the schedule's, or every other day would be missed


class Restored(NamedTuple):
    backup: Backup
    saved: Backup | None  # what it replaced
    passed_over: list[str]  # newer backups, which are damaged


def daily(space: Workspace) -> None:
    """Finishes what a kill interrupted, then makes a backup unless there is one from the last day."""
    if not space.store.sqlite or not (place := space.store.sqlite.place):
        return
    now, days = space.store.now(), space.settings.backup_days
    with (backups := Backups(place)).locked():
        erasure.finish(backups, space.store.now)
        rotation.finish(backups)
        if days and not any(abs(now - each.at) < _DAY and not each.is_set_aside for each in backups.listing()):
            backups.take("daily", now)
            backups.prune(now - timedelta(days=days))  # only now, so a damaged store pushes none out
    for team in teams.ever_joined(space):
        daily(team.space)


def back_up(place: Place, clock: Clock) -> Backup:
    with (backups := of(place)).locked():
        erasure.finish(backups, clock)
        rotation.finish(backups)
        return backups.take("manual", clock())


def restore(place: Place, name: str | None, clock: Clock, interface: str) -> Restored:
    with (backups := of(place)).locked():
        backup, passed_over = choose(backups, name)
        erasure.finish(backups, clock, with_store=False)
        with backups.draft("restored") as draft:
            restoring.prepare(backups, backup, draft)
            with backups.opened(draft) as copy:
                # It may be a copy that was kept elsewhere, out of an erasure's reach.
                erased = restoring.carry_over(backups, copy)
                erasure.erase_in(copy, place, [Erasure.new()._replace(memory_ids=erased)] if erased else [], clock)
            saved = restoring.take_place(backups, draft, clock(), interface)
        erasure.finish(backups, clock)
    return Restored(
        backup, saved and next((each for each in backups.listing() if each.name == saved.name), None), passed_over
    )


def choose(backups: Backups, name: str | None) -> tuple[Backup, list[str]]:
    """By default the newest that is sound. Also returns the names of newer ones that are not."""
    if name is None:
        wanted = [backup for backup in backups.listing() if not backup.is_set_aside]
    else:
        wanted = [backup for backup in backups.listing() if backup.name.lower() == Path(name.strip()).stem.lower()]
    if not wanted:
        which = "no backup" if name is None else f"no backup named {name[:60]!r}"
        raise NotFoundError(f"{backups.folder} has {which} to restore. `holdover backup list` shows what there is.")
    for number, backup in enumerate(wanted):
        if backups.is_sound(backup):
            return backup, [each.name for each in wanted[:number]]
    which = "Every backup" if name is None else wanted[0].name
    raise DamagedError(f"{which} is damaged, or the key from {backups.key.source} is not its key. Nothing was changed.")


def of(place: Place) -> Backups:
    if place.settings.database:
        raise StoreError(NO_BACKUPS_ON_POSTGRES)
    return Backups(place)
