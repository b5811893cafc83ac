"""Sets up .venv if it needs it, then runs the demo, the tests or the linters there.

python scripts/dev.py demo | test [PYTEST ARGUMENTS] | lint
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
# ONNX Runtime has no build for a newer one.
VERSION = (ROOT / ".python-version").read_text(encoding="ascii").strip()
# Each task's extra, and its commands.
TASKS = {
    "demo": ("all", [["holdover", "demo"]]),
    "test": ("all,test,lint", [["pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]]),
    "lint": (
        "all,test,lint",
        [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports", "--no-logo"]],
    ),
}


def run(program: str, *arguments: str) -> None:
    # The tests start the command hundreds of times, and each would compile the whole package again.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if code := subprocess.run([PROGRAMS / program, *arguments], cwd=ROOT, env=environment).returncode:
        sys.exit(code)


def base_python() -> str:
    """This script may be started by any Python."""
    python = sys.executable if sys.version.startswith(f"{VERSION}.") else shutil.which(f"python{VERSION}")
    return python or sys.exit(f"Holdover needs Python {VERSION}. Put python{VERSION} on the PATH, or run this with it.")


def set_up(extras: str) -> None:
    project, done = (ROOT / "pyproject.toml").read_bytes(), VENV / f"installed-{VERSION}-{extras}"
    if done.exists() and done.read_bytes() == project:
        return
    print(f"Installing into {VENV} ...", flush=True)
    if not any(VENV.glob(f"installed-{VERSION}-*")):
        subprocess.run([base_python(), "-m", "venv", "--clear", VENV], cwd=ROOT, check=True)
    run("python", "-m", "pip", "install", "--quiet", "--no-compile", "--editable", f".[{extras}]")
    done.write_bytes(project)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extras, commands = TASKS[sys.argv[1]]
    set_up(extras)
    for command in commands:
        run(*command, *sys.argv[2:])
