"""The tokens that decide who a request to the HTTP server is from."""

from collections.abc import Iterator
from contextlib import contextmanager

from holdover.facade.people import People
from holdover.settings import Reserved
from holdover.store import Store
from holdover.store.tokens import Token
from holdover.upkeep import tokens
from holdover.upkeep.tokens import Issued

TOKENS = Reserved("tokens")


class Tokens:
    """They are kept in a store of their own, so that no statement reads across users."""

    def __init__(self, people: People) -> None:
        self._people = people

    def create(self, user: str, label: str = "", *, days: float | None = None) -> Issued:
        """The user's memory is made if it is new."""
        with self._people.open(user), self._store() as store:  # opening it refuses a name that no user can have
            return tokens.issue(store, user, label, days)

    def user_of(self, secret: str) -> str | None:
        """None if the token is unknown, revoked or expired."""
        with self._store() as store:
            return tokens.holder(store, secret)

    def all(self, user: str | None = None) -> list[Token]:
        with self._store() as store:
            return tokens.listing(store, user)

    def revoke(self, id_or_secret: str) -> Token:
        with self._store() as store:
            return tokens.revoke(store, id_or_secret)

    def revoke_user(self, user: str) -> list[Token]:
        with self._store() as store:
            return tokens.revoke_where(store, lambda token: token.user == user)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        with self._people.open(TOKENS) as reserved:
            yield reserved._store
