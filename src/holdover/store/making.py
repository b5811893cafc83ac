"""Putting a file in a store's place, and taking one away."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from holdover.errors import StoreError
from holdover.files import make_private_folder
from holdover.store.keys import Key
from holdover.store.locks import file_lock
from holdover.store.migrations import migrate
from holdover.store.places import Place
from holdover.store.sqlite import DamagedError, Sqlite


@contextmanager
def creating(place: Place) -> Iterator[None]:
    """Held by whoever puts a file in the store's place."""
    make_private_folder(place.home)
    with file_lock(place.file.parent / "create.lock", max(place.settings.lock_seconds, 5)) as won:
        if not won:
            raise StoreError(f"Another program is still creating {place.file}.")
        yield


def remove_database(file: str | Path) -> None:
    for ending in ("-wal", "-shm", "-journal", ""):
        Path(f"{file}{ending}").unlink(missing_ok=True)


def outdate_indexes(database: Sqlite, user: str) -> None:
    """For a file that takes another's place. No process has seen this count, so each reads its index again."""
    database.rows(
        "INSERT OR REPLACE INTO counters (user_id, name, value) VALUES (:user, 'removals', :value)",
        {"user": user, "value": int.from_bytes(os.urandom(6))},
    )


def create(place: Place, key: Key) -> None:
    """Built aside and renamed, so that a file in its place is always a whole store."""
    with creating(place):
        if place.file.exists():
            return
        if any(place.backups.glob("*.db")):  # an empty store would pass for the real one, and outlast its backups
            raise DamagedError(f"{place.file} is missing, but has backups. `holdover doctor` says how to get it back.")
        for leftover in (place.file, draft := place.file.with_suffix(".draft")):
            remove_database(leftover)
        draft.touch(mode=0o600)
        with closing(Sqlite(draft, key, place.settings.lock_seconds)) as database:
            migrate(database)
            outdate_indexes(database, place.settings.user)
            database.rows("PRAGMA journal_mode = WAL")
        draft.replace(place.file)
