"""Encrypts values on their way to the database, and decrypts them on their way back.

AES-SIV is authenticated and deterministic, so `=`, joins and unique keys work on what it seals. Each user has a key
of their own, so two users' equal texts do not look alike, and a value copied to another's row does not open.
"""

import hashlib
import hmac
import re

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from holdover.errors import StoreError
from holdover.store.keys import Key

_TEXT, _BYTES = b"t", b"b"


class MasterKey:
    """The deployment's key, from which the others are derived."""

    def __init__(self, key: Key, salt: bytes) -> None:
        if re.fullmatch("[0-9a-fA-F]{64}", key.secret):
            self._secret = hmac.digest(bytes.fromhex(key.secret), salt, "sha256")
        else:  # a passphrase, which must be slow to guess
            self._secret = hashlib.scrypt(key.secret.encode(), salt=salt, n=2**17, r=8, p=1, maxmem=2**28)
        self.proof = self.derive("proof")  # kept in the database, to tell this key from any other

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(), "sha512")


class Seal:
    """One user's. Empty text stays empty, so that `''` means in a table's definition what it does in SQLite."""

    def __init__(self, master: MasterKey, user: str) -> None:
        self._cipher, self._user = AESSIV(master.derive(f"rows of {user}")), user

    def close(self, value: str | bytes) -> bytes:
        if isinstance(value, str):
            return self._cipher.encrypt(_TEXT + value.encode(), None) if value else b""
        return self._cipher.encrypt(_BYTES + value, None)

    def open(self, sealed: bytes) -> str | bytes:
        if not sealed:
            return ""
        try:
            value = self._cipher.decrypt(sealed, None)
        except InvalidTag:
            raise StoreError(
                f"A value of user {self._user!r} is damaged, or was changed outside Holdover. Restore a backup."
            ) from None
        return value[1:].decode() if value[:1] == _TEXT else value[1:]
