"""Brings files under the current key. Each changes whole or not at all, and opens either way."""

from contextlib import closing, suppress
from pathlib import Path

from holdover.errors import StoreError, StoreKeyError
from holdover.files import put_in_place
from holdover.store.backups import Backups
from holdover.store.sqlite import DamagedError, Sqlite


def files_of(backups: Backups) -> list[Path]:
    """The store, its backups and its unfinished erasures."""
    files = [backups.place.file, *sorted(backups.folder.glob("*.db")), *sorted(backups.folder.glob("*.sealed"))]
    return [file for file in files if file.exists()]


def is_behind(backups: Backups, file: Path) -> bool:
    with suppress(StoreError), backups.opened(file) as database:
        return database.key.secret != backups.key.secret
    return False


def rekey(backups: Backups, file: Path) -> bool:
    """Returns whether it could be read. A damaged file, or one under some other key, is left as it is."""
    try:
        if file == backups.place.file:
            _rekey_in_place(backups)
        else:
            _rekey_by_copying(backups, file)
    except DamagedError, StoreKeyError:
        return False
    return True


def _rekey_in_place(backups: Backups) -> None:
    with backups.opened(backups.place.file) as store:
        if store.key.secret != backups.key.secret:
            store.verify()
            store.rekey(backups.key)
        store.empty_log()  # until then the file itself still holds the old pages


def _rekey_by_copying(backups: Backups, file: Path) -> None:
    """A backup has no write-ahead log, and a journal that a kill left would be replayed with the wrong key."""
    with backups.draft() as draft:
        with backups.opened(file) as old:
            if old.key.secret == backups.key.secret:
                return
            with closing(Sqlite(draft, backups.key, 0)) as new:
                new.overwrite_with(old)
        put_in_place(draft, file)
