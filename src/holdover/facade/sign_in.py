"""Signing a browser in, without a token passing through its address bar."""

from holdover.facade.tokens import Tokens
from holdover.upkeep import sign_in


class SignIn(Tokens):
    def new_code(self, user: str) -> str:
        """It works once, for two minutes, on any server of this store."""
        with self._people.open(user), self._store() as store:
            return sign_in.new_code(store, user)

    def is_waiting(self, code: str) -> bool:
        with self._store() as store:
            return sign_in.waiting(store, code) is not None

    def exchange(self, code: str) -> str:
        """For a token that lasts a day."""
        with self._store() as store:
            return sign_in.exchange(store, code)

    def sign_out(self, secret: str) -> None:
        with self._store() as store:
            sign_in.sign_out(store, secret)
