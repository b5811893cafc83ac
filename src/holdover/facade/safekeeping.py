"""The methods that check the store, account for it, and destroy what is in it."""

from typing import TYPE_CHECKING

from holdover.facade.opened import Opened
from holdover.memory import AuditEntry
from holdover.upkeep.sessions import Sessions

if TYPE_CHECKING:
    from holdover.upkeep.doctor import Finding
    from holdover.upkeep.status import StoreStatus


class Safekeeping(Opened):
    def status(self) -> StoreStatus:
        from holdover.upkeep.status import status

        return status(self._space)

    def doctor(self) -> list[Finding]:
        from holdover.upkeep.doctor import findings

        return findings(self._space)

    def audit(self, memory_id: str | None = None, limit: int = 100) -> list[AuditEntry]:
        """Who read or changed what, newest first."""
        return self._store.audit.entries(memory_id, limit)

    def erase(self, memory_id: str) -> None:
        """Destroy it, with its earlier wordings and the turns that said it."""
        from holdover.capture.erase import erase

        Sessions(self._space).catch_up_fully()
        erase(self._space, memory_id)
