"""The `holdover` command."""

import atexit
import gc
import sys


def main() -> None:
    # Imports make objects that live to the end, so looking through them for garbage, then or at exit, is time lost.
    gc.set_threshold(25_000)
    atexit.register(gc.freeze)
    # A hook runs in front of the person's work, so it skips the command-line library and its import time.
    if sys.argv[1:] == ["hook"]:
        _hook()
    else:
        from holdover.interfaces.cli import run

        run()


def _hook() -> None:
    try:
        from holdover.interfaces.claude_code.command import run_hook
    except ImportError as error:
        import json

        print(json.dumps({"systemMessage": f"Holdover: the installation is incomplete ({error}). Install it again."}))
    else:
        run_hook()


if __name__ == "__main__":
    main()
