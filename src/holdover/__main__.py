"""The `holdover` command."""

import sys


def main() -> None:
    # A hook runs in front of the person's work, so it skips the command-line library and its import time.
    if sys.argv[1:] == ["hook"]:
        from holdover.interfaces.claude_code.command import run_hook

        run_hook()
    else:
        from holdover.interfaces.cli import run

        run()


if __name__ == "__main__":
    main()
