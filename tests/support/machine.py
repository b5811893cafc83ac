"""A person's computer in a scratch folder: their repositories, the `holdover` command, and what it leaves behind."""

import json
import os
import pty
import select
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import apsw
import psutil

HOLDOVER = [sys.executable, "-P", "-m", "holdover"]


class Machine:
    def __init__(self, root):
        self.root, self.home = root, root / "home"
        self.store = self.home / ".holdover"
        self.database = self.store / "users" / "default.db"
        self.config = self.home / ".config" / "holdover"
        self.claude = self.home / ".claude"

    def run(self, *arguments, cwd=None, stdin=b"", env=None, prefix=(), command=HOLDOVER, **options):
        done = subprocess.run(
            [*prefix, *command, *map(str, arguments)],
            cwd=cwd,
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            env=os.environ | (env or {}),
            capture_output=True,
            timeout=120,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def ok(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def error(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def json(self, *arguments, **options):
        return json.loads(self.ok(*arguments, "--json", **options))

    def in_terminal(self, *arguments, answers=(), env=None, code=0):
        """Each answer is the text to wait for, and what to type then. Returns all that was shown."""
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command, shown, answers = [*HOLDOVER, *arguments], b"", list(answers)
        with subprocess.Popen(command, env=os.environ | (env or {}), start_new_session=True, **streams) as process:
            read_to, deadline = 0, time.monotonic() + 60
            while (is_ready := select.select([ours], [], [], 0.5)[0]) or process.poll() is None:
                if time.monotonic() > deadline:
                    process.kill()
                if is_ready:
                    shown += os.read(ours, 4096)
                elif answers and answers[0][0].encode() in shown[read_to:]:  # once it is quiet, and so reading
                    read_to = len(shown)
                    os.write(ours, answers.pop(0)[1].encode())
        os.close(ours)
        os.close(theirs)
        assert (process.returncode, answers) == (code, []), shown
        return shown.decode()

    def contents(self, *arguments, **options):
        return [memory["content"] for memory in self.json("list", *arguments, **options)]

    def hook(self, payload, **options):
        """What the model is given, and what the person is told."""
        stdin = payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False)
        return hook_output(self.ok("hook", stdin=stdin, **options))

    def configure(self, text):
        self.config.mkdir(parents=True, exist_ok=True)
        (self.config / "config.toml").write_text(text, encoding="utf-8")

    def repository(self, name, remote=None):
        folder = self.home / name
        folder.mkdir(parents=True)
        git(folder, "init")
        git(folder, "commit", "--allow-empty", "-m", "Start")
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    def processes(self):
        """Those started with this home, which can only be this test's."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("HOME") == str(self.home):
                    found.append(process)
        return found

    def settle(self, seconds=60):
        """Waits for them to end. Any that do not are killed, and returned."""
        deadline = time.monotonic() + seconds
        while (left := self.processes()) and time.monotonic() < deadline:
            time.sleep(0.05)
        commands = [process.cmdline() for process in left]
        for process in left:
            process.kill()
        return commands

    def decrypted(self):
        """Every page of the store, in use or free, followed by its folder's files as they are."""
        copy = self._copy()
        with closing(apsw.Connection(str(copy / "users" / "default.db"))) as connection:
            connection.pragma("key", "raw:" + (self.config / "key").read_text().strip())
            connection.execute("SELECT count(*) FROM memories").fetchall()
            connection.pragma("journal_mode", "DELETE")  # folds the write-ahead log in
            connection.pragma("rekey", "")
        pages = (copy / "users" / "default.db").read_bytes()
        assert b"CREATE TABLE memories" in pages
        return pages + self.on_disk()

    def on_disk(self):
        return b"".join(path.read_bytes() for path in self._copy().rglob("*") if path.is_file())

    def _copy(self):
        """By another process: if this one opened the files, closing them would drop SQLite's locks."""
        copy = Path(tempfile.mkdtemp(dir=self.root)) / "store"
        subprocess.run(["cp", "-R", self.store, copy], check=True)
        return copy


def hook_output(text):
    if not text:
        return "", ""
    output = json.loads(text)
    assert output.keys() <= {"hookSpecificOutput", "systemMessage"}
    return output.get("hookSpecificOutput", {}).get("additionalContext", ""), output.get("systemMessage", "")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True).stdout
