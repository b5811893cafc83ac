"""The methods by which a server follows sessions that run on its clients' machines."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from holdover.facade.opened import Opened

if TYPE_CHECKING:
    from holdover.upkeep.relay import Clone, Parcel


class Relaying(Opened):
    def for_client(self, clone: Clone | None, preferences: Mapping[str, object]) -> Self:
        """The same open store, seen from that clone's project, and with the person's own settings."""
        from holdover.upkeep import relay

        view = self.in_project(clone and relay.project_of(self._space, clone))
        view._space = relay.preferring(view._space, preferences)
        view.settings = view._space.settings
        return view

    def receive(self, parcel: Parcel) -> None:
        from holdover.upkeep import relay

        relay.receive(self._space, parcel)

    def note_event(self, session: str, *, ends: bool, closes_batch: bool) -> None:
        from holdover.upkeep import relay

        relay.note_event(self._space, session, ends=ends, closes_batch=closes_batch)
