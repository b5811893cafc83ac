import json
import os
import sys
from datetime import UTC, datetime, timedelta

import pytest
from support.safekeeping import command, damage, opened
from support.sessions import Session

from holdover import InputError, StoreError
from holdover.capture.drafts import draft
from holdover.interfaces import checkup
from holdover.interfaces.claude_code.hooks import Event, answer, failure
from holdover.interfaces.install.plan import install
from holdover.upkeep.backups import daily


def doctor(code=0):
    return " ".join(f"{each['problem']} {each['fix']}" for each in command("doctor", "--json", code=code))


def problems(memory):
    findings = memory.doctor()
    assert all(each.fix and not each.is_fault for each in findings)
    return " ".join(each.problem for each in findings)


def fill(memory, count, text="Shelf {} holds the spare cables.", **fields):
    """Past reconciling, as an import may leave them."""
    space = memory._space
    with space.store.writing():
        for number in range(count):
            new = draft(space, text.format(number), "person", space.store.now(), type="decision")
            given = {name: value(number) if callable(value) else value for name, value in fields.items()}
            space.store.memories.add(new.memory._replace(**given), new.encoded)
        space.store.audit.record("remember")


@pytest.fixture
def installed(machine, monkeypatch):
    monkeypatch.setattr(checkup, "_run", lambda python: ())  # which has a test of its own
    install(["claude-code"])
    return machine.claude / "settings.json"


@pytest.mark.both_stores
def test_a_new_store_is_well_and_each_part_is_shown():
    shown = command("doctor")
    topics = "Installed Hooks Store Key Backups Model Queue Capture Tidy Spend Memories All".split()  # noqa: SIM905
    assert [line.split()[0] for line in shown.splitlines() if line] == topics


@pytest.mark.sqlite_only
def test_a_store_that_will_not_open_gives_a_finding(machine, monkeypatch):
    with opened() as mem:
        mem.remember("The mascot is a zebra.")
    key, stored = (machine.config / "key").read_text(), machine.database.read_bytes()
    (machine.config / "key").unlink()
    assert "is missing" in doctor(1)
    (machine.config / "key").write_text("ab" * 32)
    assert "Put the right key" in doctor(1)
    with monkeypatch.context() as patch:
        patch.setenv("HOLDOVER_KEY_COMMAND", "exit 3")
        assert "exit code 3" in doctor(1)
        patch.setenv("HOLDOVER_CAPACITY", "lots")
        assert "capacity must be" in doctor(1)
    assert machine.database.read_bytes() == stored
    (machine.config / "key").write_text(key)
    (machine.config / "key").chmod(0o644)
    assert "chmod 600" in doctor()
    damage(machine.database, 4)
    assert "no sound backup" in doctor(1)
    (machine.config / "key").unlink()
    command("erase", "--user", "default", "--yes")
    assert doctor() == ""


@pytest.mark.sqlite_only
def test_a_read_only_store_is_a_fault(machine):
    opened().close()
    machine.database.chmod(0o400)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    done = machine.run("doctor", prefix=unprivileged)
    assert (done.returncode, "chmod -R" in done.stdout) == (1, True)


def test_the_installed_command_must_exist_and_run(machine):
    install(["claude-code"])
    assert doctor() == ""
    settings, broken = machine.claude / "settings.json", machine.root / "moved away" / "python"
    settings.write_text(settings.read_text().replace(sys.executable, f"'{broken}'"))
    assert "does not run" in doctor(1)
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'No module named holdover' >&2; exit 1")
    broken.chmod(0o700)
    assert "fails: No module named holdover" in doctor(1)


def test_a_partial_or_disabled_installation_is_a_fault(installed):
    settings = json.loads(installed.read_text())
    installed.write_text(json.dumps(settings | {"disableAllHooks": True}), encoding="utf-8-sig")
    assert "disableAllHooks" in doctor(1)
    del settings["hooks"]["Stop"]
    installed.write_text(json.dumps(settings))
    assert "lacks: Stop." in doctor(1)
    installed.write_text(json.dumps(settings)[:-1])
    assert "not valid" in doctor(1)


def test_hooks_are_judged_by_the_sessions_that_they_should_have_followed(machine, installed):
    def session(folder=machine.home, at=None, **options):
        return Session(machine, folder, **options).user("Fix the till", at=at).assistant("Done.")

    machine.configure('exclude = ["secret"]')
    session(at=(datetime.now(UTC) - timedelta(hours=1)).isoformat())
    session(entrypoint="sdk-cli")
    session(machine.home / "secret")
    (machine.claude / "projects" / "sessions" / "junk.jsonl").write_bytes(b"\x00\xff not json")
    assert doctor() == ""
    session()
    assert "did not fire in Claude Code's last session" in doctor(1)
    with opened(project=None) as mem:
        answer(mem, Event.parse(session().event("PreCompact")), in_server=True)
    assert doctor() == ""


def test_a_crash_in_a_hook_is_a_fault_until_one_gets_through(machine):
    failure(StoreError("It is locked by another program."), machine.store)
    assert "failed 1 time this week" in doctor()
    try:
        raise KeyError("cwd")
    except KeyError as error:
        failure(error, machine.store)
    assert "failed 2 times" in doctor(1)
    with opened(clock=lambda: datetime.now(UTC) + timedelta(minutes=1)) as mem:
        mem.sessions.follow("s1", "transcript.jsonl", True)
    assert "failed 2 times" in doctor()


@pytest.mark.sqlite_only
def test_neglect_is_measured_against_use_and_not_against_the_calendar(clock):
    with opened(clock=clock, interface="hook") as mem:  # which leaves the daily work to a worker
        mem.remember("We use pnpm.")
        mem.has_work()
        clock.advance(days=60)
        assert problems(mem) == ""
        mem.remember("Receipts are printed twice.")
        assert "backed up" in problems(mem) and "tidied" in problems(mem)
        mem.work()
        assert problems(mem) == ""


@pytest.mark.both_stores
def test_health_is_judged_once_there_is_enough_to_judge(clock):
    with opened(clock=clock, upkeep=False, backup_days=0) as mem:
        fill(mem, 30, type="fact", tags=lambda number: [f"one{number}", f"two{number}"])
        fill(mem, 30, type="fact")
        fill(mem, 60, "Topic {}.", origin="summary")
        assert problems(mem) == ""
        clock.advance(days=8)
        found = problems(mem)
        assert ["100% of the memories" in found, "50 have a duplicate" in found, "sprawling" in found] == [True] * 3


def test_growth_and_a_lack_of_corrections_show_in_a_settled_store(clock):
    with opened(clock=clock, upkeep=False, backup_days=0) as mem:
        fill(mem, 100)
        assert problems(mem) == ""
        clock.advance(days=100)
        fill(mem, 300, "Crate {} goes to the north depot.")
        assert "growing fast: 300" in problems(mem) and "Almost nothing" in problems(mem)
        fill(mem, 4, "Van {} was blue.", status="superseded", reason="replaced")
        clock.advance(days=40)
        assert problems(mem) == ""


@pytest.mark.both_stores
def test_the_audit_trail_is_filtered_and_paged(clock):
    def actions(*arguments):
        return [entry["action"] for entry in command("audit", *arguments, "--json")]

    with opened(clock=clock, upkeep=False, backup_days=0) as mem:
        saved = mem.remember("We use pnpm.")
        clock.advance(days=2)
        mem.remember("Receipts are printed twice.")
        mem.recall("pnpm", 1)
        assert [entry["action"] for entry in command("show", saved.short_id, "--json")["audit"]] == [
            "recall",
            "remember",
        ]
        mem.erase(saved.id)
        newest = mem.audit(limit=1)[0]
        assert (newest.user, mem.audit(before=newest.number)) == ("default", mem.audit()[1:])
    assert actions(saved.short_id.upper(), "--interface", "Library") == ["erase", "recall", "remember"]
    assert actions("--action", "remember", "--since", "2026-05-09") == ["remember"]
    assert actions("-n", "1") == ["erase"]
    assert actions(saved.id[1:]) == []
    assert "default  library    erase" in command("audit")
    for bad in (["%"], [""], ["--since", "whenever"], ["-n", "-1"]):
        with pytest.raises(InputError):
            actions(*bad)


@pytest.mark.postgres
def test_postgresql_is_left_to_pg_dump():
    with opened() as mem:
        daily(mem._space)
        for method in (mem.back_up, mem.backups, mem.restore_backup):
            with pytest.raises(StoreError, match="pg_dump"):
                method()
    assert "pg_dump" in command("doctor")
