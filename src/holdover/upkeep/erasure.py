"""Erasure that reaches the store, its backups, its teams' backups and the log.

What is to go is sealed in a note beside the backups before the store commits. The note goes last, so whatever stops
an erasure, the next backup, restore or erasure finishes it.
"""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from holdover import logs, teams
from holdover.capture import erase, membership, sharing, spool
from holdover.capture.erase import Erasure
from holdover.errors import InputError, NotFoundError, StoreError, StoreKeyError
from holdover.files import put_in_place
from holdover.settings import Reserved
from holdover.store import Store
from holdover.store.backups import Backups
from holdover.store.database import Clock, Driver
from holdover.store.erasing import Erasing
from holdover.store.making import remove_database
from holdover.store.migrations import migrate
from holdover.store.opening import open_database
from holdover.store.places import Place
from holdover.store.sealed import seal, unseal
from holdover.store.sqlite import BEING_ERASED, DamagedError, Sqlite
from holdover.upkeep import tokens
from holdover.upkeep.sessions import Sessions
from holdover.workspace import Workspace

_JOB, _JOB_SECONDS = "erasure", 60  # the subject of a backup job, which is run only if this is killed


class Erased(NamedTuple):
    memories: int
    turns: int


def erase_memory(space: Workspace, memory_id: str) -> None:
    _erase(space, lambda: erase.erase_memory(space, memory_id))


def erase_project(space: Workspace, name: object) -> Erased:
    """The person also leaves its team."""
    if not isinstance(name, str) or not name.strip():
        raise InputError("Name the project to erase. Nothing was changed.")
    joined = [team for team in teams.ever_joined(space) if team.project == name]
    erased = _erase(space, lambda: erase.erase_project(space, name))
    for team in joined:
        membership.strike_off(team, space.store.user)
    return erased


def erase_user(place: Place, clock: Clock) -> None:
    """It works even if their store is damaged, or its key is lost."""
    user, is_file = place.settings.user, not place.settings.database
    if is_file and not (place.file.exists() or place.backups.exists()):
        raise NotFoundError(f"{place.home} holds nothing for the user {user!r}.")
    unreadable = (DamagedError, StoreKeyError) if is_file else ()
    with suppress(*unreadable), _opened(place, clock) as space:
        if not is_file and space.store.table(Erasing).is_empty():
            raise NotFoundError(f"{space.store.location} holds nothing for the user {user!r}.")
        sharing.leave_everything(space)
        for team in teams.ever_joined(space):
            _erase(team.space, lambda: Erasure.new()._replace(member=user))
        if not is_file:
            with space.store.writing():
                space.store.table(Erasing).delete_user()
    if (issued := place.of(Reserved("tokens"))).file.exists() or not is_file:
        with suppress(*unreadable), _opened(issued, clock) as space:
            tokens.revoke_where(space.store, lambda token: token.user == user)
            space.store.database.scrub()
    logs.remove_entries(place.home, lambda entry: place.file.name in entry or logs.has_traceback(entry))
    if is_file:
        Backups(place).erase_user()


def unfinished(backups: Backups) -> list[Path]:
    return sorted(backups.folder.glob("*.sealed"))


def finish(backups: Backups, clock: Clock, *, with_store: bool = True) -> None:
    """For whoever holds the lock."""
    place = backups.place
    for other in place.users_with(f"users/*{BEING_ERASED}"):
        Backups(other).delete_files()
    if not (notes := unfinished(backups)):
        return
    erasures = [_read(backups, note) for note in notes]
    for backup in backups.listing():
        _clean(backups, Path(backup.file), erasures, clock)
    if with_store:
        with backups.opened(place.file) as database:
            erase_in(database, place, erasures, clock)
            with database.transaction():
                Erasing(database, place.settings.user, clock).drop_job(_JOB)
            database.empty_log()
        for erasure, note in zip(erasures, notes, strict=True):
            _clean_log(place.home, erasure)
            note.unlink()


def erase_in(database: Sqlite, place: Place, erasures: Sequence[Erasure], clock: Clock) -> None:
    space = _space(database, place, clock)
    for erasure in erasures:
        with space.store.writing():
            erase.erase_again(space, erasure)
    if erasures:
        database.rebuild()


def _erase(space: Workspace, destroy: Callable[[], Erasure]) -> Erased:
    store = space.store
    Sessions(space).catch_up_fully()  # words that are still unread would bring it back
    spool.drain(space)
    if not store.sqlite or not (place := store.sqlite.place):
        with store.writing():
            erasure = destroy()
        _clean_log(store.database.path.parent.parent, erasure)
    else:
        with (backups := Backups(place)).locked():
            with store.writing():
                erasure = destroy()
                store.jobs.add("backup", _JOB, delay=_JOB_SECONDS)
                seal(backups.folder / f"{erasure.id}.sealed", store.sqlite.key, erasure)
            try:
                finish(backups, store.now)
            except StoreError as error:
                raise StoreError(f"Erased, but copies remain until `holdover backup` can run. {error}") from error
    _erase_shared(space, erasure)
    return Erased(len({*erasure.memory_ids}), len(erasure.turn_keys))


def _erase_shared(space: Workspace, erasure: Erasure) -> None:
    """A team's copy has its original's id."""
    for team in teams.ever_joined(space):
        sharing.withdraw_stale(space)
        if shared := list(filter(team.space.store.table(Erasing).is_noted, erasure.memory_ids)):
            _erase(team.space, lambda: Erasure.new()._replace(memory_ids=shared))


def _clean(backups: Backups, file: Path, erasures: list[Erasure], clock: Clock) -> None:
    """The work is done on a copy, so a kill cannot harm it."""
    try:
        with backups.opened(file) as original:  # closing it folds in a damaged store's log
            if not original.has_table("migrations"):
                raise DamagedError(f"{file} is empty.")
        with backups.draft() as draft:
            shutil.copyfile(file, draft)
            with backups.opened(draft) as copy:
                copy.rows("PRAGMA journal_mode = MEMORY")
                migrate(copy)
                erase_in(copy, backups.place, erasures, clock)
            put_in_place(draft, file)
    except DamagedError, StoreKeyError:
        remove_database(file)
        logs.log.warning("The backup %s could not be read to be cleaned, so it was deleted.", file.stem)


def _read(backups: Backups, note: Path) -> Erasure:
    with backups.opened(note) as database:
        return Erasure._make(unseal(database))


def _clean_log(home: Path, erasure: Erasure) -> None:
    """It is not meant to hold what was said, but an error may quote anything."""
    without_them, project = erase.eraser(erasure.statements), erasure.project
    logs.remove_entries(
        home,
        lambda entry: without_them(entry) != entry or (project and (project in entry or logs.has_traceback(entry))),
    )


@contextmanager
def _opened(place: Place, clock: Clock) -> Iterator[Workspace]:
    space = _space(open_database(*place), place, clock)
    with closing(space.store):
        yield space


def _space(database: Driver, place: Place, clock: Clock) -> Workspace:
    return Workspace(Store(database, place.settings.user, clock, "erasure"), place.settings, None, "none")
