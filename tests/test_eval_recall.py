import gzip
import json
import shlex
from itertools import product

import pytest

from holdover import Holdover, InputError
from holdover.sources.questions import read_questions

MEMORIES = ["We use pnpm, never npm", "The staging server listens on port 8080", "发票必须保存十年"]
CSV = 'question,expect,history\n"Ports, hosts?",8080|D1:3,\nWho said it?,发票,true\nGood morning,,\n'
ROWS = [
    {"question": "Ports, hosts?", "expect": [8080, "D1:3"]},
    {"Query": "Who said it?", " Evidence": "发票", "history": True, "id": 2},
    {"prompt": "Good morning", "wanted": None},
]
LINES = "\n".join(map(json.dumps, ROWS))
SERVICES, PLACES = ["billing", "search", "mail", "upload", "login", "export", "chat"], ["Oslo", "Lima", "Cairo"]


def written(machine, rows):
    (machine.home / "q.jsonl").write_text("\n".join(json.dumps({"question": q, "expect": e}) for q, e in rows))
    return machine.home / "q.jsonl"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CSV),
        ("a.csv.gz", CSV),
        (
            "a.CSV",
            '\ufeffMy questions;;\r\n\r\n Question ;EXPECT;History\r\nPorts, hosts?;"8080\n D1:3"\r\n;;\r\n'
            "Who said it?;发票;TRUE\r\nGood\xa0morning;N/A;\r\n",
        ),
        (
            "a.txt",
            'id\ttext\tanswer\thistory\n1\tPorts, hosts?\t[8080, "D1:3"]\n2\tWho said it?\t发票\tyes\n3\tGood morning',
        ),
        ("a.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("a.json", json.dumps(ROWS, indent=2)),
    ],
    ids=["csv", "gzipped", "as saved", "tabs", "lines", "array"],
)
def test_every_form_reads_alike(machine, name, text):
    (machine.home / name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    assert [each[1:] for each in read_questions(machine.home / name)] == [
        ("Ports, hosts?", ("8080", "D1:3"), None),
        ("Who said it?", ("发票",), True),
        ("Good morning", (), None),
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", CSV + "Ports, hosts, and more?,8080,", "line 5: more cells"),
        ("a.csv", CSV + "Ports?;8080", "line 5: only one cell"),
        ("a.csv", CSV + '"Ports?,8080\nHosts?,db', "line 5: a quote"),
        ("a.csv", CSV + "Ports?,8080,maybe", "line 5: `history`"),
        ("a.csv", "question,expect,expect\na,b,c", "`expect` is given twice"),
        ("a.csv", "question,label\na,b", "no header"),
        ("a.csv", "question,expect\n" + "a,b\n" * 2001, "more than 2,000"),
        ("a.jsonl", LINES + '\n{"question": "a", "expcet": "b"}', "line 4: `expect` is missing"),
        ("a.jsonl", '{"question": "a"\n' + LINES, "line 1: this is not JSON"),
        ("a.json", '[\n{"question": "a", "expect": null},\n{"question": "a", "expect": true}]', "line 3: `expect`"),
        ("a.json", f"[{json.dumps(ROWS[0])},\n", "line 2: this is not JSON"),
        ("a.jsonl", "\n", "no questions"),
        ("a.xlsx", "PK", "Save the sheet as CSV"),
    ],
    ids=range(13),
)
def test_a_bad_file_names_the_line_and_the_cause(mem, machine, name, text, cause):
    (machine.home / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        mem.evaluate_recall(machine.home / name)


def test_each_kind_of_label_is_scored_and_nothing_changes(mem, machine):
    pnpm, port, _ = map(mem.remember, MEMORIES)
    mem.observe([{"role": "user", "content": "The kiosk has no keyboard.", "id": "t1"}], session="s", capture=False)
    mem.revise(port.id, content="The staging server listens on port 9090")
    mem.forget(mem.remember("Deploys happen on Tuesdays").id)
    rows = [
        ("Should I use npm or pnpm?", [pnpm.short_id.upper(), "yarn"]),
        ("Which port does staging listen on?", port.id),
        ("发票要保存多久？", "保存 十年"),
        ("When do deploys happen?", "ON  tuesdays"),
        ("Who is on call?", "Priya"),
        ("What does the kiosk lack?", "t1"),
        ("Good morning!", None),
        ("Restart the staging server on its port", []),
    ]
    before = mem.memories(None), mem.audit()
    report = mem.evaluate_recall(written(machine, rows))
    assert (mem.audit(), mem.memories(None)) == before[::-1]
    assert report.scores == ((5, 0.6, 0.6, 0.5, 0.6), 0.6, 2, 0.5, (1, 1, 1, 1, 1))
    assert [(each.line, each.detail) for each in report.not_stored] == [(5, "Priya")]
    assert [each[:2] for each in report.mistakes] == [(4, "missed"), (8, "not silent")]
    assert report.warning is None


def test_the_command_warns_of_few_hits_and_still_succeeds(machine):
    machine.ok("remember", MEMORIES[0], "--project", "shop")
    written(machine, [("npm or pnpm?", "pnpm"), ("Who is on call?", "Priya")])
    done = machine.run("eval", "q.jsonl", "--project", "shop", "--mistakes")
    assert (done.returncode, "hit@5 0.500" in done.stdout, "line 2: Who is on call?" in done.stdout) == (0, True, True)
    assert "1 of 2" in done.stderr
    assert "holdover why" in done.stderr
    elsewhere = machine.json("eval", "recall", "q.jsonl", "--project", "blog")
    assert (len(elsewhere["not_stored"]), "0 of 2" in elsewhere["warning"]) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["q.jsonl", "--llm", "off"], "--llm does not apply"),
        (["capture", "q.jsonl", "--tune"], "--tune does not apply"),
        (["capture"], "Give one file"),
        (["q.jsonl", "--tune"], "at least 40 different questions"),
    ],
)
def test_what_cannot_be_done_is_refused(machine, arguments, cause):
    written(machine, [("Good morning!", None)] * 50)
    assert cause in machine.error("eval", *arguments)


def test_tuning_repairs_a_broken_weight_and_then_leaves_it(machine):
    turns, rows = [], []
    for number, (service, place) in enumerate(product(SERVICES, PLACES)):
        turns.append({"role": "user", "content": f"In {place}, {service} runs on port {7000 + number}.", "id": number})
        turns.append({"role": "assistant", "content": "Noted, thanks.", "id": f"r{number}"})
        rows += [(f"Which port has {service} in {place}?", number), (f"{place} {service} port", number)]
    with Holdover(project="shop") as mem:
        mem.observe(turns, session="s", capture=False)
    command = ["eval", written(machine, rows), "--tune", "--project", "shop"]
    machine.ok("config", "weights", "person=-10,use=0.1")

    report = machine.json(*command)
    tuning = report["tuning"]
    assert [change["name"] for change in tuning["changes"]] == ["person"]
    assert report["scores"]["history"]["hit_at_1"] < 0.5 < 0.9 < tuning["scores"]["history"]["hit_at_1"]
    assert tuning["command"] == 'holdover config weights "use=0.1"'
    assert machine.ok(*command).splitlines().count(tuning["command"]) == 1  # so nothing was saved

    machine.ok(*shlex.split(tuning["command"])[1:])
    again = machine.json(*command)
    assert (again["scores"], again["tuning"]["changes"]) == (tuning["scores"], [])


def test_tuning_restores_silence_and_never_spends_it(mem, machine):
    rows = []
    for service, place in zip(SERVICES, [*PLACES, "Kyiv", "Pune", "Bern", "Riga"], strict=True):
        wanted = mem.remember(f"The {service} service is hosted in {place}").id
        rows += [(f"{start} {service} service hosted?", wanted) for start in ("Where is the", "Is the", "How is our")]
        rows += [(f"{start} hosted in {place}?", wanted) for start in ("What is", "Which service is", "Anything")]
    rows += [(f"{words}, {name}!", None) for words, name in product(["Thanks", "Hello", "Good night"], "ABCDE")]
    path = written(machine, rows)

    with Holdover(project="shop", weights="idle=-10") as noisy:
        report = noisy.evaluate_recall(path, tune=True)
    assert [change.name for change in report.tuning.changes] == ["idle"]
    assert report.scores.silent < 0.5 < 0.9 < report.tuning.scores.silent

    # With most small talk labelled as wanting something, a lower floor would gain more than it loses.
    greetings = [(f"Thanks so much, {name}!", [each.id for each in mem.memories()]) for name in range(60)]
    with Holdover(project="shop") as usual:
        report = usual.evaluate_recall(written(machine, rows + greetings), tune=True)
    assert report.scores.shown < 0.5
    assert (report.tuning.scores or report.scores).silent == report.scores.silent
    with Holdover(project="shop", ranking="type-tags-freshness") as preset, pytest.raises(InputError, match="fitted"):
        preset.evaluate_recall(path, tune=True)
