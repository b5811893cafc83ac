import shutil
import threading

import apsw
import pytest
from support.safekeeping import (
    changes_a_file,
    command,
    damage,
    databases,
    killed_at_each_step,
    opened,
    pages,
    secret_of,
)
from support.sessions import contents

from holdover import InputError, Rescue, StoreKeyError
from holdover.settings import Reserved

OLD, NEW = "01" * 32, "02" * 32
ZEBRA = "The mascot is a zebra."


def fill(*users, **options):
    for user in users:
        with opened(user=user, **options) as mem:
            mem.remember(ZEBRA)
            mem.back_up()


def opens(file, secret):
    try:
        return bool(pages(file, secret))
    except apsw.NotADBError:
        return False


@pytest.mark.sqlite_only
class TestOnSqlite:
    @pytest.mark.parametrize("spelling", ["--rotate", "rotate"])
    def test_every_store_and_backup_gets_the_new_key(self, machine, spelling):
        fill("default", "Ana María", Reserved("tokens"))
        old = secret_of(machine)
        assert "6 files" in command("key", spelling)
        assert [(opens(file, old), opens(file, secret_of(machine))) for file in databases(machine)] == [
            (False, True)
        ] * 6
        with pytest.raises(StoreKeyError):
            opened(key=old)
        assert not any(old.encode() in file.read_bytes() for file in machine.config.rglob("*") if file.is_file())
        with opened(user="Ana María") as mem:
            mem.restore_backup()
            assert contents(mem.memories()) == [ZEBRA]

    def test_another_folder_that_shares_the_key_opens_and_catches_up(self, machine):
        fill("default")
        fill("default", store=machine.root / "other")
        command("key", "--rotate")
        command("key", "--rotate")
        with opened(store=machine.root / "other") as mem:
            assert contents(mem.memories()) == [ZEBRA]
            assert "earlier key still opens 2 files" in mem.doctor()[0].problem
            mem.back_up()
            shutil.rmtree(machine.config / "earlier-keys")
            assert (mem.doctor(), contents(mem.memories())) == ([], [ZEBRA])
            mem.restore_backup(mem.backups()[-1].name)

    @pytest.mark.parametrize("source", ["HOLDOVER_KEY", "HOLDOVER_KEY_COMMAND"])
    def test_a_key_that_holdover_cannot_save_must_be_given(self, machine, monkeypatch, source):
        def use(secret):
            monkeypatch.setenv(source, secret if source == "HOLDOVER_KEY" else f"echo {secret}")

        use(OLD)
        fill("default")
        for given, message in (("", "HOLDOVER_NEW_KEY"), ("short", "12 characters")):
            monkeypatch.setenv("HOLDOVER_NEW_KEY", given)
            with pytest.raises(InputError, match=message):
                command("key", "--rotate")
        with opened() as running:
            monkeypatch.setenv("HOLDOVER_NEW_KEY", new := "it's a passphrase" if source == "HOLDOVER_KEY" else NEW)
            assert "Put the new key in" in command("key", "--rotate")
            with pytest.raises(StoreKeyError):
                running.remember("This is refused, not lost.")
        use(new)
        with opened() as mem:
            assert (contents(mem.memories()), mem.doctor()) == ([ZEBRA], [])
        assert not (machine.config / "key").exists()

    def test_a_key_given_as_an_argument(self):
        with opened(key=OLD) as mem:
            mem.rotate_key(NEW)
            mem.remember(ZEBRA)
            mem.back_up()
        with opened(key=NEW) as mem:
            assert contents(mem.memories()) == [ZEBRA]

    def test_a_wrong_key_changes_nothing_and_a_damaged_backup_is_named(self, machine):
        fill("default")
        with pytest.raises(StoreKeyError, match="opens no store"):
            Rescue(key=OLD).rotate_key(NEW)
        assert not (machine.config / "earlier-keys").exists()
        damage(file := Rescue().backups()[0].file, 4)
        assert Rescue().rotate_key()[2:] == (1, [file])

    @pytest.mark.parametrize("keys", [(None, None), (OLD, NEW)], ids=["file", "given"])
    def test_a_kill_at_any_step_loses_nothing(self, machine, keys):
        old, new = keys
        fill("default", "ana", key=old)
        shutil.copytree(machine.home, machine.root / "before")
        for _ in killed_at_each_step(lambda: Rescue(key=old).rotate_key(new), changes_a_file):
            for user in ("default", "ana"):
                with opened(user=user, key=new) as mem:
                    assert contents(mem.memories()) == [ZEBRA]
            assert Rescue(key=old).rotate_key(new)[2:] == (4, [])
            assert all(opens(file, new or secret_of(machine)) for file in databases(machine))
            for folder in (machine.store, machine.config):
                shutil.rmtree(folder)
            shutil.copytree(machine.root / "before", machine.home, dirs_exist_ok=True)

    def test_a_running_writer_loses_nothing(self, machine):
        saved, done = [], threading.Event()

        def write():
            while not done.wait(0.005):
                saved.append(running.remember(f"Ticket {len(saved)} is about the till.").id)

        with opened() as running:
            (writer := threading.Thread(target=write)).start()
            try:
                for _ in range(2):
                    machine.ok("key", "--rotate")
                assert writer.is_alive()
            finally:
                done.set()
                writer.join()
        with opened() as mem:
            assert {memory.id for memory in mem.memories(None)} == set(saved) != set()
            assert not any(finding.is_fault for finding in mem.doctor())


@pytest.mark.postgres
def test_on_postgresql_the_operator_gives_the_key(machine):
    with opened() as mem:
        mem.remember(ZEBRA)
        old = secret_of(machine)
        with pytest.raises(InputError, match="HOLDOVER_NEW_KEY"):
            mem.rotate_key()
    Rescue().rotate_key(NEW)
    with opened() as mem:
        assert (secret_of(machine), contents(mem.memories())) == (NEW, [ZEBRA])
    with pytest.raises(StoreKeyError):
        opened(key=old)
