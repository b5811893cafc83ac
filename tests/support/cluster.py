"""A PostgreSQL server in a scratch folder. It listens only on a socket there, and has no port."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import psycopg

_OWNER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def find_programs():
    """The folder of a PostgreSQL that has pgvector: TEST_POSTGRES_BIN, or else the first on the PATH."""
    given = os.environ.get("TEST_POSTGRES_BIN")
    for folder in [given] if given else os.get_exec_path():
        if config := shutil.which("pg_config", path=folder):
            told = subprocess.run([config, "--bindir", "--sharedir"], capture_output=True, text=True).stdout
            programs, _, shared = told.strip().partition("\n")
            if Path(programs, "initdb").exists() and Path(shared, "extension", "vector.control").exists():
                return Path(programs)
    return None


class Cluster:
    def __init__(self, programs, *settings):
        self.programs, self._settings = programs, settings
        # Not under TMPDIR, which may be closed to `nobody`, or too long for a socket's name.
        self.folder = Path(tempfile.mkdtemp(prefix="holdover-pg-", dir="/tmp"))
        self.data, self._process = self.folder / "data", None
        try:
            if _OWNER:
                shutil.chown(self.folder, _OWNER)
            options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale", "C", "--no-sync"]
            assert self._run("initdb", *options).wait() == 0, self.log()
            self.start()
        except BaseException:
            self.remove()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.remove()

    def url(self, database="postgres"):
        return url_of(self.folder, database)

    def start(self):
        settings = [f"--{setting}" for setting in ("listen_addresses=", *self._settings)]
        self._process = self._run("postgres", "-k", self.folder, *settings)
        deadline = time.monotonic() + 120
        while True:
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                assert self._process.poll() is None and time.monotonic() < deadline, self.log()
                time.sleep(0.02)

    def crash(self):
        """With no checkpoint, so that it has to recover from its log."""
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def log(self):
        return (self.folder / "log").read_text()

    def cpu_seconds(self):
        server = psutil.Process(self._process.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children()))

    def _run(self, program, *arguments):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [self.programs / program, "-D", self.data, *arguments],
                cwd=self.folder,
                env={"LC_ALL": "C"},
                user=_OWNER,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )


def url_of(folder, database, role="postgres"):
    """The server asks for no password. This one is there to show if it leaks."""
    return f"postgresql://{role}:hunter2@/{database}?host={folder}"
