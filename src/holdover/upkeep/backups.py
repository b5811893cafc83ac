"""When backups are made, and how long they are kept."""

from datetime import timedelta

from holdover.errors import StoreError
from holdover.store.backups import Backup, Backups
from holdover.store.sqlite import Sqlite
from holdover.workspace import Workspace

_DAY = timedelta(days=1)


def daily(space: Workspace) -> None:
    """Make a backup unless there is one from the last day. Old ones go only once a new one has been verified."""
    if not isinstance(space.store.database, Sqlite) or not (days := space.settings.backup_days):
        return
    backups, now = backups_of(space), space.store.now()
    with backups.locked():
        if any(abs(now - each.at) < _DAY and not each.is_set_aside for each in backups.listing()):
            return
        backups.take("daily", now)
        for old in backups.listing():
            if now - old.at > days * _DAY:
                backups.remove(old.file)


def back_up(space: Workspace) -> Backup:
    backups = backups_of(space)
    with backups.locked():
        return backups.take("manual", space.store.now())


def backups_of(space: Workspace) -> Backups:
    if not isinstance(database := space.store.database, Sqlite):
        raise StoreError("Holdover does not back up a PostgreSQL store. Use pg_dump, and keep the key apart from it.")
    return Backups(database.path, database.key, space.settings.lock_seconds)
