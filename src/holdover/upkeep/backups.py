"""When backups are made, how long they are kept, and going back to one."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from holdover import teams
from holdover.capture.erase import Erasure
from holdover.errors import InputError, NotFoundError, StoreError
from holdover.store import restoring
from holdover.store.backups import Backup, Backups
from holdover.store.database import Clock
from holdover.store.places import Place
from holdover.store.sqlite import DamagedError
from holdover.store.teams import Member, Members
from holdover.upkeep import erasure, rotation
from holdover.workspace import Workspace

NO_BACKUPS_ON_POSTGRES = "Holdover does not back up a PostgreSQL store. Use pg_dump, and keep the key apart from it."

_DAY = timedelta(hours=18)  # less than the schedule's, or every other day would be missed
_LONGEST_STEP, _SKEW = timedelta(days=2), timedelta(minutes=1)


class Restored(NamedTuple):
    backup: Backup
    saved: Backup | None  # what it replaced
    passed_over: list[str]  # newer backups, which are damaged
    to_invite: Sequence[str] = ()  # a team's members, if its store could not say which of them still are


def daily(space: Workspace) -> None:
    """Finishes what a kill interrupted, then makes a backup unless there is one from the last day."""
    if not space.store.sqlite or not (place := space.store.sqlite.place):
        return
    now, days = space.store.now(), space.settings.backup_days
    with (backups := Backups(place)).locked():
        erasure.finish(backups, space.store.now)
        rotation.finish(backups)
        made = [each.at for each in backups.listing() if not each.is_set_aside]
        if days and not any(abs(now - at) < _DAY for at in made):
            backups.take("daily", now)
            # Only now, so a damaged store pushes none out. Nor does a clock that has just leapt ahead.
            backups.prune(min(now, max(made, default=now) + _LONGEST_STEP) - timedelta(days=days))
    for team in teams.ever_joined(space):
        daily(team.space)


def back_up(place: Place, clock: Clock) -> Backup:
    with (backups := of(place)).locked():
        erasure.finish(backups, clock)
        rotation.finish(backups)
        return backups.take("manual", clock())


def restore(place: Place, name: str | None, clock: Clock, interface: str, team: str | None = None) -> Restored:
    with (backups := of(place, team)).locked():
        (backup, passed_over), to_invite = choose(backups, name, clock()), []
        erasure.finish(backups, clock, with_store=False)
        with backups.draft("restored") as draft:
            restoring.prepare(backups, backup, draft)
            with backups.opened(draft) as copy:
                # It may be a copy that was kept elsewhere, out of an erasure's reach.
                erased = restoring.carry_over(backups, copy)
                erasures = [Erasure.new()._replace(memory_ids=erased)] if erased else []
                erasure.erase_in(copy, backups.place, erasures, clock)
                if team is not None and not restoring.carry_members(backups, copy):
                    to_invite = _leave_only(place.settings.user, Members(copy, backups.place.settings.user, clock))
            saved = restoring.take_place(backups, draft, clock(), interface)
        erasure.finish(backups, clock)
    saved = saved and next((each for each in backups.listing() if each.name == saved.name), None)
    return Restored(backup, saved, passed_over, to_invite)


def choose(backups: Backups, name: str | None, now: datetime) -> tuple[Backup, list[str]]:
    """By default the newest that is sound. Also returns the names of newer ones that are not."""
    if name is None:
        wanted = [backup for backup in backups.listing() if not backup.is_set_aside]
        if wanted and wanted[0].at > now + _SKEW:  # the clock was wrong, so their names do not give their order
            wanted.sort(key=backups.progress, reverse=True)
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


def of(place: Place, team: str | None = None) -> Backups:
    if place.settings.database:
        raise StoreError(NO_BACKUPS_ON_POSTGRES)
    if team is None:
        return Backups(place)
    if (team := team.strip().lower()) not in place.teams():
        raise NotFoundError(f"No team has the id {team[:40]!r}. `holdover team` shows yours.")
    return Backups(place.of_team(team))


def _leave_only(user: str, members: Members) -> list[str]:
    """Anyone else may have been removed since the backup. Returns their names."""
    joined = [member.name for member in members.all() if member.joined]
    if user not in joined:
        raise InputError(f"Restore it as the member who is to own it, with --user: {', '.join(joined)}.")
    for member in members.all():
        members.remove(member.name)
    members.save(Member(user, "owner", joined=True))
    return [name for name in joined if name != user]
