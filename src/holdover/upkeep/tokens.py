"""Issues, checks and revokes tokens. `store` is always the reserved one that holds them."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from holdover.capture import intake
from holdover.errors import InputError, NotFoundError
from holdover.settings import RESERVED
from holdover.store import Store
from holdover.store.tokens import Token, TokenTable

_PREFIX, _ID_LENGTH = "hov_", 12
_MOST_DAYS = 36_500


class Issued(NamedTuple):
    token: Token
    secret: str  # what a client sends. It cannot be had again


def issue(store: Store, user: str, label: str, days: float | None) -> Issued:
    if user.startswith(RESERVED):
        raise InputError(f"A user's name cannot start with {RESERVED!r}.")
    if days is not None and not 0 < days <= _MOST_DAYS:
        raise InputError(f"A token lasts for more than 0 and at most {_MOST_DAYS:,} days.")
    # It starts with its id, so that one found in a file or a log can be matched to the list.
    digits, now = secrets.token_hex(_ID_LENGTH // 2 + 32), store.now()
    label = label.strip() and intake.label(label, "A token's label")
    token = Token(digits[:_ID_LENGTH], user, label, now, None if days is None else now + timedelta(days=days))
    with store.writing():
        store.table(TokenTable).add(_digest(_PREFIX + digits), token)
        store.audit.record("create token", [token.id])
    return Issued(token, _PREFIX + digits)


def holder(store: Store, secret: str) -> str | None:
    """Read afresh each time, so that revoking takes effect at once on every server."""
    token = store.table(TokenTable).find(_digest(secret))
    return token.user if token and (token.expires_at is None or token.expires_at > store.now()) else None


def listing(store: Store, user: str | None) -> list[Token]:
    return [token for token in store.table(TokenTable).all() if user in (None, token.user)]


def revoke(store: Store, id_or_secret: str) -> Token:
    token_id = id_or_secret.strip().lower().removeprefix(_PREFIX)[:_ID_LENGTH]
    if not (revoked := revoke_where(store, lambda token: token.id == token_id)):
        raise NotFoundError(f"No token has the id {token_id!r}. `holdover token list` shows them.")
    return revoked[0]


def revoke_where(store: Store, is_chosen: Callable[[Token], bool]) -> list[Token]:
    table = store.table(TokenTable)
    with store.writing():
        for token in (chosen := list(filter(is_chosen, table.all()))):
            table.delete(token.id)
            store.audit.record("revoke token", [token.id])
    return chosen


def _digest(secret: str) -> str:
    """A plain hash is enough: 256 random bits cannot be guessed, however fast each try is."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
