"""Erases a user: their tokens, their part in every team, and then their own store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import cast

from holdover import logs
from holdover.capture import erase, membership
from holdover.capture.erase import Erasure
from holdover.errors import NotFoundError, StoreError, StoreKeyError
from holdover.store.backups import Backups
from holdover.store.database import Clock, Shared
from holdover.store.erasing import Erasing, every_user
from holdover.store.opening import open_database
from holdover.store.places import TEAM, Place
from holdover.store.sqlite import DamagedError
from holdover.store.teams import Copies, Links
from holdover.teams import TeamSpace
from holdover.upkeep import tokens
from holdover.upkeep.erasure import erase_everywhere, workspace_in
from holdover.workspace import Workspace


def erase_user(place: Place, clock: Clock) -> None:
    """It works even if their store is damaged, or its key is lost. What it cannot open is left for another try."""
    user, is_file = place.settings.user, not place.settings.database
    unreadable, unreached = ((DamagedError, StoreKeyError) if is_file else ()), []
    was_known, joined, every_team = _whereabouts(place, clock)
    steps = [(place.of_team(team), partial(_erase_member, team, user, team in joined)) for team in every_team]
    if place.of_tokens().file.exists() or not is_file:
        steps.insert(0, (place.of_tokens(), partial(_revoke_tokens, user)))
    for other, step in steps:
        try:
            with _opened(other, clock) as space:
                was_known |= step(space)
        except unreadable:
            unreached.append(str(other.file))
    if not was_known and not unreached:
        raise NotFoundError(f"{place.home if is_file else 'The database'} holds nothing for the user {user!r}.")
    logs.remove_entries(place.home, lambda entry: place.file.name in entry or logs.has_traceback(entry))
    if is_file:
        Backups(place).erase_user()
    else:
        with _opened(place, clock) as space, space.store.writing():
            space.store.table(Erasing).delete_user()
    if unreached:
        raise StoreError(
            f"The user {user!r} is erased, except from what could not be read: {', '.join(unreached)}. "
            "Restore or delete that, then erase them again."
        )


def _whereabouts(place: Place, clock: Clock) -> tuple[bool, list[str], list[str]]:
    """Whether the user has a store, the teams that they may once have joined, and every team."""
    if place.settings.database:
        with _opened(place, clock) as space:
            users = every_user(cast(Shared, space.store.postgres))
        return place.settings.user in users, [], [user.removeprefix(TEAM) for user in users if user.startswith(TEAM)]
    if not (place.file.exists() or place.backups.exists()):
        return False, [], place.teams()
    with suppress(DamagedError, StoreKeyError), _opened(place, clock) as space:
        return True, list(space.store.table(Links).all()), place.teams()
    return True, place.teams(), place.teams()


def _erase_member(team_id: str, user: str, has_joined: bool, space: Workspace) -> bool:
    """An invitation goes too, or the next person of that name could take it up. Returns whether they were there."""
    team, erasure = TeamSpace(team_id, "", space), Erasure.new()._replace(member=user)

    def destroy() -> Erasure:
        membership.strike_off(team, user)
        erase.erase_again(space, erasure)
        return erasure

    if is_there := bool(has_joined or team.members.get(user) or space.store.table(Copies).ids(user)):
        erase_everywhere(space, destroy)
    return is_there


def _revoke_tokens(user: str, space: Workspace) -> bool:
    revoked = tokens.revoke_where(space.store, lambda token: token.user == user)
    space.store.database.scrub()
    return bool(revoked)


@contextmanager
def _opened(place: Place, clock: Clock) -> Iterator[Workspace]:
    space = workspace_in(open_database(*place), place, clock)
    with closing(space.store):
        yield space
