"""One user's backups: whole encrypted stores, each named for when and why it was made."""

import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

from holdover.errors import StoreError, StoreKeyError
from holdover.files import make_private_folder, put_in_place
from holdover.store import migrations
from holdover.store.keys import Key
from holdover.store.locks import file_lock
from holdover.store.making import creating, remove_database
from holdover.store.places import Place
from holdover.store.sqlite import BEING_ERASED, DamagedError, Sqlite, unlock

# The last two are what a restore found in its way.
BackupKind = Literal["daily", "manual", "migration", "replaced", "damaged"]

_LONG_WAIT_SECONDS = 600
_CACHE_KIB = 64_000  # this work jumps about the whole file, and each page that it misses is decrypted again
_STAMP = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(rf"(\d{{8}}T\d{{6}}Z)-({'|'.join(get_args(BackupKind))})")


class Backup(NamedTuple):
    name: str
    at: datetime
    kind: BackupKind
    size: int
    file: str

    @property
    def is_set_aside(self) -> bool:
        """Someone chose to leave this state behind, so it is restored only by name."""
        return self.kind in ("replaced", "damaged")


class Backups:
    """Whatever changes a file needs `locked`."""

    def __init__(self, place: Place) -> None:
        self.place, self.folder = place, place.backups

    @cached_property
    def key(self) -> Key:
        return self.place.key()

    @contextmanager
    def locked(self, wait: float = _LONG_WAIT_SECONDS) -> Iterator[None]:
        """Backing up, restoring, erasing and changing the key take turns. Ordinary reads and writes go on."""
        home = self.place.home
        try:
            with file_lock(home / "backups.lock", wait) as won:
                if not won:
                    raise StoreError(f"Another program is still backing up or upgrading the store in {home}.")
                self.__dict__.pop("key", None)  # it may have been changed by whoever held the lock
                yield
        except OSError as error:
            raise StoreError(f"Cannot change the files in {home}: {error}.") from error

    def listing(self) -> list[Backup]:
        """Newest first."""
        named = [file for file in self.folder.glob("*.db") if _NAME.fullmatch(file.stem)]
        return [_described(file) for file in sorted(named, reverse=True)]

    def take(self, kind: BackupKind, now: datetime) -> Backup:
        """It reads one moment of the store through a connection of its own, and so blocks nobody."""
        with self.draft() as draft:
            with self.opened(self.place.file) as store:
                store.rows("VACUUM INTO :draft", {"draft": str(draft)})
            with self.opened(draft) as copy:
                copy.verify()
            return _described(put_in_place(draft, self.place_for(kind, now)))

    def upgrade(self, database: Sqlite) -> None:
        """Of several processes that meet an old format, one takes the backup and none runs ahead of it."""
        with self.locked(self.place.settings.lock_seconds):
            if migrations._version(database) < len(migrations.MIGRATIONS):
                with suppress(DamagedError):  # it cannot be copied, and what is left of it must still open
                    self.take("migration", datetime.now(UTC))
                migrations.migrate(database)

    def prune(self, before: datetime) -> None:
        for backup in self.listing():
            if backup.at < before:
                remove_database(backup.file)

    def is_sound(self, backup: Backup) -> bool:
        try:
            with self.opened(backup.file) as database:
                database.verify()
        except DamagedError, StoreKeyError:
            return False
        return True

    def progress(self, backup: Backup) -> int:
        """Rises from each backup to the next, whatever the clock did."""
        with suppress(StoreError), self.opened(backup.file) as database:
            return int(database.rows("SELECT coalesce(max(number), 0) FROM audit")[0][0])
        return 0

    def opened(self, file: str | Path) -> closing[Sqlite]:
        database = unlock(Path(file), self.key, self.place.settings.lock_seconds)
        database.rows(f"PRAGMA cache_size = -{_CACHE_KIB}")
        return closing(database)

    @contextmanager
    def draft(self, name: str = "draft") -> Iterator[Path]:
        """An empty file, for whoever holds the lock. Only what is whole and checked gets a backup's name."""
        make_private_folder(self.folder.parent)
        make_private_folder(self.folder)
        remove_database(draft := self.folder / name)
        draft.touch(mode=0o600)
        try:
            yield draft
        finally:
            remove_database(draft)

    def place_for(self, kind: BackupKind, now: datetime) -> Path:
        """No two share a second, so that names sort in the order that they were made."""
        taken = {backup.at for backup in self.listing()}
        now = now.astimezone(UTC).replace(microsecond=0)
        while now in taken:
            now += timedelta(seconds=1)
        return self.folder / f"{now:{_STAMP}}-{kind}.db"

    def erase_user(self) -> None:
        """The store and all its backups. It needs no key."""
        make_private_folder(self.place.file.parent)
        self.place.file.with_suffix(BEING_ERASED).touch(mode=0o600)
        self.finish_erasing_user()

    def finish_erasing_user(self) -> None:
        with self.locked():
            self.delete_files()

    def delete_files(self) -> None:
        """If the user is being erased."""
        mark = self.place.file.with_suffix(BEING_ERASED)
        with creating(self.place):
            if not mark.exists():
                return
            if self.folder.exists():
                shutil.rmtree(self.folder)
            self.place.file.unlink(missing_ok=True)  # first, so that nobody opens it without its log
            for leftover in set(mark.parent.glob(f"{mark.stem}.*")) - {mark, mark.with_name("create.lock")}:
                leftover.unlink(missing_ok=True)
            mark.unlink()


def _described(file: Path) -> Backup:
    stamp, kind = file.stem.split("-")
    return Backup(file.stem, datetime.fromisoformat(stamp), cast(BackupKind, kind), file.stat().st_size, str(file))
