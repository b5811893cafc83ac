"""The methods that check the store, keep copies of it, account for it, and destroy what is in it."""

from typing import TYPE_CHECKING

from holdover.facade.opened import Opened
from holdover.facade.rescue import Rescue
from holdover.memory import AuditEntry
from holdover.store.places import Place

if TYPE_CHECKING:
    from holdover.recall.filters import Moment
    from holdover.store.backups import Backup
    from holdover.upkeep.backups import Restored
    from holdover.upkeep.doctor.findings import Check, Finding
    from holdover.upkeep.erasure import Erased
    from holdover.upkeep.rotation import Rotated
    from holdover.upkeep.status import StoreStatus


class Safekeeping(Opened):
    def status(self) -> StoreStatus:
        from holdover.upkeep.status import status

        return status(self._space)

    def doctor(self) -> list[Finding]:
        """What is wrong, each with its fix. Faults come first."""
        return self._rescue().doctor()

    def checkup(self) -> list[Check]:
        """The same by topic, with the state of each."""
        return self._rescue().checkup()

    def audit(
        self,
        memory_id: str | None = None,
        limit: int = 100,
        *,
        action: str | None = None,
        interface: str | None = None,
        since: Moment = None,
        before: int | None = None,
    ) -> list[AuditEntry]:
        """Who read or changed what, newest first. `before` is an entry's number, for the next page."""
        from holdover.upkeep.trail import trail

        return trail(self._space, memory_id, limit, action=action, interface=interface, since=since, before=before)

    def back_up(self) -> Backup:
        """Make and verify a backup now."""
        from holdover.upkeep.backups import back_up

        return back_up(self._place(), self._store.now)

    def backups(self) -> list[Backup]:
        """Newest first."""
        return self._rescue().backups()

    def restore_backup(self, name: str | None = None) -> Restored:
        """By default the newest sound one. What it replaces is saved first. See also `Rescue`."""
        return self._rescue().restore_backup(name)

    def rotate_key(self, new_key: str | None = None) -> Rotated:
        """For every user in the store, and their backups. Only the key file can do without being given `new_key`."""
        from holdover.upkeep.rotation import rotate

        return rotate(self._place(), self._store, new_key)

    def erase(self, memory_id: str) -> None:
        """Destroy it, with its earlier wordings and the turns that said it, here and in the backups."""
        from holdover.upkeep.erasure import erase_memory

        erase_memory(self._space, memory_id)

    def erase_project(self, name: str) -> Erased:
        """Destroy its memories and history, here and in the backups."""
        from holdover.upkeep.erasure import erase_project

        return erase_project(self._space, name)

    def erase_user(self, name: str) -> None:
        """Destroy all that the user has, backups included. `name` must be theirs: it is asked for as a safeguard."""
        self._rescue().erase_user(name)

    def _rescue(self) -> Rescue:
        return Rescue.at(self._place(), self._store.now, self._store.interface)

    def _place(self) -> Place:
        sqlite = self._store.sqlite
        return (sqlite and sqlite.place) or Place(self.home, self.settings, self._store.database.key.secret)
