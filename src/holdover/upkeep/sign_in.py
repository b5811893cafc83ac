"""One-time codes, which a browser exchanges for a token. `store` is always the reserved one that holds tokens."""

import hashlib
import secrets
from datetime import timedelta

from holdover.errors import ForbiddenError
from holdover.store import Store
from holdover.store.tokens import Token, TokenTable
from holdover.upkeep import tokens

CODE_SECONDS, TOKEN_DAYS = 120, 1
_CODE_LABEL, _TOKEN_LABEL = "page sign-in code", "page sign-in"


def new_code(store: Store, user: str) -> str:
    code, now, table = secrets.token_urlsafe(32), store.now(), store.table(TokenTable)
    with store.writing():
        for old in table.all():
            if old.label in (_CODE_LABEL, _TOKEN_LABEL) and old.expires_at and old.expires_at <= now:
                table.delete(old.id)
        end = now + timedelta(seconds=CODE_SECONDS)
        table.add(_digest(code), Token(secrets.token_hex(6), user, _CODE_LABEL, now, end))
    return code


def waiting(store: Store, code: str) -> Token | None:
    found = store.table(TokenTable).find(_digest(code))
    return found if found and found.expires_at and found.expires_at > store.now() else None


def exchange(store: Store, code: str) -> str:
    if waiting(store, code):  # looked at first, so that a stranger's tries never take the lock
        with store.writing():
            if found := waiting(store, code):
                store.table(TokenTable).delete(found.id)
                return tokens.issue(store, found.user, _TOKEN_LABEL, TOKEN_DAYS).secret
    raise ForbiddenError("That sign-in link has been used, or has expired. `holdover serve --open` makes another.")


def sign_out(store: Store, secret: str) -> None:
    """A token that someone made by hand may be in use elsewhere, and stays."""
    tokens.revoke_where(store, lambda token: token.label == _TOKEN_LABEL and secret.startswith(f"hov_{token.id}"))


def _digest(code: str) -> str:
    """No token's digest looks like this, so a code cannot be sent as a token."""
    return f"code {hashlib.sha256(code.encode(errors='replace')).hexdigest()}"
