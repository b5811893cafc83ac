"""Erasure that reaches the store, its backups, its teams' backups and the log.

What is to go is sealed in a note beside each store's backups before the first commits. A note goes last, so whatever
stops an erasure, the next backup, restore or erasure finishes it.
"""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from holdover import logs, teams
from holdover.capture import erase, membership, sharing, spool
from holdover.capture.erase import Erasure
from holdover.errors import InputError, StoreError, StoreKeyError
from holdover.files import put_in_place
from holdover.store import Store
from holdover.store.backups import Backups
from holdover.store.database import Clock, Driver
from holdover.store.erasing import Erasing
from holdover.store.making import remove_database
from holdover.store.migrations import migrate
from holdover.store.places import Place
from holdover.store.sealed import seal, unseal
from holdover.store.sqlite import BEING_ERASED, DamagedError, Sqlite
from holdover.store.teams import Copies
from holdover.teams import TeamSpace
from holdover.upkeep.sessions import Sessions
from holdover.workspace import Workspace

_JOB, _JOB_SECONDS = "erasure", 60  # the subject of a backup job, which is run only if this is killed


class Erased(NamedTuple):
    memories: int
    turns: int


def erase_memory(space: Workspace, memory_id: str) -> None:
    memory = teams.own(space, memory_id)
    erase_everywhere(space, lambda: erase.erase_memory(space, memory.id))


def erase_project(space: Workspace, name: object) -> Erased:
    """The person also leaves its team."""
    if not isinstance(name, str) or not name.strip():
        raise InputError("Name the project to erase. Nothing was changed.")
    for team in teams.ever_joined(space):
        if team.project == name:
            membership.strike_off(team, space.store.user)
    return erase_everywhere(space, lambda: erase.erase_project(space, name))


def unfinished(backups: Backups) -> list[Path]:
    return sorted(backups.folder.glob("*.sealed"))


def finish(backups: Backups, clock: Clock, *, with_store: bool = True) -> None:
    """For whoever holds the lock."""
    place = backups.place
    for other in place.users_with(f"users/*{BEING_ERASED}"):
        Backups(other).delete_files()
    for team in place.teams() if with_store else ():
        with suppress(StoreError):  # one team's trouble must not stop everyone's backups. Its note stays
            _carry_out_notes(Backups(place.of_team(team)), clock)
    _carry_out_notes(backups, clock, with_store=with_store)


def erase_in(database: Sqlite, place: Place, erasures: Sequence[Erasure], clock: Clock) -> None:
    space = workspace_in(database, place, clock)
    for erasure in erasures:
        with space.store.writing():
            erase.erase_again(space, erasure)
    if erasures:
        database.rebuild()


def erase_everywhere(space: Workspace, destroy: Callable[[], Erasure]) -> Erased:
    store, joined = space.store, teams.ever_joined(space)
    Sessions(space).catch_up_fully()  # words that are still unread would bring it back
    spool.drain(space)
    if not store.sqlite or not (place := store.sqlite.place):
        with store.writing():
            erasure = destroy()
        _clean_log(store.database.path.parent.parent, erasure)
    else:
        with Backups(place).locked():
            with store.writing():
                erasure = destroy()
                store.jobs.add("backup", _JOB, delay=_JOB_SECONDS)
                reached = [(team, ids) for team in joined if (ids := _shared(team, store.user, erasure))]
                notes = [(place.of_team(team.id), Erasure.new()._replace(memory_ids=ids)) for team, ids in reached]
                for each, note in [*notes, (place, erasure)]:  # last, as nothing would find the copies once it has gone
                    seal(each.backups / f"{note.id}.sealed", store.sqlite.key, note)
            try:
                for each, _ in notes:
                    _carry_out_notes(Backups(each), store.now)
                finish(Backups(place), store.now)
            except StoreError as error:
                raise StoreError(f"Erased, but copies remain until `holdover backup` can run. {error}") from error
    sharing.withdraw_stale(space)
    return Erased(len({*erasure.memory_ids}), len(erasure.turn_keys))


def _shared(team: TeamSpace, user: str, erasure: Erasure) -> list[str]:
    """A team's copy has its original's id. One that was withdrawn may still be in its backups."""
    copies, was_withdrawn = team.space.store.table(Copies), team.space.store.table(Erasing).is_noted
    own, anyones = {*copies.ids(user)}, {*copies.ids()}
    return [each for each in erasure.memory_ids if each in own or (each not in anyones and was_withdrawn(each))]


def _carry_out_notes(backups: Backups, clock: Clock, *, with_store: bool = True) -> None:
    if not (notes := unfinished(backups)):
        return
    place, erasures = backups.place, [_read(backups, note) for note in notes]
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


def workspace_in(database: Driver, place: Place, clock: Clock) -> Workspace:
    return Workspace(Store(database, place.settings.user, clock, "erasure"), place.settings, None, "none")
