"""Where the store's key comes from. It is kept apart from the data."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from holdover.errors import StoreKeyError
from holdover.files import replace_file
from holdover.settings import Settings, config_folder
from holdover.store.locks import file_lock

_COMMAND_SECONDS = 60  # a keychain may ask the person first


class Key(NamedTuple):
    secret: str
    source: str

    @property
    def is_in_file(self) -> bool:
        return self.source == str(key_file())

    def __repr__(self) -> str:
        return f"Key(from {self.source})"


def key_file() -> Path:
    return config_folder() / "key"


def find_key(settings: Settings) -> Key | None:
    if secret := os.environ.get("HOLDOVER_KEY", "").strip():
        return Key(secret, "HOLDOVER_KEY")
    if settings.key_command:
        return _from_command(settings.key_command, min(_COMMAND_SECONDS, max(3, 2 * settings.lock_seconds)))
    return _from_file()


def create_key() -> Key:
    with changing_key():
        return _from_file() or save_key(random_secret())


def random_secret() -> str:
    return os.urandom(32).hex()


def save_key(secret: str) -> Key:
    replace_file(key_file(), f"{secret}\n".encode())
    return Key(secret, str(key_file()))


@contextmanager
def changing_key() -> Iterator[None]:
    with file_lock(key_file().with_suffix(".lock"), wait=10) as won:
        if not won:
            raise StoreKeyError(f"Another process is still writing {key_file()}.")
        yield


def _from_file() -> Key | None:
    try:
        secret = key_file().read_text(encoding="utf-8-sig").strip()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise StoreKeyError(f"Cannot read the key in {key_file()} as UTF-8 text: {error}.") from error
    if not secret:
        raise StoreKeyError(f"The key file {key_file()} is empty. Put your backed-up key in it.")
    return Key(secret, str(key_file()))


def _from_command(command: str, seconds: float) -> Key:
    import subprocess

    try:
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise StoreKeyError(f"key_command gave no key within {seconds:g} seconds.") from None
    secret = done.stdout.decode(errors="replace").strip()
    if done.returncode or not secret:
        raise StoreKeyError(f"key_command gave no key (exit code {done.returncode}).")
    return Key(secret, "key_command")
