"""What PostgreSQL is given: no text, under a key that can be checked and changed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cluster import url_of
from support.sessions import contents

from holdover import Holdover, StoreError, StoreKeyError
from holdover.store.backlog import Exchange
from holdover.store.keys import Key
from holdover.store.postgres import schema, server
from holdover.store.postgres.sealing import MasterKey, Seal

KEY, NEW_KEY = "ab" * 32, "cd" * 32
WORDS = {
    "content": "zebracorn",
    "chinese": "斑马独角兽",
    "tag": "quokkatag",
    "project": "narwhalshop",
    "folder": "axolotlfolder",
    "turn": "pangolinturn",
    "turn id": "ocelotid",
    "speaker": "Wombatname",
    "session": "ibexsession",
    "transcript": "tapirtranscript",
    "file": "lemurfile",
    "todo": "geckotodo",
    "job": "marmotsubject",
    "error": "dingoerror",
    "unread": "caracalunread",
}


def fill(mem, machine):
    store = mem._store
    saved = mem.remember("The mascot is {content}, or {chinese}.".format(**WORDS), tags=[WORDS["tag"]])
    message = {"role": "user", "content": WORDS["turn"], "id": WORDS["turn id"], "name": WORDS["speaker"]}
    mem.observe([message], session=WORDS["session"])
    mem.in_project(machine.repository(WORDS["folder"]))
    notes = {"transcript": WORDS["transcript"], "files": [WORDS["file"]], "todos": {"1": WORDS["todo"]}}
    store.sessions.save(WORDS["session"], mem.project, **notes)
    store.unread.add(Exchange("key", "", None, WORDS["session"], store.now(), "", WORDS["unread"], "", False))
    store.jobs.add("read", WORDS["job"])
    store.jobs.fail(store.jobs.claim(["read"], 0), WORDS["error"])
    return saved


def test_neither_a_dump_nor_the_log_nor_the_files_show_text(postgres, machine):
    [(first_segment,)] = postgres.sql("SELECT pg_walfile_name(pg_switch_wal() + 1)")
    with Holdover(postgres.url, "visibleuser", WORDS["project"], key=KEY) as mem:
        saved = fill(mem, machine)
        encoded = mem._store.memories.encoded(saved.id)
    [(folder,)] = postgres.sql(f"ANALYZE; SELECT oid FROM pg_database WHERE datname = '{postgres.name}'")
    postgres.sql("CHECKPOINT")
    data = postgres.folder / "data"
    places = {
        "dump": postgres.run("pg_dump"),
        "log": b"".join(each.read_bytes() for each in data.glob("pg_wal/0*") if each.name >= first_segment),
        "files": b"".join(each.read_bytes() for each in data.glob(f"base/{folder}/*")),
    }
    secrets = [word.encode() for word in WORDS.values()]
    secrets += [encoded.terms[:8], encoded.vector[:16], bytes.fromhex(KEY), KEY.encode()]
    opened = postgres.values(KEY)
    assert [secret for secret in secrets[:-2] if secret not in opened] == []
    for name, held in places.items():
        assert b"visibleuser" in held and saved.id.encode() in held, name
        assert [secret for secret in secrets if secret in held or secret.hex().encode() in held] == [], name


def test_only_declared_columns_are_plain(postgres):
    Holdover(postgres.url).close()
    columns = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'holdover'"
    readable = postgres.sql(f"{columns} AND data_type NOT IN ('bytea', 'integer', 'bigint', 'double precision')")
    declared = {(table, name) for table, names in schema.PLAIN.items() for name in names}
    declared |= {("neighbours", name) for name in ("source", "embedder", "signs")}
    assert {each for each in readable if each[1] not in schema.PLAIN_EVERYWHERE} == declared
    # A default is written by the database, which cannot seal it.
    assert postgres.sql(f"{columns} AND data_type = 'bytea' AND column_default <> $$'\\x'::bytea$$") == []


@given(st.text() | st.binary())
def test_a_sealed_value_opens_only_whole_and_for_its_user(value):
    master = MasterKey(Key(KEY, "a test"), b"salt")
    ana, bo = Seal(master, "ana"), Seal(master, "bo")
    sealed = ana.close(value)
    assert (ana.open(sealed), ana.close(value)) == (value, sealed)
    if value != "":
        for seal, altered in ((bo, sealed), (ana, sealed[:-1]), (ana, sealed[:-1] + bytes([sealed[-1] ^ 1]))):
            with pytest.raises(StoreError, match="damaged"):
                seal.open(altered)


def test_sql_that_searches_sealed_text_is_refused_and_not_answered_wrongly(postgres):
    with Holdover(postgres.url, embedding=False) as mem, pytest.raises(StoreError, match="cannot be searched"):
        mem._store.database.rows("SELECT id FROM memories WHERE content LIKE :words", {"words": "%zebra%"})


def test_a_wrong_key_is_refused_and_a_missing_one_is_not_made(postgres, machine):
    with Holdover(postgres.url, key="correct horse 马", embedding=False) as mem:
        mem.remember("The mascot is a zebra.")
    before = postgres.values()
    for user in ("default", "newcomer"):
        with pytest.raises(StoreKeyError, match="is missing"):
            Holdover(postgres.url, user)
        with pytest.raises(StoreKeyError, match="the key argument does not open"):
            Holdover(postgres.url, user, key=KEY)
    assert not (machine.config / "key").exists()
    assert postgres.values() == before


def test_the_keys_command_runs_once_for_all_users(postgres, machine):
    for user in ("ana", "bo"):
        Holdover(postgres.url, user, key_command=f"echo ran >> ~/runs; echo {KEY}").close()
    assert (machine.home / "runs").read_text() == "ran\n"


def test_changing_the_key_seals_every_users_rows_again(postgres, machine):
    with Holdover(postgres.url, "ana", WORDS["project"], key=KEY, embedding=False) as ana:
        saved = fill(ana, machine)
        stale = Holdover(f"{postgres.url}&application_name=other", "bo", key=KEY, embedding=False)
        stale.remember("The office is on the third floor.")
        with pytest.raises(StoreError, match="Stop them"):
            ana._store.postgres.rekey(Key(NEW_KEY, "a test"))
        server.close_all()
        before = sorted(postgres.values(KEY).splitlines())
        ana._store.postgres.rekey(Key(NEW_KEY, "a test"))
        assert sorted(postgres.values(NEW_KEY).splitlines()) == before
        assert ana.recall(WORDS["content"])[0].memory == saved
    for use_the_old_key in (lambda: stale.remember("We use pnpm."), lambda: Holdover(postgres.url, key=KEY)):
        with pytest.raises(StoreKeyError, match="wrong key"):
            use_the_old_key()
    with Holdover(postgres.url, "bo", key=NEW_KEY) as bo:
        assert contents(bo.memories()) == ["The office is on the third floor."]


def test_a_dump_restores_whole_under_another_role(postgres, new_database):
    with Holdover(postgres.url, key=KEY, embedding=False) as mem:
        saved = mem.remember("The mascot is a zebra.")
    restored = new_database()
    restored.run("pg_restore", "--no-owner", "--no-acl", "--exit-on-error", input=postgres.run("pg_dump", "-Fc"))
    rights = "USAGE ON SCHEMA holdover", "SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA holdover"
    grants = "; ".join(f"GRANT {each} TO {restored.name}" for each in rights)
    restored.sql(f"CREATE ROLE {restored.name} LOGIN; {grants}")
    for url in (url_of(restored.folder, restored.name, role=restored.name), restored.url):
        with Holdover(url, key=KEY, embedding=False, project="shop") as mem:
            assert mem.recall("zebra")[0].memory.id == saved.id
