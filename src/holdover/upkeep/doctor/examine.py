"""Runs every check that the store's state allows."""

from contextlib import closing

from holdover.errors import HoldoverError
from holdover.store import Store
from holdover.store.database import Clock
from holdover.store.opening import open_database
from holdover.store.places import Place
from holdover.upkeep.doctor import firing, health, keeping, unopened, working
from holdover.upkeep.doctor.findings import Check
from holdover.upkeep.doctor.firing import Hooked
from holdover.upkeep.status import status
from holdover.workspace import Workspace


def examine(place: Place, clock: Clock, hooked: Hooked | None) -> list[Check]:
    """Through a connection of its own, so that it meets what a new session would, and holds up nobody."""
    try:
        with closing(Store(open_database(*place), place.settings.user, clock, "doctor")) as store:
            return _checks(Workspace(store, place.settings, None, "local"), place, hooked)
    except (HoldoverError, OSError) as error:
        return [Check("Store", "cannot be used", [unopened.explain(place, error, clock())])]


def _checks(space: Workspace, place: Place, hooked: Hooked | None) -> list[Check]:
    store = keeping.store(space, place)  # first: if it is damaged, nothing else that it says can be trusted
    state = status(space)
    return [
        firing.hooks(space, place.home, hooked),
        store,
        keeping.key(space, place),
        keeping.backups(space, place),
        working.model(space, state),
        working.queue(space, state),
        working.capture(space),
        working.tidy(space),
        working.spend(state),
        health.memories(space, state),
    ]
