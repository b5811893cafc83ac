"""Holdover edits Claude Code's settings, so every test runs in a scratch home with none of the caller's variables."""

import os
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.machine import Machine
from support.mock_api import MockApi
from support.scripted_llm import finds_nothing

from holdover import Holdover

pytest_plugins = ["support.stores"]

INHERITED = (
    "ANTHROPIC_",
    "CLAUDE",
    "HOLDOVER_",
    "XDG_",
    "CODEX_",
    "OPENAI_",
    "PG",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
)

# Only the model's cache is shared with the real home, so that it is downloaded once.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "huggingface").expanduser()))

os.environ["TZ"] = "UTC"
getattr(time, "tzset", lambda: None)()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart():
    """Once the workers are counted, and before they start. They fill the cores, so threads in each would only wait."""
    os.environ.update(PYTHON_CPU_COUNT="1", OPENBLAS_NUM_THREADS="1")


def isolate(patch, root):
    for name in [name for name in os.environ if name.startswith(INHERITED)]:
        patch.delenv(name)
    home, temp = root / "home", root / "tmp"
    (home / ".claude").mkdir(parents=True)
    temp.mkdir(mode=0o700)
    places = dict.fromkeys(("HOME", "USERPROFILE", "APPDATA"), home) | {"CLAUDE_CONFIG_DIR": home / ".claude"}
    for name, place in (places | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temp)).items():
        patch.setenv(name, str(place))

    # No test may reach the developer's own client.
    (root / "bin").mkdir()
    (root / "bin" / "claude").write_text("#!/bin/sh\necho 'A test ran the claude on the PATH.' >&2\nexit 1\n")
    (root / "bin" / "claude").chmod(0o700)
    patch.setenv("PATH", str(root / "bin"), prepend=os.pathsep)
    patch.setattr(tempfile, "tempdir", str(temp))
    patch.chdir(home)
    return Machine(root)


@pytest.fixture(scope="session", autouse=True)
def model(tmp_path_factory):
    """Also isolates the fixtures that outlive one test."""
    from holdover.models import loader

    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("session"))
        embedder = loader.load(download=True)
        assert embedder, loader.last_failure()
        yield embedder


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    machine = isolate(monkeypatch, tmp_path)
    yield machine
    assert machine.settle() == [], "a process outlived its test"


class Clock:
    def __init__(self):
        self.now = datetime(2026, 5, 8, 12, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def mem(clock):
    with Holdover(project="shop", clock=clock) as memory:
        yield memory


@pytest.fixture
def api():
    with MockApi() as server:
        server.default = finds_nothing
        yield server
        server.shutdown()


@pytest.fixture
def with_llm(api, clock):
    """Opens the store with a language model on, which is the scripted one."""
    settings = {"llm": "openai", "llm_model": "small", "llm_url": f"{api.url}/v1"}
    with ExitStack() as opened:
        yield lambda **more: opened.enter_context(Holdover(clock=clock, **{"project": "shop"} | settings | more))
