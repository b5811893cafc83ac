"""The suite must never reach the developer's own settings or credentials."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from holdover.interfaces.install.clients import entries
from holdover.settings import config_folder, store_folder


def test_every_place_is_inside_the_scratch_folder(machine):
    files = [entry.file for client in ("claude-code", "claude-desktop", "cursor", "codex") for entry in entries(client)]
    for place in [*files, store_folder(), config_folder(), Path.home(), Path(os.environ["TMPDIR"])]:
        assert place.is_relative_to(machine.root)
    assert [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE"))] == ["CLAUDE_CONFIG_DIR"]
    assert Path(shutil.which("claude")).is_relative_to(machine.root)


def test_inherited_variables_are_dropped(machine):
    inherited = {"ANTHROPIC_API_KEY": "x", "CLAUDECODE": "1", "HOLDOVER_HOME": str(machine.home / "real")}
    test = f"{__file__}::test_every_place_is_inside_the_scratch_folder"
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=os.environ | inherited, capture_output=True)
    assert done.returncode == 0, done.stdout
