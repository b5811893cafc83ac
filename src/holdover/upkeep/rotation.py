"""Changes the key.

The old key is first sealed under the new one. From then on the new key opens every file, reached or not, so a kill
loses nothing, and nor does another store folder that shares the key.
"""

from contextlib import ExitStack, closing, nullcontext, suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple, cast

from holdover.errors import InputError, NotFoundError, StoreError, StoreKeyError
from holdover.store import Store
from holdover.store.backups import Backups
from holdover.store.database import Shared
from holdover.store.keys import Key, changing_key, random_secret, save_key
from holdover.store.opening import open_database
from holdover.store.places import Place
from holdover.store.rekey import files_of, is_behind, rekey
from holdover.store.sealed import earlier_keys, remember_earlier
from holdover.store.sqlite import unlock

_SHORTEST_PASSPHRASE = 12


class Rotated(NamedTuple):
    source: str  # of the old key
    is_saved: bool  # otherwise the person must put the new key there
    files: int
    unreadable: list[str]  # damaged, or under some other key, and so left as they were


def rotate(place: Place, store: Store | None, secret: str | None) -> Rotated:
    """`store` is the caller's own, if it has one open."""
    if place.settings.database:
        return _rotate_postgres(place, store, secret)
    with (backups := Backups(place)).locked():
        if not (everyone := place.users_with("users/*.db", "backups/*/")):
            raise NotFoundError(f"{place.home} holds no store, so there is nothing to change the key of.")
        old = backups.key  # making one takes the same lock
        with changing_key() if old.is_in_file else nullcontext():
            old = place.key() if old.is_in_file else old  # another store folder may just have changed it
            new = _new_key(old, secret, is_ours_to_make=old.is_in_file)
            _require_to_open(everyone, old, new)
            _adopt(old, new)
        if place.secret and store and store.sqlite:
            store.sqlite.place = place._replace(secret=new.secret)
        files = [
            (each, file)
            for each in (Backups(user._replace(secret=new.secret)) for user in everyone)
            for file in files_of(each)
        ]
        # The stores go first: whoever has only the old key must stop before it meets a backup that it cannot read.
        files.sort(key=lambda pair: pair[1] != pair[0].place.file)
        unreadable = [str(file) for each, file in files if not rekey(each, file)]
    return Rotated(old.source, old.is_in_file, len(files) - len(unreadable), unreadable)


def behind(backups: Backups) -> list[Path]:
    """The user's files that a rotation has yet to reach."""
    return [file for file in files_of(backups) if is_behind(backups, file)] if earlier_keys(backups.key) else []


def finish(backups: Backups) -> None:
    """For whoever holds the lock."""
    for file in behind(backups):
        rekey(backups, file)


def _rotate_postgres(place: Place, store: Store | None, secret: str | None) -> Rotated:
    """One transaction. Servers elsewhere need the new key too, so the operator must have it first."""
    with ExitStack() as opened:
        database = store.database if store else opened.enter_context(closing(open_database(*place)))
        new = _new_key(old := database.key, secret, is_ours_to_make=False)
        cast(Shared, database).rekey(new)
    if old.is_in_file:
        _adopt(old, new)
    return Rotated(old.source, old.is_in_file, 0, [])


def _new_key(old: Key, secret: str | None, *, is_ours_to_make: bool) -> Key:
    """A key that was only printed could be lost, and the store with it."""
    if secret is None and not is_ours_to_make:
        raise InputError(
            f"The key comes from {old.source}, and the new one must come from you. Make it (`openssl rand -hex 32`), "
            "save it in your password manager, and give it in HOLDOVER_NEW_KEY or as new_key. Nothing was changed."
        )
    secret = random_secret() if secret is None else secret.strip()
    if len(secret) < _SHORTEST_PASSPHRASE or not secret.isprintable():
        raise InputError(
            f"The new key must be one line of {_SHORTEST_PASSPHRASE} characters or more. Nothing was changed."
        )
    return Key(secret, old.source)


def _require_to_open(everyone: list[Place], old: Key, new: Key) -> None:
    """Or a wrong key would pass for the one that is replaced. The new one opens what an earlier try has reached."""
    for place, key in product(everyone, (old, new)):
        with suppress(StoreError):
            return unlock(place.file, key, place.settings.lock_seconds).close()
    raise StoreKeyError(f"The key from {old.source} opens no store here. Nothing was changed. Run `holdover doctor`.")


def _adopt(old: Key, new: Key) -> None:
    remember_earlier(old, new)
    if old.is_in_file:
        save_key(new.secret)
