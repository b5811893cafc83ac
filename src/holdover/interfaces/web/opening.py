"""Opens the page in the person's browser, signed in."""

import html
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from holdover import StoreError
from holdover.facade.people import People
from holdover.facade.sign_in import SignIn
from holdover.settings import load_settings

_LOOK_SECONDS = 0.5
_EVERY_ADDRESS = {"://0.0.0.0:": "://127.0.0.1:", "://[::]:": "://[::1]:"}  # which a browser refuses to visit
_FORWARD = '<!doctype html><title>Holdover</title><meta http-equiv="refresh" content="0;url={0}"><a href="{0}">Open</a>'


@contextmanager
def opening(people: People, address: str, say: Callable[[str], None]) -> Iterator[None]:
    """Call it once the server's socket listens."""
    sign_in, leaving = SignIn(people), threading.Event()
    for listened_on, visited in _EVERY_ADDRESS.items():
        address = address.replace(listened_on, visited)
    link = f"{address}/#code={(code := sign_in.new_code(load_settings().user))}"
    if sys.stdout.isatty():  # anything else may be a log
        say(f"If no browser opens, this link signs in once, within two minutes: {link}")

    def show() -> None:
        with ExitStack() as litter, suppress(StoreError):  # the server closes the store as it stops
            try:
                target = _for_a_command_line(link, litter)
            except OSError as error:
                return say(f"No browser was opened: {error}.")
            # A browser that was not yet running may not return until it is closed.
            threading.Thread(target=_browse, args=[target, address, say], daemon=True).start()
            while not leaving.wait(_LOOK_SECONDS) and sign_in.is_waiting(code):
                pass
        return None

    (thread := threading.Thread(target=show, name="holdover-opening")).start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()


def _for_a_command_line(link: str, litter: ExitStack) -> str:
    """On Linux, other users can read a browser's arguments. They get only the name of a file that forwards."""
    if sys.platform in ("darwin", "win32"):
        return link
    # In the home folder, and not hidden: a browser that is a snap can read nowhere else.
    file = litter.enter_context(
        tempfile.NamedTemporaryFile("w", prefix="holdover-sign-in-", suffix=".html", dir=Path.home(), encoding="utf-8")  # noqa: SIM115
    )
    file.write(_FORWARD.format(html.escape(link)))
    file.flush()
    return Path(file.name).as_uri()


def _browse(target: str, address: str, say: Callable[[str], None]) -> None:
    if not webbrowser.open(target):
        say(f"No browser was found. Open {address} and paste a token from `holdover token create`.")
