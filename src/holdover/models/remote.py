"""What every call to a model's server shares: where its key comes from, and how it is sent."""

import subprocess
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from holdover.errors import HoldoverError

if TYPE_CHECKING:
    import httpx2


def key_from(command: str, setting: str, failure: type[HoldoverError]) -> str:
    try:
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except subprocess.TimeoutExpired:
        raise failure(f"{setting} gave no key within 30 seconds.") from None
    if done.returncode or not (key := done.stdout.decode(errors="replace").strip()):
        raise failure(f"{setting} gave no key (exit code {done.returncode}).")
    return key


def post(url: str, body: dict[str, Any], key: str | None, seconds: float) -> httpx2.Response:
    import httpx2

    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    return httpx2.post(
        url,
        json=body,
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=seconds,
        trust_env=not is_local,  # a proxy must not see what was to stay here
    )


def refusal(who: str, status: int, address: str) -> str:
    """The body is left out: a server may echo the request, and errors are logged."""
    hints = {401: "Check its key.", 403: "Check its key.", 404: f"Check {address}.", 429: "It is rate-limited."}
    return f"{who} answered {status}. {hints.get(status, '')}".strip()
