"""Holdover as people get it: installed into a fresh environment, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.machine import git, hook_output
from support.sessions import Session

ROOT = Path(__file__).parents[1]
# pip alone keeps the caller's environment, where its index and cache are set.
PIP_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC_", "CLAUDE"))}

pytestmark = pytest.mark.skipif(not os.environ.get("CI"), reason="slow, and needs the package index: set CI=true")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], env=PIP_ENVIRONMENT, check=True)


def test_a_git_url_and_then_a_wheel_run_the_demo_and_the_hooks(machine):
    checkout, venv = machine.repository("checkout"), machine.root / "a venv"
    shutil.copytree(ROOT / "src", checkout / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    git(checkout, "add", ".")
    git(checkout, "commit", "-m", "Add the package")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip("wheel", "--no-deps", "--wheel-dir", machine.root, checkout)
    in_venv = ("--python", venv / "bin" / "python")
    pip(*in_venv, "install", "--no-compile", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    use_it(machine, venv, "shop")

    pip(*in_venv, "uninstall", "--yes", "holdover")
    pip(*in_venv, "install", "--no-compile", f"{next(machine.root.glob('*.whl'))}[all]")
    use_it(machine, venv, "blog")


def use_it(machine, venv, project):
    command = [venv / "bin" / "holdover"]
    assert "recalled: we've switched from pnpm to bun." in machine.ok("demo", command=command)
    machine.ok("install", command=command)
    hook = json.loads((machine.claude / "settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert str(venv) in hook
    shop = machine.repository(project)
    machine.hook(Session(machine, shop).user("We use pnpm here.").event("Stop"), command=command)
    machine.settle()
    output = machine.ok(command=["sh", "-c", hook], stdin=json.dumps(Session(machine, shop).start()))
    assert "We use pnpm here." in hook_output(output)[0]
