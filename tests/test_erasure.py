import random
import re
import shutil
from pathlib import Path

import pytest
from support.safekeeping import changes_a_file, command, damage, everything, killed_at_each_step, opened, pages
from support.sessions import Session, contents, said

from holdover import InputError, NotFoundError, Rescue
from holdover.capture import files, spool
from holdover.facade.people import People
from holdover.facade.tokens import Tokens
from holdover.logs import log, log_to_file
from holdover.store.erasing import MEMORY_COLUMNS, PROJECT_COLUMN, TURN_COLUMN, free_text, schema
from holdover.store.showings import Showings
from holdover.upkeep.backups import daily

NARWHAL, KEPT = "The vault's codename is narwhal.", "Receipts are printed twice."
DEPLOYS = [
    "Deploys go out on Tuesdays.",
    "Every deploy needs a rollback plan.",
    "Deploys to production need 2 approvals.",
    "Never deploy without the narwhal tests.",
]


def traces(machine, store_kind="sqlite"):
    held = everything(machine) if store_kind == "sqlite" else machine.decrypted()
    return len(re.findall(rb"(?i)narwhal", held))


def back_up(memory):
    return memory.settings.database or memory.back_up()


def write_file(memory, text):
    with memory._store.writing():
        files.put_file(memory._space, files.File(memory.project, "/memories/notes.md", text, memory._store.now()))


def test_every_table_is_tied_to_what_is_erased_or_known_to_hold_none_of_it():
    untied = {
        name for name, columns in schema().items() if not {PROJECT_COLUMN, TURN_COLUMN, *MEMORY_COLUMNS} & {*columns}
    }
    only_ids_and_numbers = {"counters", "audit", "spend", "tidyings", "erased", "imported"}
    assert untied == only_ids_and_numbers | {"tags", "tokens", "members", "jobs"}
    worded = {
        (name, each) for name, columns in schema().items() for each in {"content", "said", "text", "error"} & {*columns}
    }
    own_steps = {(name, "content") for name in ("memories", "turns", "files", "exchanges")}
    assert worded <= own_steps | {(table, column) for table, _, column in free_text()}


@pytest.mark.sqlite_only
def test_the_schema_that_erasure_reads_is_the_stores():
    with opened() as mem:
        tables = mem._store.database.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")
    assert {name for (name,) in tables} == {*schema(), "migrations"}


@pytest.mark.both_stores
def test_a_memory_goes_from_every_place_and_backup_and_does_not_return(machine, store_kind, tmp_path):
    session = Session(machine, tmp_path).user(f"Remember: {NARWHAL}").assistant("A narwhal it is.")
    session.tool("TodoWrite", {"todos": [{"content": "Paint the narwhal", "status": "pending"}]})
    session.tool("Write", {"file_path": "narwhal.md"})
    with opened() as mem:
        log_to_file(mem.home)
        kept = mem.remember(KEPT)
        mem.sessions.follow(session.id, str(session.path), True)
        before = back_up(mem)
        mem.sessions.catch_up(session.id)
        [doomed] = [each for each in mem.memories() if each.id != kept.id]
        mem.observe(said("As you know, THE VAULT'S codename\nis narwhal, so hush."), "other", capture=False)
        write_file(mem, f"# Notes\n{NARWHAL}\nBuy paper.")
        back_up(mem)
        mem.revise(doomed.id, "The vault is called narwhal now.", tags=["narwhals"])
        with mem._store.writing():
            spool.put(mem._space, "app", "t1", "user", "So, the vault is called narwhal now?")
        back_up(mem)
        log.error("Could not read %r", NARWHAL)
        assert traces(machine, store_kind) > 8
        mem.erase(doomed.id)
        assert traces(machine, store_kind) == 0
        assert [file.content for file in files.every_file(mem._space)] == ["# Notes\n[erased].\nBuy paper."]
        for backup in [] if store_kind == "postgres" else [*mem.backups()[:-1], before]:
            mem.restore_backup(backup.name)
            mem.sessions.catch_up(session.id)
            assert mem.memories(None) == [kept]
        mem.import_transcripts(session.path)
        assert traces(machine, store_kind) == 0


@pytest.mark.both_stores
def test_a_summary_goes_with_its_source_and_cannot_be_erased_itself(machine, store_kind):
    with opened() as mem:
        sources = [mem.remember(text) for text in DEPLOYS]
        mem.tidy()
        back_up(mem)
        [summary] = [each for each in mem.memories(None) if each.origin == "summary"]
        with pytest.raises(InputError, match=sources[0].short_id):
            mem.erase(summary.id)
        mem.erase(sources[-1].id)
        assert (traces(machine, store_kind), sorted(contents(mem.memories(None)))) == (0, sorted(DEPLOYS[:-1]))


@pytest.mark.sqlite_only
def test_no_leftover_stays_where_rows_have_moved_between_pages(machine):
    rng, rows = random.Random(1), range(3_000)
    with opened() as mem:
        database = mem._store.database
        with database.transaction():
            database.rows("CREATE TABLE churned (words, vector)")
            for row in rows:
                database.rows(f"INSERT INTO churned VALUES ('narwhal{row % 4} {'x' * rng.randrange(300)}', NULL)")
            for row in rng.sample(rows, len(rows)):
                database.rows(f"UPDATE churned SET vector = zeroblob(400) WHERE rowid = {row}")
            database.rows("DELETE FROM churned WHERE words LIKE 'narwhal0%'")
        assert b"narwhal0" in everything(machine)  # despite secure_delete
        mem.erase(mem.remember(KEPT).id)
        assert b"narwhal0" not in everything(machine)


@pytest.mark.both_stores
@pytest.mark.parametrize("whole_project", [False, True])
def test_what_the_page_and_tidy_keep_goes_too(machine, store_kind, whole_project):
    with opened() as mem:
        doomed = mem.remember(NARWHAL, tags=["narwhals"], scope="project")
        kept = mem.remember(KEPT, scope="project")
        assert mem.context("What is the vault's codename?", session="s")
        mem.mark_prompt("Is it narwhal?", [doomed.id])
        mem.mark_prompt(f"{NARWHAL} And the receipts?", [kept.id])
        answer = mem.answer(doomed.id, accept=True)
        back_up(mem)
        mem.erase_project("shop") if whole_project else mem.erase(doomed.id)
        assert (traces(machine, store_kind), mem._store.table(Showings).of_memory(doomed.id, 1)) == (0, [])
        assert mem.marked_prompts() == ([] if whole_project else [("[erased]. And the receipts?", [kept.id])])
        with pytest.raises(NotFoundError):
            mem.undo_answer(answer)


@pytest.mark.sqlite_only
def test_dropped_history_leaves_no_text_even_if_the_run_is_cut_short_and_files_stay_found(machine, clock, monkeypatch):
    with opened(clock=clock, history_days=10, upkeep=False, backup_days=0) as mem:
        mem.observe(said(*(f"Narwhal {number} {'x ' * number}" for number in range(60))), capture=False)
        write_file(mem, KEPT)
        clock.advance(days=11)
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(mem._store.database, "scrub", lambda: 1 / 0)
            mem.tidy()
        before = (log := Path(f"{mem.file}-wal")).read_bytes()
        mem.tidy()
        assert traces(machine) == 0
        assert log.stat().st_size < len(before) / 4  # it was emptied, and holds only the run's last records
        assert KEPT in contents(mem.search_history("receipts"))[0]


@pytest.mark.both_stores
def test_a_project_goes_whole_and_the_others_stay(machine, store_kind):
    folder = machine.repository("narwhal-app")
    session = Session(machine, folder).user(f"Remember: {NARWHAL}").assistant("Noted.")
    session.tool("Write", {"file_path": "narwhal.md"})
    with opened() as shop, opened(user="ana", project="narwhal-app") as ana:
        shop.observe(said(f"Remember: {KEPT}"))
        shop.remember("I like short answers.", scope="global")
        kept, app = shop.memories(), shop.in_project(folder)
        app.sessions.follow(session.id, str(session.path), True)
        app.sessions.catch_up(session.id)
        app.observe(talk := said("Remember: narwhals swim."), "s1")
        app.revise(
            shop.remember("Narwhal builds are slow.", scope="global").id, "Narwhal builds crawl.", scope="project"
        )
        write_file(app, "narwhal")
        back_up(shop)
        assert command("erase", "--project", str(folder), "--yes", "--json") == {"erased_project": "narwhal-app"}
        assert (traces(machine, store_kind), shop.memories(None, all_projects=True)) == (0, kept)
        assert contents(shop.search_history("receipts narwhal", all_projects=True)) == [f"Remember: {KEPT}"]
        ana.remember(NARWHAL)
        for _ in range(2):
            shop.import_transcripts(session.path)
            assert shop.in_project("narwhal-app").observe(talk, "s1") == (0, [])
            assert shop.memories(None, all_projects=True) == kept
            assert not any(record.files for record in [shop._store.sessions.get(session.id)] if record)
            assert store_kind == "postgres" or shop.restore_backup()
        assert contents(ana.memories()) == [NARWHAL]


@pytest.mark.sqlite_only
def test_a_project_is_found_in_backups_under_its_old_name_and_a_new_one_of_that_name_is_left(machine):
    with opened(project="draft") as mem:
        mem.observe(said(f"Remember: {NARWHAL}", "How do narwhals sleep?", "Do narwhals dream?"))
        mem.in_project("blog").remember(KEPT)
        first = mem.back_up()
        mem.move_project("draft", "shop")
        assert mem.erase_project("shop") == (1, 3)
        assert traces(machine) == 0
        mem.in_project("shop").remember("The new shop sells hats.")
        mem.back_up()
        mem.restore_backup()
        assert len(mem.memories(all_projects=True)) == 2
        mem.restore_backup(first.name)
        assert contents(mem.memories(all_projects=True)) == [KEPT]


@pytest.mark.both_stores
def test_a_user_goes_with_their_backups_shares_and_tokens(machine, store_kind):
    with People(embedding=False) as people, opened(user="narwhal") as leaver, opened(user="ben") as ben:
        token = Tokens(people).create("narwhal")
        team = leaver.create_team()
        leaver.add_member("ben")
        ben.join_team(team.id)
        leaver.share(leaver.remember(NARWHAL, scope="project").id)
        ben.share(ben.remember(KEPT, scope="project").id)
        daily(leaver._space)
        assert leaver.recall("codename")
        assert "narwhal" in command("erase", "--user", "narwhal", "--yes")
        assert (Tokens(people).user_of(token.secret), contents(ben.shared())) == (None, [KEPT])
        assert (traces(machine, store_kind), list(machine.store.rglob("*narwhal*"))) == (0, [])
        with pytest.raises(NotFoundError):
            command("erase", "--user", "narwhal", "--yes")
        leaver.remember("A fresh start needs no history.")
        assert contents(leaver.recall("start codename")) == ["A fresh start needs no history."]


@pytest.mark.parametrize(
    "arguments",
    [
        [], ["--project", ""], ["--user", " "], ["", "--project", "shop"], ["", "--user", "default"],
        ["--project", "", "--user", "default"], ["--project", "sho%"], ["--project", "."], ["--user", "nobody"],
    ],
)  # fmt: skip
def test_an_empty_or_unknown_filter_erases_nothing(arguments):
    with opened() as mem:
        kept = [mem.remember(KEPT), mem.remember("I like short answers.", scope="global")]
        with pytest.raises((InputError, NotFoundError)):
            command("erase", *arguments, "--yes")
        assert mem.memories() == kept[::-1]


def test_a_whole_project_or_user_must_be_named_and_confirmed(machine):
    with opened() as mem:
        mem.remember(KEPT)
        for erase in (mem.erase_project, mem.erase_user):
            for name in ("", None):
                with pytest.raises(InputError):
                    erase(name)
        for arguments in (["--project", "shop"], ["--user", "default"]):
            with pytest.raises(InputError, match="--yes"):
                command("erase", *arguments)
        machine.in_terminal("erase", "--project", "shop", answers=[("to go ahead", "y\n")], code=1)
        assert contents(mem.memories()) == [KEPT]


@pytest.mark.sqlite_only
def test_old_replaced_and_damaged_backups_are_cleaned_or_go(machine, monkeypatch):
    machine.database.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).parent / "stores" / "format-3.db", machine.database)
    monkeypatch.setenv("HOLDOVER_KEY", key := "01" * 32)
    with opened() as mem:
        mem.restore_backup()
        damage((damaged := mem.back_up()).file, 4)
        assert damaged.name in command("erase", mem.memories()[0].id, "--yes")
        assert [(each.kind, b"80 mm" in pages(each.file, key)) for each in mem.backups()] == [
            ("replaced", False),
            ("migration", False),
        ]
        mem.restore_backup()
        assert contents(mem.memories()) == ["We use pnpm, never npm."]


@pytest.mark.sqlite_only
def test_a_copy_kept_elsewhere_does_not_bring_it_back(machine):
    with opened() as mem:
        doomed = mem.observe(said(f"Remember: {NARWHAL}")).memories[0]
        copy = (file := Path(mem.back_up().file)).read_bytes()
        mem.erase(doomed.id)
        file.write_bytes(copy)
        mem.restore_backup()
        assert (mem.memories(None), mem.search_history("narwhal")) == ([], [])


@pytest.mark.sqlite_only
@pytest.mark.parametrize("finisher", ["daily", "restore"])
def test_an_erasure_killed_at_any_step_is_finished_later(machine, finisher):
    def erase():
        with opened() as mem:
            mem.erase(doomed.id)

    with opened() as mem:
        doomed, _ = mem.observe(said(f"Remember: {NARWHAL}", f"Remember: {KEPT}")).memories
        mem.back_up()
    shutil.copytree(machine.store, machine.root / "before")
    for _ in killed_at_each_step(erase, changes_a_file):
        assert "erasure was interrupted" in Rescue(embedding=False).doctor()[0].problem
        with opened() as mem:
            daily(mem._space) if finisher == "daily" else mem.restore_backup()
            assert (traces(machine), contents(mem.memories())) == (0, [KEPT])
        shutil.rmtree(machine.store)
        shutil.copytree(machine.root / "before", machine.store)


@pytest.mark.sqlite_only
def test_a_killed_erasure_of_a_user_is_finished_by_anyones_backup(machine):
    with opened(user="narwhal") as mem:
        mem.back_up()
    next(killed_at_each_step(lambda: Rescue(user="narwhal").erase_user("narwhal"), changes_a_file))
    command("backup")
    assert list(machine.store.rglob("*narwhal*")) == []
