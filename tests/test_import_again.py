"""Importing a store or notes again, after they or their memories have changed."""

import json
from types import SimpleNamespace

import pytest
from support.foreign import MAY, keywords_only, stored, write
from typer.testing import CliRunner

from holdover.interfaces.cli import app
from holdover.store.marks import Marks
from holdover.upkeep.importing import run

TODO = {"content": "Renew the domain", "type": "todo", "created_at": MAY}


@pytest.fixture
def mem(clock):
    with keywords_only(clock=clock) as memory:
        yield memory


@pytest.fixture
def take(mem, machine):
    return lambda content, name="a.md", **options: mem.import_from(write(machine.home / name, content), **options)


@pytest.mark.parametrize("remove", ["erase", "forget"])
def test_a_removed_note_stays_out_under_a_new_heading(mem, take, remove):
    take("## Home\n- The spare key is under the mat\n")
    getattr(mem, remove)(mem.memories()[0].id)
    report = take("## About the flat on Mill Road\n- The spare key is under the mat\n- Bins go out on Monday\n")
    assert stored(mem, "active") == ["About the flat on Mill Road: Bins go out on Monday"]
    assert sum(report.skipped.values()) == 1


def test_the_same_words_under_two_headings_are_two_notes(mem, take):
    assert take("## Kitchen\n- painted green\n## Garden shed\n- painted green\n").memories == 2


@pytest.mark.parametrize(("status", "reason"), [("done", "done"), ("deleted", "forgotten"), ("obsolete", "forgotten")])
def test_what_its_store_has_put_away_since_is_put_away_once(mem, take, status, reason):
    take([TODO], "a.json")
    (memory,), closed = mem.memories(), [TODO | {"status": status}]
    assert (take(closed, "a.json", dry_run=True).changed, mem.get(memory.id).status) == (1, "active")
    assert (take(closed, "a.json").changed, mem.get(memory.id).reason) == (1, reason)
    mem.restore(memory.id)
    assert (take(closed, "a.json").changed, mem.get(memory.id).status) == (0, "active")


def test_a_source_does_not_put_away_what_the_person_has_said_too(mem, take):
    take([{"content": "Shelves are oak"}], "a.json")
    mem.remember("Shelves are oak")
    assert take([{"content": "Shelves are oak", "status": "deleted"}], "a.json").changed == 0


def test_ticking_or_striking_a_note_closes_it_but_only_in_its_own_file(mem, take):
    take("- [ ] Water the plants\n- We deploy on Heroku\n")
    closed = "- [x] Water the plants\n- ~~We deploy on Heroku~~\n"
    assert take(closed, "other.md").changed == 0
    assert take(closed).changed == 2
    assert stored(mem, "active") == []


def test_an_entry_that_is_there_both_closed_and_open_is_open(mem, take):
    for _ in range(2):
        take([TODO | {"status": "done"}, TODO], "a.json")
        assert stored(mem, "active") == [TODO["content"]]


def test_struck_words_a_dated_heading_and_a_todo_label(mem, take):
    take("## 2025-03-04 Call\n- Use ~~MySQL~~ Postgres\n- ~~Lunch is at noon~~ (wrong)\n- TODO: fix `a ~~b~~`\n")
    assert stored(mem) == ["2025-03-04 Call: TODO: fix `a ~~b~~`", "2025-03-04 Call: Use Postgres"]
    assert {str(each.said_at.date()) for each in mem.memories()} == {"2025-03-04"}
    assert ["fix" in each.content for each in mem.memories(type="todo")] == [True]


def test_a_replaced_entry_is_linked_though_it_was_updated_last(mem, take):
    old = {"content": "We use npm", "status": "superseded", "created_at": MAY, "updated_at": MAY + 61}
    take([old, {"content": "We use pnpm", "created_at": MAY + 60}], "a.json")
    assert [each.content for each in mem.history(mem.memories()[0].id)] == ["We use npm", "We use pnpm"]


def test_metadata_that_means_something_else_is_no_fault(mem, take):
    metadata = {"status": "married", "time": "mornings", "importance": "very", "project": "home"}
    assert take({"results": [{"memory": "Runs before work", "metadata": metadata}]}, "a.json").projects == ["home"]


def test_marked_prompts_move_with_an_export_but_not_for_what_was_erased(mem, clock, machine):
    kept, gone = mem.remember("Shelves are oak"), mem.remember("The spare key is under the mat")
    marks = mem._store.table(Marks)
    marks.add(None, "What wood?", [kept.id])
    marks.add(None, "Where is the key?", [gone.id])
    marks.add(None, "Good morning", [])
    mem.export(path := machine.home / "all.jsonl")
    with keywords_only(clock=clock, user="ben") as ben:
        ben.import_from(path)
        assert sorted(ben._store.table(Marks).all(None)) == sorted(marks.all(None))
    mem.erase(gone.id)
    mem.import_from(path)
    assert sorted(marks.all(None)) == [("Good morning", []), ("What wood?", [kept.id])]


def test_an_export_keeps_its_projects_when_imported_from_inside_a_repository(mem, machine, monkeypatch):
    mem.in_project("blog").remember("Posts are written in Markdown", scope="project")
    mem.export(path := machine.home / "all.jsonl")
    monkeypatch.chdir(machine.repository("shop"))
    monkeypatch.setenv("HOLDOVER_EMBEDDING", "false")
    result = CliRunner().invoke(app, ["import", str(path), "--user", "ben", "--json"])
    assert json.loads(result.stdout)["projects"] == ["blog"]


def test_the_lock_is_left_free_between_two_transactions(mem, monkeypatch):
    ticks, pauses = iter([0, 0, 0.08, 0.09, 1, 1]), []
    monkeypatch.setattr(run, "time", SimpleNamespace(monotonic=ticks.__next__, sleep=pauses.append))
    importing = run.Run(mem._space)
    for _ in range(2):
        with importing.writing():
            pass
    assert pauses == [0, pytest.approx(0.03)]
