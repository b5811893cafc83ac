"""The methods that work on a store whether or not it opens."""

import os
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from holdover.errors import InputError
from holdover.settings import database_url, load_settings, store_folder
from holdover.store.database import Clock
from holdover.store.places import Place

if TYPE_CHECKING:
    from holdover.store.backups import Backup
    from holdover.upkeep.backups import Restored
    from holdover.upkeep.doctor.findings import Check, Finding
    from holdover.upkeep.doctor.firing import Hooked
    from holdover.upkeep.rotation import Rotated


class Rescue:
    """For a store that is damaged, missing or locked out. It takes `Holdover`'s arguments, and opens nothing yet."""

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        user: str | None = None,
        *,
        key: str | None = None,
        interface: str = "library",
        clock: Clock = lambda: datetime.now(UTC),
        **settings: object,
    ) -> None:
        given = load_settings(settings if user is None else settings | {"user": user})
        self._place = Place(store_folder(store), given._replace(database=database_url(store, given)), key)
        self._clock, self._interface = clock, interface

    @classmethod
    def at(cls, place: Place, clock: Clock, interface: str) -> Rescue:
        rescue = cls.__new__(cls)
        rescue._place, rescue._clock, rescue._interface = place, clock, interface
        return rescue

    def checkup(self, hooked: Hooked | None = None) -> list[Check]:
        """Each thing that was looked at, with its state and findings."""
        from holdover.upkeep.doctor.examine import examine

        return examine(self._place, self._clock, hooked)

    def doctor(self) -> list[Finding]:
        """What is wrong, each with its fix. Faults come first."""
        from holdover.upkeep.doctor.findings import findings_of

        return findings_of(self.checkup())

    def backups(self, *, team: str | None = None) -> list[Backup]:
        """Newest first."""
        from holdover.upkeep import backups

        return backups.of(self._place, team).listing()

    def restore_backup(self, name: str | None = None, *, team: str | None = None) -> Restored:
        """By default the newest sound one. What it replaces is saved first. `team` is the id of one of the user's."""
        from holdover.upkeep import backups

        return backups.restore(self._place, name, self._clock, self._interface, team)

    def rotate_key(self, new_key: str | None = None) -> Rotated:
        """For every user in the store, and their backups. After a kill, call it again."""
        from holdover.upkeep.rotation import rotate

        return rotate(self._place, None, new_key)

    def erase_user(self, name: str) -> None:
        """Destroy all that the user has, backups included. `name` must be theirs: it is asked for as a safeguard."""
        from holdover.upkeep.user_erasure import erase_user

        if name != self._place.settings.user:
            raise InputError(f"This is the memory of {self._place.settings.user!r}. Give that name to erase it.")
        erase_user(self._place, self._clock)
