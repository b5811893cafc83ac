"""The PostgreSQL driver: opening, row-level security, migrations, locks and restarts."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.cluster import Cluster, url_of
from support.sessions import contents, said
from typer.testing import CliRunner

from holdover import Holdover, NotFoundError, SettingsError, StoreError
from holdover.interfaces.cli import app
from holdover.store import migrations
from holdover.store.postgres import schema, server

UNSECURED = """
    SELECT relname FROM pg_class WHERE relnamespace = 'holdover'::regnamespace AND relkind = 'r'
    AND NOT (relrowsecurity AND relforcerowsecurity) ORDER BY 1"""


def opened(url, user="ana", **settings):
    return Holdover(url, user, "shop", embedding=False, **settings)


def another_server(url, name="other"):
    """A process has one pool for each URL, so another spelling stands in for another process."""
    return f"{url}&application_name={name}"


@pytest.fixture
def owned(new_database):
    """A database as a hosted service gives it: the URL's role owns it, and is no superuser."""
    database = new_database()
    database.sql(f"CREATE ROLE {database.name} LOGIN; ALTER DATABASE {database.name} OWNER TO {database.name}")
    database.url = url_of(database.folder, database.name, role=database.name)
    return database


def test_the_argument_the_variable_and_the_setting_name_one_store(postgres, machine, monkeypatch):
    with opened(postgres.url) as mem:
        saved = mem.remember("The mascot is a zebra.")
    with monkeypatch.context() as patch:
        patch.setenv("HOLDOVER_HOME", postgres.url)
        with opened(None) as mem:
            assert (mem.memories(), mem.home) == ([saved], machine.store)
    machine.configure(f'database = "{postgres.url}"')
    with opened(None) as mem, opened(machine.root / "elsewhere") as in_a_folder:
        assert (mem.memories(), in_a_folder.memories()) == ([saved], [])
    with opened(machine.root / "logs", database=postgres.url) as mem:
        assert mem.memories() == [saved]
    assert not list(machine.store.rglob("*.db"))


@pytest.mark.postgres
def test_no_command_shows_the_password(machine):
    for command in (["status"], ["status", "--json"], ["doctor"], ["config"], ["config", "database", "--json"]):
        shown = CliRunner().invoke(app, command).output
        assert "hunter2" not in shown
        assert command == ["doctor"] or machine.postgres.name in shown
    assert b"hunter2" not in machine.on_disk()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@/memory?host={folder}",
        "postgresql://me@/memory?password=hunter2&host={folder}",
        "postgresql://me@/memory?host={folder}&password=x@hunter2",
        "postgresql://me:x@hunter2@/memory?host={folder}",
        "postgresql://me:x/hunter2@/memory?host={folder}",
        "postgresql://me:x?hunter2@/memory?host={folder}",
        "postgresql://me:hunter2%zz@/memory?host={folder}",
        "postgresql://me:hunter2@[/memory?host={folder}",
        "postgresql://me:hunter2@/memory?host={folder}&colour=red",
        "postgresql+psycopg://me:hunter2@/memory?host={folder}",
    ],
)
def test_a_url_that_does_not_work_is_named_without_its_password(url, tmp_path, caplog):
    with pytest.raises((SettingsError, StoreError), match="postgresql://") as refusal:
        Holdover(url.format(folder=tmp_path))
    assert "hunter2" not in f"{refusal.value} {refusal.value.__cause__} {caplog.text}"


def test_without_the_extra_the_error_names_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "holdover.store.postgres", None)
    with pytest.raises(StoreError, match=r"holdover\[postgres\]"):
        Holdover(f"postgresql:///memory?host={tmp_path}")


def test_hundreds_of_users_share_one_pool(postgres):
    everyone = [opened(postgres.url, f"user {number}") for number in range(200)]
    with ThreadPoolExecutor(16) as threads:
        assert all(threads.map(Holdover.is_empty, everyone))
    ours = f"application_name = 'holdover' AND datname = '{postgres.name}'"
    assert 1 <= postgres.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {ours}")[0][0] <= 10
    everyone[0].close()
    with pytest.raises(StoreError, match="closed"):
        everyone[0].memories()
    assert everyone[1].memories() == []


def check_sql_that_forgets_its_user(database):
    with opened(database.url) as ana, opened(database.url, "bo") as bo:
        ana.observe(said("Remember: the mascot is a zebra."))
        ana._store.jobs.add("read", "s1")
        careless = bo._store.database
        assert careless.rows("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user") == [(False,)]
        assert ana.users_with_work() == bo.users_with_work() == ["ana"]
        for table in careless.read(schema.users_tables):
            assert careless.rows(f"SELECT 1 FROM {table} WHERE user_id <> 'bo'") == []
            assert careless.rows(f"DELETE FROM {table} WHERE user_id <> 'bo' RETURNING 1") == []
        with pytest.raises(StoreError, match="row-level security"):
            careless.rows("INSERT INTO checked (user_id, memory_id) VALUES ('ana', 'abcd')")
        assert len(ana.memories()) == 1
    assert database.sql(UNSECURED) == [("keyring",), ("migrations",)]


def test_row_level_security_holds_when_the_url_names_a_superuser(postgres):
    check_sql_that_forgets_its_user(postgres)


def test_an_owner_is_held_to_it_too_and_a_migration_secures_and_seals_its_new_table(owned, monkeypatch):
    with pytest.raises(StoreError, match="CREATE EXTENSION vector"):
        opened(owned.url)
    owned.sql("CREATE EXTENSION vector SCHEMA public")
    check_sql_that_forgets_its_user(owned)

    released = migrations.MIGRATIONS
    change = """
        CREATE TABLE notes (user_id TEXT NOT NULL, note TEXT NOT NULL);
        INSERT INTO notes SELECT user_id, content FROM memories"""
    server.close_all()
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, f"{change}; DELETE FROM memories; SELECT 1 / 0"])
    with pytest.raises(StoreError, match="division"):
        opened(owned.url)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, change])
    with opened(owned.url) as ana, opened(owned.url, "bo") as bo:
        ana._store.database.rows("INSERT INTO notes VALUES ('ana', 'a giraffe')")
        assert ana._store.database.rows("SELECT note FROM notes") == [(ana.memories()[0].content,), ("a giraffe",)]
        assert bo._store.database.rows("SELECT note FROM notes") == []
    assert b"giraffe" not in owned.values()
    assert owned.sql(UNSECURED) == [("keyring",), ("migrations",)]

    server.close_all()
    monkeypatch.setattr(migrations, "MIGRATIONS", released)
    with pytest.raises(StoreError, match="from a newer Holdover"):
        opened(owned.url)


def test_servers_that_start_together_set_the_database_up_once(new_database):
    database = new_database()
    database.sql("CREATE TABLE public.jobs (user_id TEXT)")  # another program's

    def start(number):
        with opened(another_server(database.url, number), f"user {number}") as mem:
            return mem.remember("The mascot is a zebra.").content

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(start, range(4))) == {"The mascot is a zebra."}
    assert database.sql("SELECT count(*) FROM migrations") == [(len(migrations.MIGRATIONS),)]
    assert database.sql("SELECT relrowsecurity FROM pg_class WHERE oid = 'public.jobs'::regclass") == [(False,)]


def test_one_statement_from_many_servers_at_once_is_one_memory(postgres):
    servers = [opened(another_server(postgres.url, number)) for number in range(4)]
    together = threading.Barrier(len(servers))

    def say_each(mem):
        for text in ("The mascot is a zebra.", "We use pnpm, never npm.", "The office is on the third floor."):
            together.wait(30)
            mem.remember(text)

    with ThreadPoolExecutor(len(servers)) as threads:
        list(threads.map(say_each, servers))
    assert [len(mem.recall("zebra pnpm office", limit=20)) for mem in servers] == [3] * len(servers)


def test_a_writer_holds_up_only_the_same_users_writes(postgres):
    elsewhere = another_server(postgres.url)
    with opened(postgres.url) as ana, opened(elsewhere, lock_seconds=0.05) as again, opened(elsewhere, "bo") as bo:
        saved = ana.remember("The mascot is a zebra.")
        with ana._store.writing():
            ana.remember("The office is on the third floor.")
            assert bo.remember("We use pnpm, never npm.")
            assert [hit.memory for hit in again.recall("zebra office")] == [saved]
            with pytest.raises(StoreError, match="locked"):
                again.forget(saved.id)
        assert len(again.recall("zebra office")) == 2


def test_a_job_that_another_server_holds_is_skipped(postgres):
    with opened(postgres.url) as one, opened(another_server(postgres.url)) as other:
        for subject in ("s1", "s2"):
            one._store.jobs.add("read", subject)
        with one._store.writing():
            first = one._store.jobs.claim(["read"], 0)
            second = other._store.jobs.claim(["read"], 0)
            assert other._store.jobs.claim(["read"], 0) is None
        assert {first.subject, second.subject} == {"s1", "s2"}
        assert one.users_with_work() == []


def test_a_write_waits_for_the_disk_even_where_the_server_would_not(postgres):
    with opened(f"{postgres.url}&options=-c%20synchronous_commit%3Doff") as mem, mem._store.writing():
        assert mem._store.database.rows("SELECT current_setting('synchronous_commit')") == [("on",)]


def test_a_failure_that_was_swallowed_is_not_taken_for_a_commit(postgres):
    with opened(postgres.url) as mem:
        with pytest.raises(StoreError, match="Nothing was changed"), mem._store.writing():
            mem.remember("The mascot is a zebra.")
            with mem._store.if_writable():
                mem._store.database.rows("SELECT 1 / 0")
        assert mem.recall("zebra") == []


@pytest.mark.both_stores
def test_a_snapshot_streams_one_moment_and_holds_up_no_writer():
    with opened(None) as mem:
        mem.observe(said(*(f"Turn {number}." for number in range(520))), capture=False)
        with mem._store.database.snapshot() as stream:
            mem.observe(said("A later turn."), session="later", capture=False)
            rows = list(stream("SELECT content FROM turns WHERE user_id = :user ORDER BY position", {"user": "ana"}))
        assert rows == [(f"Turn {number}.",) for number in range(520)]


@pytest.mark.both_stores
def test_odd_characters_come_back_as_they_went():
    odd = "a\0b ':x' %s $1 \\x00 😀 马"
    with opened(None) as mem:
        mem._store.sessions.save(odd, odd, files=[odd], transcript=odd)
        assert mem._store.sessions.get(odd)[:3] == (odd, odd, odd)
        assert mem._store.memories.by_ids([odd]) == []
        with pytest.raises(NotFoundError):
            mem.get(odd)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_makes_connections_of_its_own(postgres):
    with opened(postgres.url, database_connections=2) as mem:
        backend = mem._store.database.rows("SELECT pg_backend_pid()")
        if not (child := os.fork()):
            os._exit(mem._store.database.rows("SELECT pg_backend_pid()") == backend)
        assert os.waitpid(child, 0)[1] == 0
        assert mem.is_empty()


def test_a_crash_of_the_database_loses_no_write_and_needs_no_help(postgres_programs, caplog):
    with Cluster(postgres_programs, "fsync=off") as cluster, opened(cluster.url(), lock_seconds=0.1) as mem:
        mem.remember("The mascot is a zebra.")
        with pytest.raises(StoreError, match="postgresql://"), mem._store.writing():
            mem.remember("The office is on the third floor.")
            assert len(mem.recall("zebra office")) == 2
            cluster.crash()
        with pytest.raises(StoreError, match="Cannot use postgresql://"):
            mem.memories()
        cluster.start()
        mem.remember("We use pnpm, never npm.")

        # As after a restore: the change numbers that this process has seen are given out again.
        assert len(mem.recall("zebra pnpm")) == 2
        with psycopg.connect(cluster.url()) as administrator:
            administrator.execute("DELETE FROM holdover.memories")
            administrator.execute("UPDATE holdover.counters SET value = 0; DELETE FROM holdover.audit")
        cluster.crash()
        cluster.start()
        mem.remember("Deploys happen on Tuesdays.")
        assert contents(hit.memory for hit in mem.recall("deploys zebra")) == ["Deploys happen on Tuesdays."]
        server.close_all()
    assert "psycopg" not in caplog.text and "hunter2" not in caplog.text
