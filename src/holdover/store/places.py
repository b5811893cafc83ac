"""Where a user's store is, and where its key comes from. That is known even when the store will not open."""

import re
from pathlib import Path
from typing import NamedTuple

from holdover.errors import InputError, StoreKeyError
from holdover.settings import RESERVED, Reserved, Settings
from holdover.store.keys import Key, create_key, find_key, key_file

TEAM = f"{RESERVED}team-"  # and its id: the user whose store holds what a team shares

_MAX_USER_BYTES = 80


class Place(NamedTuple):
    home: Path
    settings: Settings
    secret: str | None  # a key that was given as an argument

    @property
    def file(self) -> Path:
        return self.home / "users" / f"{_file_name(self.settings.user)}.db"

    @property
    def backups(self) -> Path:
        return self.home / "backups" / self.file.stem

    def of(self, user: str) -> Place:
        return self._replace(settings=self.settings._replace(user=user))

    def of_team(self, team: str) -> Place:
        return self.of(Reserved(TEAM + team))

    def of_tokens(self) -> Place:
        return self.of(Reserved("tokens"))

    def teams(self) -> list[str]:
        """The ids of all that have a file in the home."""
        users = (place.settings.user for place in self.users_with("users/*.db", "backups/*/"))
        return [user.removeprefix(TEAM) for user in users if user.startswith(TEAM)]

    def users_with(self, *patterns: str) -> list[Place]:
        """Those after whom a file or folder in the home is named."""
        from urllib.parse import unquote

        names = {file.stem for pattern in patterns for file in self.home.glob(pattern)}
        return [self.of(unquote(name)) for name in sorted(names) if re.fullmatch("[a-z0-9_%-]+", name)]

    def key(self) -> Key:
        """As it is now. One is made only where nothing would need the missing one."""
        if self.secret:
            return Key(self.secret, "the key argument")
        # Asked first: whoever makes a store has written the key by then.
        has_stores = any(self.home.glob("users/*.db")) or any(self.home.glob("backups/*/*.db"))
        if key := find_key(self.settings):
            return key
        if has_stores:
            raise StoreKeyError(
                f"The key for the store in {self.home} is missing. "
                f"Put your backed-up key in {key_file()}, or set HOLDOVER_KEY. Nothing was changed."
            )
        return create_key()

    def __repr__(self) -> str:
        return f"Place({self.file})"


def _file_name(user: str) -> str:
    """Distinct for distinct users, even where file names ignore case."""
    name = user.encode(errors="replace")
    if not user.strip() or len(name) > _MAX_USER_BYTES or not user.isprintable():
        raise InputError(f"A user's name must be printable, and 1 to {_MAX_USER_BYTES} bytes long.")
    return re.sub(rb"[^a-z0-9_-]", lambda found: b"%%%02x" % found[0][0], name).decode()
