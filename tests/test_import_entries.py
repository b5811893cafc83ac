"""Home-made stores and mem0, and what holds for every imported memory."""

import gzip
import itertools
import json
import subprocess
import sys
from compression import zstd
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.foreign import MAY, by_project, database, keywords_only, lines, stored, write

from holdover import InputError
from holdover.sources.times import read_time

ROWS = [
    {"id": 1, "type": "decision", "content": "We use pnpm, never npm", "tags": ["tooling", "db"], "project": "shop"},
    {"id": 2, "type": "todo", "content": "续订 café 的证书", "tags": [], "project": "blog"},
]
TABLE = """id,type,content,tags,project
1,decision,"We use pnpm, never npm","tooling,db",shop
2,todo,续订 café 的证书,,blog
"""


@pytest.fixture
def mem(clock):
    with keywords_only(clock=clock) as memory:
        yield memory


@pytest.fixture
def take(mem, machine):
    return lambda content, name="a.json", **options: mem.import_from(write(machine.home / name, content), **options)


def only(mem):
    (memory,) = mem.memories(status=None, all_projects=True)
    return memory


SAVED = {
    "list.json": ROWS,
    "wrapped.json": {"version": 2, "note": "my export", "data": {"memories": ROWS}},
    "keyed.json": {f"m{row['id']}": row for row in ROWS},
    "grouped.json": {f"{row['type']}s": [row | {"type": None}] for row in ROWS},
    "cased.JSON": [{name.title(): value for name, value in row.items()} for row in ROWS],
    "pasted.json": f"```json\n// mine\n{json.dumps(ROWS)[:-1]},]\n```",
    "powershell.jsonl": lines(ROWS).replace("\n", "\r\n\r\n").encode("utf-16"),
    "misnamed.txt": lines(ROWS),
    "a.jsonl.gz": gzip.compress(lines(ROWS).encode()),
    "a.csv.zst": zstd.compress(TABLE.encode()),
    "excel.csv": "\ufeffsep=;\r\nMy memories;;\r\n\r\nID; Type ;Content;Tags;Project\r\n"
    '1;Decision;We use pnpm, never npm;"[""tooling"", ""db""]";shop\r\n;;;;\r\n2;TODO;续订 café 的证书;NULL;blog',
    "pandas.tsv": "\ttype\tcontent\ttags\tproject\n0\tdecision\tWe use pnpm, never npm\t['tooling', 'db']\tshop\n"
    "1\t待办\t续订 café 的证书\t[]\tblog\n",
    "a.db": None,
}


@pytest.mark.parametrize("name", SAVED)
def test_a_store_reads_the_same_however_it_was_saved(mem, machine, name):
    path = machine.home / name
    if SAVED[name] is None:
        database(path, memories=[row | {"tags": json.dumps(row["tags"])} for row in ROWS])
    else:
        write(path, SAVED[name])
    assert mem.import_from(path).memories == 2
    todo, rule = sorted(mem.memories(all_projects=True), key=lambda each: each.project)
    assert (todo.content, todo.type, todo.project, todo.origin) == ("续订 café 的证书", "todo", "blog", "import")
    assert (rule.content, rule.type, rule.project) == ("We use pnpm, never npm", "decision", "shop")
    assert {"tooling", "database"} <= set(rule.tags)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", lines(ROWS) + '{"content": "cut', "line 3, column 13: bad JSON"),
        ("a.json", json.dumps(ROWS, indent=1)[:-2], "the file ends too soon"),
        ("a.json", [*ROWS, {"id": 3}], r'entry 3 \(line 19\): it has no "content"'),
        ("a.json", [*ROWS, 7], "entry 3 .* not an object"),
        ("a.json", [*ROWS, {"content": ["x"]}], "entry 3 .* not text"),
        ("a.json", [*ROWS, {"content": "x", "created_at": "soon"}], "entry 3 .* 'soon' as a time"),
        ("a.json", [*ROWS, {"content": "x", "importance": "very"}], "entry 3 .* as an importance"),
        ("a.json", [*ROWS, {"content": "x", "status": "meh"}], "entry 3 .* status 'meh' is unknown"),
        ("a.json", [*ROWS, {"content": "x", "project": "p" * 300}], "entry 3 .* project's name"),
        ("a.json", '[{"content": ' + "[" * 500_000, "nested too deeply"),
        ("a.json", [{"role": "user", "content": "Hello"}], "no format"),
        ("a.csv", TABLE + "3,fact,One, two,ci,shop\n", "line 4: it has more cells"),
        ("a.csv", TABLE + '3,fact,"Never closed\n4,fact,More\n', "line 4: bad CSV"),
        ("a.csv", TABLE.encode("gbk"), "line 3: this is not UTF-8"),
        ("a.csv", "content,date\nOne thing,01/02/2026\n", "line 2: '01/02/2026' could have the day or the month"),
        ("a.csv", "id,type\n1,fact\n", "a column named content"),
        ("a.csv.gz", gzip.compress(TABLE.encode())[:-9], "Cannot read"),
        ("a.db", b"SQLite format 3\0" + b"x" * 200, "Cannot read the database"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_malformed_file_names_the_place_and_changes_nothing(mem, take, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}|{message}.*{name}"):
        take(content, name)
    assert (stored(mem), mem.projects()) == ([], [])


def test_what_has_nothing_to_import_is_passed_over_with_its_reason_and_place(mem, take):
    rows = [{"content": " "}, {"content": "<private>mine</private>"}, {"content": "Gone", "status": "deleted"}]
    report = take(lines([*rows, ROWS[0]]), "a.jsonl")
    assert (report.memories, report.formats, report.projects) == (1, {"JSON entries": 1}, ["shop"])
    assert {reason: place[-6:] for reason, place in report.places.items()} == {
        "entry with no text": "line 1",
        "entry that holds only a secret or private text": "line 2",
        "entry that was deleted": "line 3",
    }


@pytest.mark.parametrize(
    "written",
    [
        1778248560, "1778248560000", 1778248560000000, "2026-05-08 13:56:00", "2026-05-08T21:56:00+08:00",
        "2026/5/8 13:56", "8.5.2026 13:56", "May 8, 2026 1:56 PM", "2026年5月8日 13:56", "2026-05-08 13:56:00 UTC",
        "Fri May 08 2026 21:56:00 GMT+0800 (China Standard Time)", "Fri, 08 May 2026 13:56:00 GMT", "46150.5805556",
    ],
)  # fmt: skip
def test_a_time_as_it_is_written(written):
    assert read_time(written) == datetime(2026, 5, 8, 13, 56, tzinfo=UTC)


@pytest.mark.parametrize("written", ["May 8", "13:56", 7, "2026", True, "2026-13-45", "9" * 400])
def test_what_is_not_a_whole_date_is_refused(written):
    with pytest.raises(InputError):
        read_time(written)


@pytest.mark.parametrize(("other", "month"), [("25/01/2026", 2), ("01/25/2026", 1)])
def test_one_date_shows_how_the_others_are_written(mem, take, other, month):
    take(f"content,date\nShelves are oak,01/02/2026\nLunch is at noon,{other}\n", "a.csv")
    assert mem.recall("shelves")[0].memory.said_at.month == month


@pytest.mark.parametrize(
    ("theirs", "ours"), [([1, 5], [1, 5]), ([0.1, 1.0], [2, 4]), ([5, 10], [3, 4]), (["Low", "high"], [2, 4])]
)
def test_only_our_own_scale_pins_or_expires(mem, take, theirs, ours):
    texts = ["Shelves are oak", "Lunch is at noon"]
    take([{"content": text, "importance": each, "date": MAY} for text, each in zip(texts, theirs, strict=True)])
    assert [mem.recall(text)[0].memory.importance for text in texts] == ours


def test_status_source_and_times_are_kept(mem, take):
    take(
        [
            {"content": "We use npm", "status": "superseded", "created_at": MAY},
            {"content": "We use pnpm", "created_at": MAY, "updated_at": MAY + 60, "source": "standup"},
            {"content": "Renew the domain", "type": "todo", "status": "Completed"},
            {"content": "Paint the shed", "type": "todo", "status": "pending"},
            {"content": "Shelves are oak", "archived": True},
            {"content": "Lunch is at noon", "type": "fact", "status": "draft"},
        ]
    )
    assert stored(mem, "active") == ["Paint the shed", "We use pnpm"]
    assert stored(mem, "archived") == ["Renew the domain", "Shelves are oak"]
    old, new = mem.history(mem.recall("pnpm")[0].memory.id)
    assert (old.content, new.source_session) == ("We use npm", "standup")
    assert (new.created_at.timestamp(), new.said_at.timestamp()) == (MAY, MAY + 60)
    mem.resolve(mem.reviews()[0].id, accept=True)
    assert "Lunch is at noon" in stored(mem, "active")


def test_mem0(mem, take, machine):
    row = {"id": "a", "memory": "Is vegetarian", "hash": "f", "user_id": "ana", "categories": ["food"]}
    row |= {"metadata": {"project": "diet"}, "created_at": "2025-05-08T01:30:36.275141-07:00", "updated_at": None}
    output = {"results": [row], "relations": [{"source": "ana", "relationship": "likes", "target": "tea"}]}
    report = take(output)
    assert (report.formats, report.skipped) == ({"mem0 memories": 1}, {"item that is not a memory": 1})
    assert (only(mem).project, "food" in only(mem).tags) == ("diet", True)

    output["results"].append(row | {"memory": "Likes steak", "user_id": "bo"})
    with pytest.raises(InputError, match=r"2 users \(ana, bo\)"):
        take(output)
    with keywords_only(user="bo") as his:
        his.import_from(machine.home / "a.json")
        assert stored(his) == ["Likes steak"]


@pytest.mark.parametrize("together", [True, False], ids=["one file", "three files"])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_npm_yarn_and_pnpm_in_any_order(mem, take, order, together):
    rows = [{"content": f"We use {('npm', 'yarn', 'pnpm')[n]}", "created_at": MAY + n * 86_400} for n in order]
    for part in [rows] if together else [[row] for row in rows]:
        take(part)
    (hit,) = mem.brief().hits
    assert [each.content for each in mem.history(hit.memory.id)] == ["We use npm", "We use yarn", "We use pnpm"]


@pytest.mark.parametrize("dated", [{}, {"created_at": MAY}], ids=["undated", "dated"])
@pytest.mark.parametrize("since", ["nothing", "forget", "erase", "replace", "revise", "move", "erase_project"])
def test_a_repeat_changes_nothing_whatever_happened_since(mem, take, clock, since, dated):
    rows = [{"content": "We use npm", "project": "shop"} | dated]
    take(rows)
    {
        "nothing": lambda id: None,
        "forget": mem.forget,
        "erase": mem.erase,
        "replace": lambda id: mem.in_project("shop").remember("We use pnpm"),
        "revise": lambda id: mem.revise(id, "Shelves are oak"),
        "move": lambda id: mem.move_project("shop", "store"),
        "erase_project": lambda id: mem.erase_project("shop"),
    }[since](only(mem).id)
    before = mem.memories(status=None, all_projects=True)
    clock.advance(days=1)
    assert take(lines(rows), "renamed.jsonl").skipped == {"entry that was imported before": 1}
    assert mem.memories(status=None, all_projects=True) == before


def test_a_copy_of_what_is_known_raises_no_confidence(mem, take):
    known = mem.remember("We use pnpm")
    assert take([{"content": "we use pnpm.", "created_at": MAY}]).memories == 0
    assert (only(mem).confidence, only(mem).said_at) == (known.confidence, known.said_at)


def test_an_undated_entry_neither_overrules_the_person_nor_undoes_their_forgetting(mem, take, clock):
    mem.remember("We use pnpm")
    mem.forget(mem.remember("Shelves are oak").id)
    clock.advance(days=1)
    take(["We use npm", "Shelves are oak"])
    assert (stored(mem, "active"), stored(mem, "pending")) == (["We use pnpm"], ["We use npm"])
    assert [each.kind for each in mem.reviews()] == ["conflict"]


def test_projects_are_kept_apart(mem, take):
    homes = ["/w/a/api", "/w/b/api", "项目甲", "项目乙", "a-b", "a/b", "C:\\w\\api"]
    take([{"content": f"The port is {8000 + number}", "project": home} for number, home in enumerate(homes)])
    assert len(set(by_project(mem).values())) == len(homes)


def test_a_named_project_takes_all_but_the_global_and_the_excluded(machine):
    rows = [*ROWS, {"content": "Shelves are oak", "scope": "global"}]
    with keywords_only(project="mine", exclude=["blog"]) as memory:
        assert memory.import_from(write(machine.home / "a.json", rows)).skipped == {"entry of an excluded project": 1}
        assert by_project(memory) == {"We use pnpm, never npm": "mine", "Shelves are oak": None}


def test_foreign_tags_are_kept_and_do_not_flood_the_review(mem, take):
    take([{"content": f"Shelf {n} is oak", "tags": ["wood", *(f"t{n}x{m}" for m in range(9))]} for n in range(30)])
    asked = [each.tag for each in mem.reviews() if each.kind == "tag"]
    assert (len(asked), "wood" in asked) == (10, True)
    assert [hit.content for hit in mem.recall("shelf", tags=["t29x3"])] == ["Shelf 29 is oak"]


def test_entries_cost_no_call_to_a_language_model(with_llm, api, clock, machine):
    memory = with_llm(embedding=False, upkeep=False)
    memory.import_from(write(machine.home / "a.json", [*ROWS, {"content": "We use yarn"}]))
    clock.advance(days=1)
    memory.work()
    assert (len(stored(memory)), api.requests) == (3, [])


def test_a_text_past_the_limit_is_cut_into_several(mem, take):
    words = [f"word{number}" for number in range(2_000)]
    take([{"content": " ".join(words)}])
    assert sorted(" ".join(stored(mem)).split()) == sorted(words)


def test_a_killed_import_goes_on_where_it_stopped(mem, machine):
    path = write(machine.home / "a.json", [{"content": f"Shelf {number} is oak"} for number in range(70)])
    dying = "import holdover, os\n"
    dying += f"holdover.Holdover(embedding=False).import_from({str(path)!r}, progress=lambda *_: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", dying], check=False).returncode == 9
    assert (len(stored(mem)), mem.import_from(path).memories, len(set(stored(mem)))) == (50, 20, 70)


NAMES = st.sampled_from("content type tags project importance status source date metadata title user_id".split())  # noqa: SIM905
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.text(max_size=6)
    | st.sampled_from(["[", "/\ud83d", "1/1/1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)


@given(st.dictionaries(NAMES, VALUES, max_size=3))
def test_an_entry_of_any_shape_is_taken_or_refused_by_its_place(take, fields):
    try:
        report = take([{"content": "Shelves are oak"} | fields])
    except InputError as error:
        assert "entry 1" in str(error)
    else:
        assert report.memories + sum(report.skipped.values()) == 1
