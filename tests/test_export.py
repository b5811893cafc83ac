"""The lossless export, and importing it into an empty store."""

import gzip
import io
import json
import os
import random
import signal
import subprocess
import sys

import pytest
from support.exports import as_file, contents, exported, furnish, opened, records, tables, take
from typer.testing import CliRunner

from holdover import Holdover, InputError, NotFoundError
from holdover.interfaces.cli import app
from holdover.sources.records import RECORDS
from holdover.store.erasing import schema
from holdover.upkeep.exports import arrival

DERIVED = {"change", "terms", "embedder", "vector", "more_vectors"}
# What stays behind, and why. A new table or column must be exported, or be given a reason here.
LEFT_TABLES = {
    "the server's": {"tokens", "receipts", "teams", "members"},
    "work in progress": {"jobs", "unread", "unjudged", "spool"},
    "a running conversation's": {"shown", "news", "exchanges"},
    "the page's": {"showings", "answers"},
    "this store's own bookkeeping": {"counters", "tidyings", "tidied"},
}
LEFT_COLUMNS = {
    "memories": DERIVED | {"author"},  # only a team's copies have one
    "turns": DERIVED | {"traits", "position"},  # the order of the lines gives the position
    "audit": {"number"},  # and the number
    "sessions": {"live"},
    "files": {"key", "size"},
}


@pytest.fixture
def ana(clock):
    with opened(clock) as mem:
        furnish(mem)
        yield mem


@pytest.fixture
def ben(clock):
    with opened(clock, "ben") as mem:
        yield mem


def test_no_table_or_column_is_forgotten():
    left = set().union(*LEFT_TABLES.values())
    carried = {model.table: {*model.columns(), *LEFT_COLUMNS.get(model.table, ())} for model in RECORDS.values()}
    assert carried == {table: {*columns} - {"user_id"} for table, columns in schema().items() if table not in left}


def test_an_empty_store_gets_every_field_link_and_turn(ana, ben, tmp_path):
    before = tables(ana, but=())
    assert all(before.values()), "the sample has no row of some kind"
    ana.export(path := tmp_path / "all.jsonl")
    report = take(ben, path)

    after = tables(ben, but=())
    assert set(before.pop("audit")) < set(after.pop("audit"))
    assert after == before
    assert (report.memories, report.turns, report.skipped) == (len(before["memories"]), 5, {})
    assert sorted(ben.memories(None, all_projects=True)) == sorted(ana.memories(None, all_projects=True))
    assert ben.recall("pnpm")[0].memory.content == "We use pnpm."
    assert [turn.content for turn in ben.around(ben.search_history("retries")[0].turn, 1)][::2] == [
        "Noted.",
        "Three, with backoff.",
    ]
    assert ben.observe([{"role": "user", "content": "Paused."}], "s3").turns == 0

    trail = len(tables(ben, but=())["audit"])
    again = take(ben, path)
    assert (again.memories, again.turns, again.changed) == (0, 0, 0)
    assert len(tables(ben, but=())["audit"]) <= trail + 1


def test_a_store_moves_to_postgresql_and_back(ana, ben, clock, tmp_path, postgres):
    with opened(clock, store=postgres.url) as moved:
        for _ in range(2):
            take(moved, as_file(tmp_path, exported(ana)))
        assert moved.recall("pnpm")[0].memory.content == "We use pnpm."
        assert exported(moved, format="markdown").count("## Project: shop") == 1
        assert "peanuts" not in exported(moved, project="shop")
        take(ben, as_file(tmp_path, exported(moved)))
    assert tables(ben) == tables(ana)


def test_the_embed_job_does_the_rest(ana, clock, tmp_path):
    with opened(clock, "ben", embedding=True) as ben:
        take(ben, as_file(tmp_path, exported(ana)))
        assert ben.status().without_vectors and ben.has_work()
        ben.work()
        assert not ben.status().without_vectors


def test_a_dry_run_counts_and_writes_nothing(ana, ben, tmp_path):
    path, empty = as_file(tmp_path, exported(ana)), tables(ben, but=())
    foreseen = take(ben, path, dry_run=True)
    assert tables(ben, but=()) == empty
    report = take(ben, path)
    assert (foreseen.memories, foreseen.turns) == (report.memories, report.turns)


def test_stopped_after_any_batch_the_store_is_whole_and_the_import_resumes(ana, clock, tmp_path, monkeypatch):
    monkeypatch.setattr(arrival, "_BATCH_CHARACTERS", 1_500)
    path, wanted = as_file(tmp_path, exported(ana)), tables(ana)
    with opened(clock, "ben") as ben:
        real = ben._store.writing
        for allowed in range(1, 100):
            left = iter(range(allowed))

            def writing(left=left, **options):
                if next(left, None) is None:
                    raise KeyboardInterrupt
                return real(**options)

            try:
                with monkeypatch.context() as patch:
                    patch.setattr(ben._store, "writing", writing)
                    take(ben, path)
                break
            except KeyboardInterrupt:
                assert all(
                    ben._store.memories.chain(each) for each in ben._store.memories.listing(None, None, None, None)
                )
        assert allowed > 10
        assert tables(ben) == wanted


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_import_leaves_no_litter_and_resumes(ana, ben, tmp_path, machine):
    ana.observe([{"role": "user", "content": f"Line {number}"} for number in range(500)], "long", capture=False)
    path = as_file(tmp_path, exported(ana))
    script = (
        "import os, sys; from holdover import Holdover; from holdover.store.turns import Turns\n"
        "add = Turns.add\n"
        "Turns.add = lambda self, turn, *rest: os.kill(os.getpid(), 9) if turn.content == 'Line 300' "
        "else add(self, turn, *rest)\n"
        "Holdover(user='ben', embedding=False).import_from(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert len(tables(ben)["turns"]) == 200
    assert os.listdir(os.environ["TMPDIR"]) == []
    take(ben, path)
    assert tables(ben) == tables(ana)


def test_an_export_is_of_one_moment_and_holds_up_no_writer(ana, clock):
    class Interrupted(io.BytesIO):
        def write(self, data):
            if not self.tell():
                other.observe([{"role": "user", "content": "Remember: said during the export."}], "z")
                other.forget(other.recall("pnpm")[0].memory.id)
            return super().write(data)

    ana.observe([{"role": "user", "content": f"Line {number}"} for number in range(99)], "long", capture=False)
    with opened(clock, lock_seconds=0) as other:
        ana.export(file := Interrupted())
    assert b"during the export" not in file.getvalue()
    assert "during the export" in exported(ana)


def test_one_project_takes_nothing_of_the_others(ana, ben, tmp_path):
    text = exported(ana, project="shop")
    assert not any(word in text for word in ("peanuts", "项目甲", "operations", '"audit"', '"spend"'))
    take(ben, as_file(tmp_path, text))
    own = [memory for memory in ana.memories(None) if memory.project]
    assert sorted(ben.memories(None, all_projects=True)) == sorted(own)
    with pytest.raises(NotFoundError, match="shoop"):
        exported(ana, project="shoop")


def test_a_file_is_private_and_replaced_only_by_a_whole_export(ana, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    (path := folder / "all.jsonl").write_text("earlier")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(os, "fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space left")))
        ana.export(path)
    assert (path.read_text(), os.listdir(folder)) == ("earlier", ["all.jsonl"])
    assert ana.export(path)["memory"] == len(contents(ana, None))
    assert path.stat().st_mode & 0o077 == 0
    for bad in (folder, folder / "missing" / "x", ana.file):
        with pytest.raises(InputError):
            ana.export(bad)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("HOLDOVER_EMBEDDING", "false")
    with Holdover(project="shop") as mem:
        mem.remember("We use pnpm 🙂")
        mem.in_project("blog").remember("Posts are in Markdown.")

    def run(*words):
        result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    lines = list(map(json.loads, run("export").splitlines()))
    assert [line["project"] for line in lines if line["record"] == "memory"] == ["blog", "shop"]
    assert "- We use pnpm 🙂 <!--" in run("export", "--format", "Markdown")
    assert "Wrote 1 memory" in run("export", "--project", "blog", "-o", tmp_path / "blog.md")
    assert (tmp_path / "blog.md").read_text().startswith("# Holdover")
    run("export", "--output", tmp_path / "all.jsonl")
    run("import", tmp_path / "all.jsonl", "--user", "ben")
    assert "pnpm 🙂" in run("list", "--all", "--user", "ben")


def shuffled(text):
    header, *lines, end = text.splitlines(keepends=True)
    turns = [line for line in lines if line.startswith('{"record": "turn"')]
    rest = [line for line in lines if line not in turns]
    return "".join([header, *turns, *random.Random(1).sample(rest, len(rest)), end]).encode()


VARIANTS = {
    "BOM, CRLF and blank lines": lambda text: ("\n" + text.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
    "PowerShell": lambda text: text.rstrip().encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "through jq": lambda text: "\n".join(
        json.dumps(json.loads(line), sort_keys=True, separators=(",", ":")) for line in text.splitlines()
    ).encode(),
    "times with Z": lambda text: text.replace("+00:00", "Z").encode(),
    "lines in another order": shuffled,
}


def test_ordinary_variants_give_the_same_store(ana, clock, tmp_path):
    text = exported(ana)
    for number, (name, vary) in enumerate(VARIANTS.items()):
        (path := tmp_path / f"{number}.txt").write_bytes(vary(text))
        with opened(clock, f"user{number}") as other:
            assert take(other, path).skipped == {}, name
            assert tables(other) == tables(ana), name


def test_a_malformed_file_names_the_place_and_changes_nothing(ana, ben, tmp_path):
    good, empty = records(ana), tables(ben, but=())
    turn = max(number for number, record in enumerate(good) if record["record"] == "turn")
    text = exported(ana)

    def changed(place, **fields):
        return [record | fields if number == place else record for number, record in enumerate(good)]

    old = next(number for number, record in enumerate(good) if record.get("replaced_by"))
    cases = [
        (good[:-1], rf"line {len(good) - 1}: the export is cut short"),
        (text[: len(text) // 2], r"line \d+: this is not JSON"),
        (good[1:], "line 1: the export's header is missing"),
        (good + good, rf"line {len(good) + 1}: a second export"),
        (changed(0, version=2), "line 1: the export has format 2, from a newer Holdover"),
        (changed(turn, at="yesterday"), rf'line {turn + 1}: the turn\'s "at"'),
        (changed(turn, role="tool"), rf'line {turn + 1}: the turn\'s "role"'),
        (changed(turn, content="x" * 70_000), "raise max_turn_characters"),
        (changed(1, content="x" * 20_000), "line 2: .*raise max_memory_characters"),
        (changed(1, content=" "), 'line 2: the memory\'s "content"'),
        (changed(1, importance=9), 'line 2: the memory\'s "importance"'),
        (changed(1, confidence=float("nan")), 'line 2: the memory\'s "confidence"'),
        (changed(1, record="memo"), "line 2: .*not 'memo'"),
        (changed(2, id=good[1]["id"]), "line 3: .* is also on line 2"),
        (changed(old, replaced_by=good[old]["id"]), rf"line {old + 1}: .*circle"),
        (text.replace("\n", "\n" + "[" * 200_000 + "\n", 1), "line 2: it is nested too deeply"),
    ]
    for content, message in cases:
        with pytest.raises(InputError, match=message):
            take(ben, as_file(tmp_path, content))
    assert tables(ben, but=()) == empty


def test_an_edited_file_is_redacted_and_its_loose_ends_are_tied(ana, ben, tmp_path):
    secret, edited = "sk-ant-api03-" + "a1B2" * 8, []
    for record in records(ana):
        if record.get("content") in ("We use pnpm.", "Logs are kept for auditors.") or record["record"] == "review":
            continue
        for field in {"content", "name", "session", "interface", "remote"} & record.keys():
            record[field] = record[field] and f"{record[field]} {secret} <private>hidden</private>"
        edited.append(record | ({"tags": [secret], "said_at": "2900-01-01"} if "tags" in record else {}))
    report = take(ben, as_file(tmp_path, edited))

    assert not any(word in repr(tables(ben, but=())).lower() for word in (secret.lower(), "hidden"))
    everything = ben.memories(None, all_projects=True)
    assert all(ben.history(each.id) and each.said_at.year == 2026 and each.origin != "summary" for each in everything)
    assert [each.id for each in ben.memories("pending")] in [review.memory_ids for review in ben.reviews()]
    assert "link to a memory that is missing (the link was dropped)" in report.skipped


def test_a_memory_revived_by_hand_does_not_stand_beside_its_successor(ana, ben, tmp_path):
    edited = [each | {"status": "active"} if each.get("content") == "We use npm." else each for each in records(ana)]
    take(ben, as_file(tmp_path, edited))
    assert [text for text in contents(ben) if "npm" in text] == ["We use pnpm."]
