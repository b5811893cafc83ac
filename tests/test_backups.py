import shutil
import stat
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support.safekeeping import changes_a_file, command, damage, killed_at_each_step, opened, pages
from support.sessions import Session, contents, said

from holdover import Holdover, InputError, NotFoundError, Rescue, StoreError
from holdover.store import migrations
from holdover.store.backups import Backups
from holdover.upkeep.backups import daily

pytestmark = pytest.mark.sqlite_only

KEY = "01" * 32
ZEBRA, OFFICE = "The mascot is a zebra.", "The office is on the third floor."


def kinds(memory):
    return [backup.kind for backup in memory.backups()]


@pytest.fixture
def backed_up(machine):
    with opened() as mem:
        mem.remember(ZEBRA)
        backup = mem.back_up()
        mem.remember(OFFICE)
    return backup


@pytest.fixture
def format_3(machine):
    machine.database.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).parent / "stores" / "format-3.db", machine.database)


def test_one_is_made_each_day_and_old_ones_go(machine, clock):
    with opened(clock=clock, backup_days=3, upkeep=False) as mem:
        for day in range(7):
            mem.remember(f"Ticket {day} is about the till.")
            mem.remember(f"Ticket {day} was closed.")
            clock.advance(days=1, seconds=1)
        assert [backup.at.day for backup in mem.backups()] == [14, 13, 12]
    for file in (machine.store / "backups").rglob("*"):
        assert not stat.S_IMODE(file.stat().st_mode) & 0o077
    assert b"SQLite format" not in machine.on_disk()


def test_a_clock_that_leaps_ahead_for_a_day_neither_deletes_backups_nor_makes_its_own_the_newest(clock):
    with opened(clock=clock, upkeep=False) as mem:
        mem.remember(ZEBRA)
        first = mem.back_up()
        clock.advance(days=400)
        daily(mem._space)
        assert first in mem.backups()
        clock.advance(days=-399)
        mem.remember(OFFICE)
        latest = mem.back_up()
        assert mem.restore_backup().backup == latest


def test_no_days_means_none_made_and_none_deleted(clock):
    with opened(clock=clock, backup_days=0) as mem:
        mem.back_up()
        clock.advance(days=400)
        daily(mem._space)
        assert kinds(mem) == ["manual"]


def test_a_damaged_store_pushes_no_backup_out(machine, clock):
    with opened(clock=clock) as mem:
        mem.remember(ZEBRA)
        good = mem.back_up()
    damage(machine.database, 4)
    clock.advance(days=100)
    with opened(clock=clock, project=None) as mem, pytest.raises(StoreError, match="damaged"):
        daily(mem._space)
    assert list((machine.store / "backups" / "default").iterdir()) == [Path(good.file)]


def test_a_backup_needs_neither_the_connection_nor_the_write_lock():
    with opened(lock_seconds=0) as mem:
        mem.remember(ZEBRA)
        with mem._store.writing():
            mem.remember(OFFICE)
            (thread := threading.Thread(target=mem.back_up)).start()
            thread.join(30)
            assert kinds(mem) == ["manual"]
        mem.restore_backup()
        assert contents(mem.memories()) == [ZEBRA]


def test_a_restore_saves_what_it_replaces_and_can_be_undone(backed_up):
    with pytest.raises(InputError, match="--yes"):
        command("backup", "restore")
    done = command("backup", "restore", "--yes", "--json")
    assert done["backup"]["name"] == backed_up.name
    assert command("backup", "restore", "--yes", "--json")["backup"]["name"] == backed_up.name
    with opened() as mem:
        assert contents(mem.memories()) == [ZEBRA]
        assert done["saved"]["name"] in command("backup", "list")
        command("backup", "restore", done["saved"]["file"], "--yes")
        assert contents(mem.memories()) == [OFFICE, ZEBRA]
        assert [entry.interface for entry in mem.audit(action="restore backup")] == ["cli"] * 3
        assert len(mem.audit(action="remember")) == 2


HARMS = {
    "first page": lambda file: damage(file, 0),
    "later page": lambda file: damage(file, 4),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:30_000]),
    "empty": lambda file: file.write_bytes(b""),
    "missing": Path.unlink,
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_store_is_restored_by_following_doctor(machine, backed_up, harm):
    HARMS[harm](machine.database)
    [finding] = command("doctor", "--json", code=1)
    command(*finding["fix"].split("`")[1].split()[1:])
    assert command("doctor", "--json") == []
    with opened() as mem:
        assert contents(mem.memories()) == [ZEBRA]
        assert kinds(mem) == ["damaged"] * (harm != "missing") + ["manual"]
        assert mem.restore_backup().backup == backed_up


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_program_that_has_it_open_follows_a_restore(machine, backed_up, is_damaged):
    with opened() as running:
        assert contents(running.recall("office floor", 1)) == [OFFICE]
        if is_damaged:
            running._store.sqlite.empty_log()
            subprocess.run(
                ["dd", "if=/dev/zero", f"of={machine.database}", "count=1", "conv=notrunc"],
                capture_output=True,
                check=True,
            )
        Rescue().restore_backup()
        with opened() as other:
            other.remember("Receipts are printed twice.")  # under a number that the index has passed
            assert contents(running.recall("receipts office", 1)) == ["Receipts are printed twice."]
            running.remember("Refunds need a PIN.")
            assert len(other.memories()) == 3
    assert Rescue(embedding=False).doctor() == []


def test_a_damaged_backup_is_passed_over_and_a_bad_request_changes_nothing(machine, backed_up):
    with opened() as mem:
        damage((newer := mem.back_up()).file, 4)
    before = machine.database.read_bytes()
    assert newer.name in command("doctor", code=1)
    with pytest.raises(StoreError, match="is damaged"):
        Rescue().restore_backup(newer.name)
    with pytest.raises(StoreError, match="not its key"):
        Rescue(key="ab" * 32).restore_backup()
    for name in ("", "nonsense", "../../users/default.db"):
        with pytest.raises(NotFoundError):
            Rescue().restore_backup(name)
    assert machine.database.read_bytes() == before
    assert Rescue().restore_backup()[::2] == (backed_up, [newer.name])


def test_a_pause_outlasts_a_restore(machine, tmp_path):
    session = Session(machine, tmp_path).user("Remember: We use pnpm.")
    with opened() as mem:
        mem.sessions.follow(session.id, str(session.path), True)
        mem.back_up()
        mem.sessions.set_paused(session.id, True)
        session.user(f"Remember: {ZEBRA}")
        mem.sessions.set_paused(session.id, False)
        mem.restore_backup()
        mem.sessions.catch_up(session.id)
        assert contents(mem.recall("pnpm zebra")) == ["We use pnpm."]


@pytest.mark.parametrize("harm", [None, "first page"])
def test_a_restore_killed_at_any_step_can_be_run_again(machine, backed_up, harm):
    def start_over():
        shutil.rmtree(machine.store)
        shutil.copytree(machine.root / "before", machine.store)

    if harm:
        HARMS[harm](machine.database)
    shutil.copytree(machine.store, machine.root / "before")
    for _ in killed_at_each_step(Rescue().restore_backup, changes_a_file):
        Rescue().restore_backup()
        with opened() as mem:
            assert contents(mem.memories()) == [ZEBRA]
            if not harm:
                mem.restore_backup(mem.backups()[-2].name)
                assert contents(mem.memories()) == [OFFICE, ZEBRA]
        start_over()


def test_processes_that_meet_an_old_store_together_back_it_up_once(format_3):
    code = f"from holdover import Holdover; Holdover(key={KEY!r}).close()"
    assert [each.wait() for each in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(4)]] == [0] * 4
    with opened(key=KEY) as mem:
        [backup], before = mem.backups(), mem.memories()
        assert (backup.kind, b"CREATE TABLE erased" in pages(backup.file, KEY)) == ("migration", False)
        mem.remember(ZEBRA)
        mem.restore_backup()
        assert mem.memories() == before != []


def test_a_migration_killed_at_any_step_loses_nothing(machine, format_3):
    def is_step(name, values):
        return (
            changes_a_file(name, values)
            or (name == "_run" and "migrations (version" in values["sql"])
            or name == "migrate"
        )

    original = machine.database.read_bytes()
    for _ in killed_at_each_step(lambda: opened(key=KEY), is_step):
        with opened(key=KEY) as mem:
            assert contents(mem.memories()) == ["Receipts are printed on 80 mm paper.", "We use pnpm, never npm."]
            assert Backups(mem._place()).is_sound(mem.backups()[0])
        shutil.rmtree(machine.store / "backups")
        machine.database.write_bytes(original)


DIES_WHILE_EMBEDDING = """
import itertools, os, sys
from holdover import Holdover
rows = itertools.count()
def watch(frame, event, _):
    if (frame.f_code.co_name, event) == ("set_vectors", "return") and next(rows) == 4:
        os._exit(9)
sys.setprofile(watch)
Holdover().work()
"""


def test_embedding_killed_midway_loses_nothing(clock):
    with opened() as mem:
        mem.observe(said(*(f"Remember: ticket {number} is about the till." for number in range(3))))
        before = mem.memories(None)
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_EMBEDDING]).returncode == 9
    clock.now = datetime.now(UTC) + timedelta(minutes=2)  # the job's lease has run out
    with Holdover(project="shop", clock=clock) as mem:
        assert (mem.memories(None), mem.status().without_vectors) == (before, 3)
        mem.work()
        assert (mem.memories(None), mem.status().without_vectors) == (before, 0)


def test_a_newer_store_is_left_untouched_until_a_restore_saves_it(machine, backed_up, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, "ALTER TABLE memories ADD COLUMN extra TEXT"])
        opened().close()
    newer = machine.database.read_bytes()
    assert "Upgrade Holdover" in command("doctor", code=1)
    for arguments in (
        ["backup"],
        ["tidy"],
        ["erase", "--project", "shop", "--yes"],
        ["erase", "--user", "default", "--yes"],
    ):
        with pytest.raises(StoreError, match="newer Holdover"):
            command(*arguments)
    assert machine.database.read_bytes() == newer
    assert Rescue().restore_backup().saved.kind == "replaced"
    with opened() as mem:
        assert contents(mem.memories()) == [OFFICE, ZEBRA]
