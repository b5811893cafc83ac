"""Backups that a server's clients ask for. Each is a whole copy, so there is a limit to how many they get."""

from datetime import timedelta

from holdover.errors import InputError
from holdover.store.backups import Backup
from holdover.store.database import Clock
from holdover.store.places import Place
from holdover.upkeep import backups

MOST_IN_A_DAY = 10


def back_up(place: Place, clock: Clock) -> Backup:
    if place.settings.database:
        raise InputError("On PostgreSQL, backups are the database's own.")
    since = clock() - timedelta(days=1)
    if sum(each.kind == "manual" and each.at > since for each in backups.of(place).listing()) >= MOST_IN_A_DAY:
        raise InputError(f"{MOST_IN_A_DAY} backups were made in the last day. `holdover backup` makes more.")
    return backups.back_up(place, clock)
