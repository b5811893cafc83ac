"""Puts a backup in the store's place, whatever state that is in and whoever has it open."""

import shutil
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from holdover.errors import StoreError, StoreKeyError
from holdover.files import put_in_place
from holdover.store.audit import Audit
from holdover.store.backups import Backup, Backups
from holdover.store.making import creating, outdate_indexes, remove_database
from holdover.store.migrations import migrate
from holdover.store.sqlite import DamagedError, Sqlite

# What is not taken back in time: what was done and spent, and what the person asked to have kept out.
_CARRIED = {
    "audit": "true",
    "counters": "name = 'audit'",
    "spend": "true",
    "erased": "true",
    "sessions": "paused = 1",
    "turns": "kept = 0",
}
_PAGE_ROWS = 5_000


def prepare(backups: Backups, backup: Backup, draft: Path) -> None:
    """Fills the draft with a sound backup, in today's format."""
    with backups.opened(backup.file) as source, closing(Sqlite(draft, backups.key, 0)) as copy:
        copy.overwrite_with(source)
        migrate(copy)


def carry_over(backups: Backups, copy: Sqlite) -> list[str]:
    """As much as can still be read. Returns the ids that the store knows to be erased."""
    erased = []
    with suppress(StoreError), backups.opened(backups.place.file) as store:
        for table, where in _CARRIED.items():
            with suppress(StoreError), copy.transaction():
                _copy_rows(store, copy, table, where)
        erased = [each for (each,) in store.rows("SELECT id FROM erased EXCEPT SELECT id FROM memories")]
    # The turns were numbered by a later count, and an index reads only rows past the highest that it has seen.
    copy.rows(
        "INSERT INTO counters (user_id, name, value) SELECT user_id, 'change', max(change) FROM turns GROUP BY user_id "
        "ON CONFLICT DO UPDATE SET value = max(value, excluded.value)"
    )
    return erased


def carry_members(backups: Backups, copy: Sqlite) -> bool:
    """Of a team. Returns whether its store could still say who they are."""
    with suppress(StoreError), backups.opened(backups.place.file) as store, copy.transaction():
        copy.rows("DELETE FROM members")
        _copy_rows(store, copy, "members", "true")
        return True
    return False


def take_place(backups: Backups, draft: Path, now: datetime, interface: str) -> Backup | None:
    """Returns what was there, now set aside as a backup."""
    user = backups.place.settings.user
    with backups.opened(draft) as copy:
        with copy.transaction():
            outdate_indexes(copy, user)
            Audit(copy, user, lambda: now, interface).record("restore backup")
        if backups.place.file.exists():
            with suppress(DamagedError, StoreKeyError):
                return _overwrite(backups, copy, now)
        copy.rows("PRAGMA journal_mode = WAL")
    return _swap(backups, draft, now)


def _overwrite(backups: Backups, copy: Sqlite, now: datetime) -> Backup:
    """No write can fall between the saving and the overwriting."""
    saved: list[Backup] = []
    with backups.opened(backups.place.file) as store:
        store.verify()
        store.overwrite_with(copy, lambda: saved.append(backups.take("replaced", now)))
    return saved[0]


def _swap(backups: Backups, draft: Path, now: datetime) -> Backup | None:
    """The file goes first, so that nobody opens it without its log. Whoever has it open notices that it has gone."""
    file, aside = backups.place.file, backups.place_for("damaged", now)
    with creating(backups.place):
        for ending in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.move(f"{file}{ending}", f"{aside}{ending}")
        remove_database(file)
        shutil.move(draft, beside := file.with_suffix(".draft"))  # the backups may be on another disk
        put_in_place(beside, file)
    return next((backup for backup in backups.listing() if backup.name == aside.stem), None)


def _copy_rows(store: Sqlite, copy: Sqlite, table: str, where: str) -> None:
    columns = [name for _, name, *_ in copy.rows(f"PRAGMA table_info({table})")]
    select = f"SELECT rowid, {', '.join(columns)} FROM {table} WHERE rowid > :after AND {where} ORDER BY rowid"
    # A turn that the backup has with its text was blanked since for age, and that is a loss to undo.
    insert = f"INSERT OR {'IGNORE' if table == 'turns' else 'REPLACE'} INTO {table} VALUES (:{', :'.join(columns)})"
    after = 0
    while rows := store.rows(f"{select} LIMIT {_PAGE_ROWS}", {"after": after}):
        for after, *values in rows:  # noqa: B007 - the last one starts the next page
            copy.rows(insert, dict(zip(columns, values, strict=True)))
