import random
import stat
import subprocess
import sys
import time

import apsw
import pytest
from support.sessions import contents, said

from holdover import Holdover, StoreError, StoreKeyError
from holdover.store import migrations


@pytest.fixture
def stored(machine):
    with Holdover(project="shop") as mem:
        mem.remember("The mascot is a zebra.")
    return machine.database.read_bytes()


@pytest.mark.sqlite_only
def test_files_are_encrypted_and_only_their_owner_can_read_them(mem, machine):
    mem.observe(said("Remember: the mascot is a zebra."))
    machine.hook(b"not json")
    assert b"zebra" not in machine.on_disk()
    assert b"SQLite format" not in machine.on_disk()
    places = [machine.store, machine.config, *machine.store.rglob("*"), *machine.config.rglob("*")]
    assert {"default.db-wal", "holdover.log", "key"} <= {place.name for place in places}
    assert [place for place in places if stat.S_IMODE(place.stat().st_mode) & 0o077] == []


def test_a_missing_key_is_an_error_for_every_user_and_no_new_one_is_made(machine, stored):
    backup = machine.ok("key", "--show")
    (machine.config / "key").unlink()
    for user in ("default", "newcomer"):
        with pytest.raises(StoreKeyError, match="is missing"):
            Holdover(user=user)
    assert "is missing" in machine.error("key")
    assert not (machine.config / "key").exists()
    assert machine.database.read_bytes() == stored

    (machine.config / "key").write_bytes(b"\xef\xbb\xbf" + backup.strip().upper().encode() + b"\r\n")
    assert machine.contents("--all") == ["The mascot is a zebra."]


@pytest.mark.parametrize("wrong", ["ab" * 32, "a passphrase'; --"])
def test_a_wrong_key_is_an_error_and_changes_nothing(machine, stored, wrong):
    assert "key from HOLDOVER_KEY does not open" in machine.error("list", env={"HOLDOVER_KEY": wrong})
    assert machine.database.read_bytes() == stored


def test_a_key_from_a_command(machine, stored):
    (machine.config / "key").rename(machine.home / "keychain")
    with Holdover(project="shop", key_command="cat ~/keychain") as mem:
        assert len(mem.memories()) == 1
    with pytest.raises(StoreKeyError, match="exit code 3"):
        Holdover(key_command="exit 3")


def test_a_passphrase_is_a_key_too(machine):
    with Holdover(key="correct horse 马") as mem:
        mem.remember("The mascot is a zebra.")
    assert machine.contents(env={"HOLDOVER_KEY": "correct horse 马"}) == ["The mascot is a zebra."]
    assert not machine.config.exists()


@pytest.mark.sqlite_only
def test_plain_apsw_is_refused(monkeypatch, machine):
    monkeypatch.delattr(apsw, "mc_version")
    with pytest.raises(StoreError, match="unencrypted"):
        Holdover()
    assert not machine.store.exists()


def test_an_emptied_file_is_not_taken_for_a_new_store(machine, stored):
    machine.database.write_bytes(b"")
    with pytest.raises(StoreError, match="damaged"):
        Holdover()


def test_a_migration_is_all_or_nothing_and_a_newer_store_is_refused_untouched(machine, stored, monkeypatch):
    released, change = migrations.MIGRATIONS, "ALTER TABLE memories ADD COLUMN extra TEXT"
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, f"{change}; DELETE FROM memories; FAIL HERE"])
    with pytest.raises(StoreError):
        Holdover()
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, change])
    with Holdover(project="shop") as mem:
        assert contents(mem.memories()) == ["The mascot is a zebra."]

    newer = machine.database.read_bytes()
    assert "from a newer Holdover" in machine.error("remember", "Anything at all")
    assert machine.database.read_bytes() == newer


@pytest.mark.both_stores
def test_a_rolled_back_write_leaves_nothing_in_the_index(mem):
    with pytest.raises(KeyboardInterrupt), mem._store.writing():
        mem.remember("The mascot is a zebra.")
        mem.recall("zebra")
        raise KeyboardInterrupt
    saved = mem.remember("The office is on the third floor.")
    assert [hit.memory for hit in mem.recall("office zebra")] == [saved]


@pytest.mark.both_stores
def test_a_job_is_leased_returns_after_a_crash_and_backs_off(mem, clock):
    jobs = mem._store.jobs
    jobs.add("read", "s1")
    jobs.add("read", "s1")
    crashed = jobs.claim(["read"], 0)
    assert jobs.claim(["read"], 0) is None
    clock.advance(seconds=61)
    retried = jobs.claim(["read"], 0)
    jobs.finish(crashed)
    assert jobs.waiting(["read"]) == 1

    jobs.fail(retried, "disk full")
    assert (jobs.claim(["read"], 0), jobs.errors(["read"])) == (None, ["disk full"])
    clock.advance(seconds=11)
    running = jobs.claim(["read"], 0)
    jobs.add("read", "s1")
    jobs.finish(running)
    jobs.finish(jobs.claim(["read"], 0))
    assert (jobs.waiting(["read"]), jobs.errors(["read"])) == (0, [])


WRITER = """
import itertools, os, sys
from holdover import Holdover
with Holdover(project="shop", embedding=False) as mem:
    for number in itertools.count():
        text = f"Writer {sys.argv[1]} saved note {number}."
        if number % 2:
            mem.remember(text)
        else:
            mem.observe([{"role": "user", "content": f"Remember: {text}"}], session=sys.argv[1])
        os.write(1, f"{text}\\n".encode())
"""


def test_eight_writers_killed_at_random_lose_no_acknowledged_write(machine):
    rng, log = random.Random(8), machine.root / "acknowledged"
    with log.open("ab") as output:

        def start(name):
            return subprocess.Popen([sys.executable, "-c", WRITER, str(name)], stdout=output, stderr=output)

        writers = [start(name) for name in range(8)]  # they also race to create the key and the store
        try:
            for name in range(8, 32):
                size, deadline = log.stat().st_size, time.monotonic() + 60
                while log.stat().st_size < size + 500 and time.monotonic() < deadline:
                    time.sleep(rng.uniform(0.001, 0.1))
                victim = writers.pop(rng.randrange(8))
                assert victim.poll() is None
                victim.kill()
                victim.wait()
                writers.append(start(name))
        finally:
            for writer in writers:
                writer.kill()
                writer.wait()
    acknowledged = log.read_text().splitlines()
    with Holdover(project="shop") as mem:
        kept = contents(mem.memories())
        assert mem._store.postgres or mem._store.sqlite.rows("PRAGMA integrity_check") == [("ok",)]
    assert len(acknowledged) > 400
    assert set(acknowledged) <= set(kept)
    assert len(kept) == len(set(kept))
