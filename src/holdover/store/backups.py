"""One user's backups: whole encrypted stores, each named for when and why it was made."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

from holdover.errors import StoreError
from holdover.files import make_private_folder
from holdover.store.keys import Key
from holdover.store.locks import file_lock
from holdover.store.sqlite import Sqlite

# The last two are what a restore found in its way.
BackupKind = Literal["daily", "manual", "migration", "replaced", "damaged"]

_LONG_WAIT_SECONDS = 600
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
    def __init__(self, store_file: Path, key: Key, lock_seconds: float) -> None:
        self.store_file, self.key, self.lock_seconds = store_file, key, lock_seconds
        self.home = store_file.parent.parent
        self.folder = self.home / "backups" / store_file.stem

    @contextmanager
    def locked(self, wait: float = _LONG_WAIT_SECONDS) -> Iterator[None]:
        """Backing up, restoring, erasing and changing the key take turns. Ordinary reads and writes go on."""
        try:
            with file_lock(self.home / "backups.lock", wait) as won:
                if not won:
                    raise StoreError(f"Another program is still backing up or upgrading the store in {self.home}.")
                yield
        except OSError as error:
            raise StoreError(f"Cannot change the files in {self.home}: {error}.") from error

    def listing(self) -> list[Backup]:
        """Newest first."""
        named = [file for file in self.folder.glob("*.db") if _NAME.fullmatch(file.stem)]
        return [_described(file) for file in sorted(named, reverse=True)]

    def take(self, kind: BackupKind, now: datetime) -> Backup:
        """It reads one moment of the store through a connection of its own, and so blocks nobody."""
        with self.draft() as draft:
            with self.opened(self.store_file) as store:
                store.rows("VACUUM INTO :draft", {"draft": str(draft)})
            with self.opened(draft) as copy:
                copy.verify()
            return _described(draft.replace(self.place_for(kind, now)))

    def opened(self, file: str | Path) -> closing[Sqlite]:
        return closing(Sqlite(Path(file), self.key, self.lock_seconds))

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty file, for whoever holds the lock. Only what is whole and checked gets a backup's name."""
        make_private_folder(self.folder.parent)
        make_private_folder(self.folder)
        self.remove(draft := self.folder / "draft")
        draft.touch(mode=0o600)
        try:
            yield draft
        finally:
            self.remove(draft)

    def place_for(self, kind: BackupKind, now: datetime) -> Path:
        """No two share a second, so that names sort in the order that they were made."""
        taken = {backup.at for backup in self.listing()}
        now = now.astimezone(UTC).replace(microsecond=0)
        while now in taken:
            now += timedelta(seconds=1)
        return self.folder / f"{now:{_STAMP}}-{kind}.db"

    @staticmethod
    def remove(file: str | Path) -> None:
        for ending in ("-wal", "-shm", "-journal", ""):
            Path(f"{file}{ending}").unlink(missing_ok=True)


def _described(file: Path) -> Backup:
    stamp, kind = file.stem.split("-")
    return Backup(file.stem, datetime.fromisoformat(stamp), cast(BackupKind, kind), file.stat().st_size, str(file))
