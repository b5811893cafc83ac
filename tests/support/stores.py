"""Runs tests on PostgreSQL: those marked `both_stores` or `postgres`, and with `--postgres` all that apply there.

A run has one server. Each of its processes has one database, which is emptied after each test.
"""

import os
import subprocess
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import psycopg
import pytest

from holdover.settings import load_settings
from holdover.store.keys import Key, find_key
from holdover.store.postgres import schema, server
from holdover.store.postgres.sealing import MasterKey, Seal
from support.cluster import Cluster, find_programs, url_of
from support.machine import Machine

_ABSENT = "PostgreSQL with pgvector was not found on the PATH or in TEST_POSTGRES_BIN, so its tests did not run."
_PROGRAMS = find_programs()  # now, before any test changes the PATH
_MARKERS = {
    "both_stores": "runs on SQLite and again on PostgreSQL",
    "postgres": "runs on PostgreSQL only",
    "sqlite_only": "is about SQLite's files, so --postgres leaves it out",
}
_started = ExitStack()


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run the tests on PostgreSQL in place of SQLite")


def pytest_configure(config):
    for name, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    config.add_cleanup(_started.close)
    if not _PROGRAMS and (os.environ.get("CI") or config.getoption("postgres")):
        raise pytest.UsageError(_ABSENT)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["cluster"] = _PROGRAMS and str(_cluster_folder())


def pytest_terminal_summary(terminalreporter):
    if not _PROGRAMS:
        terminalreporter.write_line(_ABSENT, yellow=True)


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores") and not metafunc.config.getoption("postgres"):
        metafunc.parametrize("store_kind", ["sqlite", "postgres"], indirect=True)


@cache
def _cluster_folder():
    return _started.enter_context(Cluster(_PROGRAMS, "fsync=off", "shared_buffers=32MB", "autovacuum=off")).folder


class Database:
    """As its administrator sees it."""

    def __init__(self, folder, name):
        self.folder, self.name, self.url = Path(folder), name, url_of(folder, name)
        with psycopg.connect(url_of(folder, "postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")

    def sql(self, text, role="postgres"):
        options = {"autocommit": True, "options": f"-c search_path={schema.SCHEMA}"}
        with psycopg.connect(url_of(self.folder, self.name, role), **options) as connection:
            cursor = connection.execute(text)
            return cursor.set_result(-1).fetchall() if cursor.set_result(-1).description else []

    def run(self, program, *arguments, **options):
        command = [_PROGRAMS / program, "--dbname", self.url, *arguments]
        return subprocess.run(command, capture_output=True, check=True, **options).stdout

    def values(self, secret=None):
        """All that its tables hold, run together: as it is stored, or opened with the key."""
        held, keyring = [], self.sql("SELECT salt FROM keyring")
        master = secret and keyring and MasterKey(Key(secret, "a test"), keyring[0][0])
        for (table,) in self.sql("SELECT table_name FROM information_schema.columns WHERE column_name = 'user_id'"):
            for user, *row in self.sql(f"SELECT user_id, * FROM {table}"):
                held += [Seal(master, user).open(each) if master and isinstance(each, bytes) else each for each in row]
        return b"\n".join(each if isinstance(each, bytes) else str(each).encode() for each in held)

    def empty(self):
        tables = f"SELECT tablename FROM pg_tables WHERE schemaname = '{schema.SCHEMA}' AND tablename <> 'migrations'"
        delete = f"EXECUTE 'DELETE FROM {schema.SCHEMA}.' || name"
        self.sql(f"DO $$ DECLARE name text; BEGIN FOR name IN {tables} LOOP {delete}; END LOOP; END $$")


class _MachineWithPostgres(Machine):
    @property
    def database(self):
        pytest.skip("It is about SQLite's files.")

    def run(self, *arguments, env=None, **options):
        """`install` refuses a URL that is only in a variable. Here the hooks do inherit it."""
        unset = {"HOLDOVER_DATABASE": ""} if arguments[:1] == ("install",) else {}
        return super().run(*arguments, env=unset | (env or {}), **options)

    def decrypted(self):
        return self.postgres.values(find_key(load_settings()).secret) + self.on_disk()

    def on_disk(self):
        return self.postgres.values() + (super().on_disk() if self.store.exists() else b"")


@pytest.fixture(scope="session")
def postgres_programs():
    return _PROGRAMS or pytest.skip(_ABSENT)


@pytest.fixture(scope="session")
def _cluster(request, postgres_programs):
    return getattr(request.config, "workerinput", {}).get("cluster") or _cluster_folder()


@pytest.fixture(scope="session")
def _reused_database(_cluster):
    return Database(_cluster, f"tests_{os.getpid()}")


@pytest.fixture
def postgres(_reused_database, machine):
    """A database with no rows and no key. Its `url` opens it."""
    yield _reused_database
    server.close_all()
    machine.settle()
    _reused_database.empty()


@pytest.fixture
def new_database(_cluster):
    """Makes one with no tables, for a test that changes them. It costs more than `postgres`."""
    yield lambda: Database(_cluster, f"new_{os.urandom(6).hex()}")
    server.close_all()


@pytest.fixture(autouse=True)
def store_kind(request, machine, monkeypatch):
    """Where `Holdover()` and the command keep this test's memory: "sqlite" or "postgres"."""
    wants_postgres = request.config.getoption("postgres") or request.node.get_closest_marker("postgres")
    if getattr(request, "param", "postgres" if wants_postgres else "sqlite") == "sqlite":
        return "sqlite"
    if request.node.get_closest_marker("sqlite_only"):
        pytest.skip("It is about SQLite's files.")
    machine.__class__, machine.postgres = _MachineWithPostgres, request.getfixturevalue("postgres")
    monkeypatch.setenv("HOLDOVER_DATABASE", machine.postgres.url)
    return "postgres"
