import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.machine import hook_output
from support.sessions import Session

import holdover
from holdover import Holdover
from holdover.interfaces.claude_code.hooks import EVENTS
from holdover.store.locks import file_lock
from holdover.store.searchable import Encoded


@pytest.fixture
def shop(machine):
    return machine.repository("shop")


def brief(machine, folder):
    return machine.hook(Session(machine, folder).start())[0]


def test_stop_hands_over_to_a_worker_and_the_person_is_told_once(machine, shop):
    first = Session(machine, shop)
    assert "holdover import" in machine.hook(first.start())[1]
    machine.hook(first.user("we're using pnpm here, never npm").assistant("Noted.").event("Stop"))
    assert machine.settle() == []
    status = machine.json("status")
    assert (status["memories"]["active"], status["jobs"], status["without_vectors"]) == (1, 0, 0)

    context, notice = machine.hook(Session(machine, shop).start())
    assert "we're using pnpm here, never npm" in context
    assert notice.startswith("Holdover: remembered \"we're using pnpm")
    assert machine.hook(Session(machine, shop).start())[1] == ""


def test_the_next_start_catches_up_after_a_crash_and_waits_for_a_whole_line(machine, shop):
    crashed = Session(machine, shop)
    machine.hook(crashed.start())
    whole = crashed.user("We use pnpm here.").user("Always sign commits.").path.read_bytes()
    crashed.path.write_bytes(whole[:-20])
    assert "pnpm" in (context := brief(machine, shop))
    assert "sign" not in context
    crashed.path.write_bytes(whole)
    assert "Always sign commits." in brief(machine, shop)


def test_a_start_does_not_wait_for_the_worker_to_know_the_last_session(machine, shop):
    ended = Session(machine, shop).user("We use pnpm here.")
    machine.ok("status")
    with file_lock(machine.database.with_suffix(".worker"), wait=0):  # as if one were busy with something else
        machine.hook(ended.event("SessionEnd"))
        assert "We use pnpm here." in brief(machine, shop)


def test_reading_goes_on_from_the_saved_offset(machine, shop):
    session = Session(machine, shop).user("We use pnpm here.")
    machine.hook(session.prompt("Hello"))
    # Another turn of the same length, where the first stood: it would be captured if that part were read again.
    size = session.path.stat().st_size
    session.path.unlink()
    assert session.user("We use yarn here.").path.stat().st_size == size
    machine.hook(session.user("Always sign commits.").prompt("Hello"))
    assert machine.contents(cwd=shop) == ["Always sign commits.", "We use pnpm here."]


def test_a_prompt_taken_back_is_not_remembered(machine, shop):
    session = Session(machine, shop).user("We use yarn here.", parentUuid="p")
    assert machine.hook(session.prompt("Always sign commits.")) == ("", "")
    machine.hook(session.user("Always sign commits.", parentUuid="p").assistant("Noted.").prompt("Hello"))
    assert machine.contents("--status", "all", cwd=shop) == ["Always sign commits."]


def test_erasing_also_covers_what_a_live_session_has_not_handed_over(machine, shop):
    session = Session(machine, shop)
    machine.hook(session.start())
    session.user("We use pnpm here.")
    machine.ok("erase", machine.json("remember", "We use pnpm here.", cwd=shop)["id"], "--yes")
    assert brief(machine, shop) == ""


def test_a_pause_outlasts_a_clear(machine, shop):
    paused, cleared = Session(machine, shop), Session(machine, shop)
    machine.hook(paused.start())
    machine.ok("pause", cwd=shop)
    machine.hook(paused.event("SessionEnd"))
    assert "paused" in machine.hook(cleared.start("clear"))[1]
    machine.hook(cleared.user("We use pnpm here.").prompt("Hello"))
    assert machine.contents(cwd=shop) == []


def test_the_note_holds_request_outcome_files_and_open_todos(machine, shop):
    session = Session(machine, shop).user("Add tax to the shopping cart.")
    session.tool("Edit", {}, result={"filePath": str(shop / "src" / "cart.py"), "structuredPatch": []})
    session.tool("Edit", {"file_path": str(shop / "refused.py")}, result="User rejected tool use")
    todos = [{"content": "Round the total", "status": "completed"}, {"content": "Test the tax", "status": "pending"}]
    session.tool("TodoWrite", {"todos": todos})
    for number, subject in ((7, "Update the docs"), (8, "Tell the team")):
        session.tool("TaskCreate", {}, result={"task": {"id": str(number), "subject": subject}})
    session.tool("TaskUpdate", {"taskId": "8", "status": "completed"}).user("go on").assistant("Tax is added.")
    machine.hook(session.event("SessionEnd"))
    machine.settle()
    assert brief(machine, shop).splitlines()[3:-1] == [
        "- The user asked: Add tax to the shopping cart.",
        "- The assistant ended with: Tax is added.",
        "- Files changed: src/cart.py",
        "- Open todos: Test the tax; Update the docs",
    ]


def test_the_brief_comes_at_every_kind_of_start_and_leaves_out_claude_md(machine, shop):
    with Holdover(project=shop) as mem:
        mem.remember("We use pnpm here.")
        mem.remember("Always sign commits.")
    (shop / "CLAUDE.md").write_text("- Always sign commits\n")
    session = Session(machine, shop)
    starts = [session.start(source) for source in ("startup", "resume", "clear", "compact", "fork")]
    for event in [*starts, session.event("SubagentStart", agent_id="a1")]:
        output = json.loads(machine.ok("hook", stdin=json.dumps(event)))["hookSpecificOutput"]
        assert output["hookEventName"] == event["hook_event_name"]
        assert "pnpm" in output["additionalContext"]
        assert "sign" not in output["additionalContext"]


def test_a_machine_made_prompt_recalls_nothing(machine, shop):
    machine.ok("remember", "We use pnpm here.", cwd=shop)
    session = Session(machine, shop)
    assert machine.hook(session.prompt("<task-notification>pnpm install done</task-notification>"))[0] == ""
    assert "We use pnpm" in machine.hook(session.prompt("pnpm install done"))[0]


@pytest.mark.parametrize(("attended", "entrypoint", "kept"), [("0", "cli", 1), ("", "sdk-cli", 1), ("1", "sdk-ts", 2)])
def test_an_unattended_run_yields_only_remember(machine, shop, attended, entrypoint, kept):
    session = Session(machine, shop, entrypoint).user("We use pnpm here.").user("Remember: always use tabs")
    machine.hook(session.event("Stop"), env={"CLAUDE_CODE_SESSION_ATTENDED": attended})
    machine.settle()
    assert machine.contents(cwd=shop) == ["always use tabs", "We use pnpm here."][:kept]


def test_nothing_said_during_a_pause_is_kept_even_by_an_import(machine, shop):
    session = Session(machine, shop)
    machine.hook(session.start())
    session.user("We use pnpm here.")
    machine.ok("pause", cwd=shop)
    session.user("Remember: the narwhal deal").tool("TodoWrite", {"todos": [{"content": "narwhal"}]})
    machine.ok("resume", env={"CLAUDE_CODE_SESSION_ID": session.id})
    session.user("Always sign commits.")
    machine.ok("import")
    assert machine.contents(cwd=shop) == ["Always sign commits.", "We use pnpm here."]
    assert b"narwhal" not in machine.decrypted()


def test_one_event_delivered_many_times_at_once_makes_one_record_and_the_size_levels_off(machine, shop):
    session = Session(machine, shop).user("We use pnpm here.").assistant("Noted. " * 2_000)
    sizes = []
    for _ in range(2):
        with ThreadPoolExecutor(8) as pool:
            imports = [pool.submit(machine.ok, "import", env={"HOLDOVER_EMBEDDING": "off"}) for _ in range(3)]
            list(pool.map(machine.hook, [session.event("Stop")] * 10))
            assert all(each.result() for each in imports)
        machine.settle()
        machine.ok("work")
        sizes.append(machine.database.stat().st_size)
    (memory,) = machine.json("list", "--status", "all", cwd=shop)
    assert (memory["confidence"], machine.json("status")["turns"], sizes[1]) == (0.8, 2, sizes[0])


def test_a_failed_job_is_kept_and_the_next_start_says_so(machine, shop):
    session = Session(machine, shop)
    session.path.write_text("{}\n", encoding="utf-16")
    machine.hook(session.event("Stop"))
    machine.settle()
    assert "UTF-16" in machine.hook(Session(machine, shop).start())[1]
    assert "UTF-16" in machine.ok("status")


@pytest.mark.sqlite_only
def test_start_and_stop_load_nothing_heavy(machine, shop):
    machine.ok("remember", "We use pnpm here.", cwd=shop)
    session = Session(machine, shop)
    for event in (session.start(), session.event("Stop")):
        command = [sys.executable, "-X", "importtime", "-m", "holdover"]
        log = machine.run("hook", stdin=json.dumps(event), command=command).stderr
        imported = {line.rpartition("| ")[2].strip() for line in log.splitlines()}
        assert "apsw" in imported
        assert not imported & {"numpy", "typer", "rich", "mcp", "pydantic", "logging", "huggingface_hub", "dataclasses"}
        session.user("Hello")


@pytest.mark.parametrize("encoding", ["cp936", "cp1252"])
def test_text_makes_an_exact_round_trip_under_a_legacy_code_page(machine, encoding):
    env, folder, text = {"PYTHONIOENCODING": encoding}, machine.repository("my 项目"), "发布前先跑迁移 🚀 café"
    machine.hook(Session(machine, folder).user(f"记住：{text}").event("Stop"), env=env)
    machine.settle()
    assert text in machine.hook(Session(machine, folder).prompt("发布前要跑迁移吗 🚀"), env=env)[0]
    assert text in machine.ok("list", cwd=folder, env=env)
    assert machine.json("remember", "-", stdin=f"\ufeff另一条 {text}\r\n", env=env)["content"] == f"另一条 {text}"


class TestNeverBlocksTheEditor:
    """Through the command that `install` registers."""

    @pytest.fixture(autouse=True)
    def installed(self, machine, shop):
        machine.ok("install")
        with Holdover(project=shop, embedding=False) as mem:
            mem.remember("We use pnpm here.")
        machine.configure("embedding = false")
        hooks = json.loads((machine.claude / "settings.json").read_text())["hooks"]
        self.command = hooks["SessionStart"][0]["hooks"][0]["command"].removesuffix(" || true")
        self.machine, self.session = machine, Session(machine, shop).user("Always sign commits.")

    def answers(self, **options):
        """Exit code 0 without the shell's help, and nothing but JSON on standard output."""
        events = [json.dumps(self.session.event(name, prompt="pnpm")) for name in EVENTS]
        with ThreadPoolExecutor(len(events)) as pool:
            outputs = pool.map(
                lambda stdin: self.machine.ok(command=["sh", "-c", self.command], stdin=stdin, **options), events
            )
            return dict(zip(EVENTS, map(hook_output, outputs), strict=True))

    def test_locked(self, mem):
        with mem._store.writing():
            answers = self.answers()
        assert "pnpm" in answers["SessionStart"][0]
        assert "pnpm" in answers["UserPromptSubmit"][0]

    @pytest.mark.parametrize("start", [0, 8192])
    def test_corrupt(self, machine, start):
        content = machine.database.read_bytes()
        machine.database.write_bytes(content[:start] + b"\xff" * (len(content) - start))
        assert "damaged" in self.answers()["SessionStart"][1]

    @pytest.mark.sqlite_only
    def test_newer(self, mem):
        mem._store.database.rows("INSERT INTO migrations VALUES (999)")
        assert "newer Holdover" in self.answers()["SessionStart"][1]

    def test_key_missing(self, machine):
        (machine.config / "key").unlink()
        assert "is missing" in self.answers()["SessionStart"][1]
        assert "is missing" in (machine.store / "holdover.log").read_text()

    def test_bad_settings(self, machine):
        machine.configure("history = ")
        assert "not valid TOML" in self.answers()["SessionStart"][1]

    @pytest.mark.sqlite_only
    def test_read_only(self, machine):
        for place in [*machine.store.rglob("*"), machine.store]:
            place.chmod(0o500)
        without_root_powers = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
        assert "read-only" in self.answers(prefix=without_root_powers)["SessionStart"][1]
        for place in [machine.store, *machine.store.rglob("*")]:
            place.chmod(0o700)

    @pytest.mark.sqlite_only
    def test_disk_full(self):
        self.command = f"ulimit -f 0; {self.command}"
        assert "default.db" in self.answers()["SessionStart"][1]

    def test_bad_or_huge_input(self, machine):
        odd = self.session.start() | {"cwd": "\0", "transcript_path": 5}
        for stdin in (
            b"",
            b"{",
            b"[1]",
            b"\xff\xfe",
            b"[" * 200_000,
            b" " * 70_000_000,
            odd,
            odd | {"session_id": None},
        ):
            context, notice = machine.hook(stdin)
            assert (context, notice.startswith("Holdover: ")) == ("", True)
        assert machine.hook({"hook_event_name": "SomethingNew"}) == ("", "")
        assert "pnpm" in machine.hook(self.session.prompt("Which pnpm?\n" + "x " * 5_000_000))[0]

    def test_package_half_removed(self, machine):
        copy = shutil.copytree(Path(holdover.__file__).parent, machine.root / "site" / "holdover")
        env = {"PYTHONPATH": str(copy.parent)}
        (copy / "store" / "jobs.py").unlink()
        assert "incomplete" in self.answers(env=env)["SessionStart"][1]
        (copy / "__main__.py").unlink()
        assert machine.ok(command=["sh", "-c", f"{self.command} || true"], env=env) == ""

    def test_a_repository_cannot_supply_modules(self, machine, shop):
        (shop / "json.py").write_text("raise SystemExit(2)")
        assert "pnpm" in self.answers(cwd=shop)["SessionStart"][0]


def test_five_thousand_memories_still_fit_in_whole_items(machine, shop):
    with Holdover(project=shop, embedding=False) as mem, mem._store.writing():
        first = mem.remember("Rule 0 is short and ends here.", importance=5)
        for number in range(1, 5_000):
            content = f"Rule {number} {'is long ' * (number % 200)}and ends here."
            mem._store.memories.add(first._replace(id=f"{number:016x}", content=content), Encoded(b""))
    context = brief(machine, shop)
    assert 1_000 < len(context) < 10_000
    assert all(line.endswith("and ends here.") for line in context.splitlines()[2:-1])
