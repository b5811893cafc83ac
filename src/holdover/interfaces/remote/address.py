"""Where the server is, and the token for it."""

import hashlib
import ipaddress
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from holdover.errors import ServerError, SettingsError
from holdover.settings import Settings, config_folder

TOKEN_VARIABLE = "HOLDOVER_TOKEN"


def address_of(settings: Settings) -> str:
    """In one spelling, however it was typed."""
    try:
        url = urlsplit(settings.server.strip())
        port, host = url.port, url.hostname
    except ValueError:
        host = None
    if not host or url.scheme not in ("http", "https") or re.search(r"[\s@?#]", settings.server.strip()):
        raise SettingsError("`server` must be an address like https://memory.example.com, with no password or query.")
    if url.scheme == "http" and not is_loopback(host) and not settings.server_allow_http:
        raise SettingsError(
            f"Plain http would show your token and your words to the network on the way to {host}. Use https://, or "
            "if that network is encrypted already, run `holdover config server_allow_http true`."
        )
    place = url.netloc.lower().removesuffix(f":{port}" if (url.scheme, port) in (("http", 80), ("https", 443)) else "")
    return f"{url.scheme}://{place}{url.path.rstrip('/').removesuffix('/v1').removesuffix('/mcp')}"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def token_file(address: str) -> Path:
    """One for each server, so that changing the setting never shows one server the token for another."""
    return config_folder() / f"token-{hashlib.sha256(address.encode()).hexdigest()[:16]}"


def token_for(address: str) -> str:
    try:
        return checked_token(os.environ.get(TOKEN_VARIABLE) or token_file(address).read_text("utf-8-sig", "replace"))
    except FileNotFoundError:
        raise ServerError(
            f"There is no token for {address}. Run `holdover install --server {address}`, or set {TOKEN_VARIABLE}."
        ) from None
    except OSError as error:
        raise ServerError(f"Cannot read {token_file(address)}: {error.strerror}.") from error


def checked_token(text: str) -> str:
    if not re.fullmatch(r"[!-~]{1,500}", token := text.strip()):
        raise ServerError("That is not a token. One is a single word, as `holdover token create` prints it.")
    return token
