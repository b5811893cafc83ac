import gzip
import json

import pytest
from support.scripted_llm import finds

from holdover import InputError

KIOSK = "How come the form is unusable on the kiosk, given it has no keyboard?"
ROWS = [
    {"text": "We use pnpm here.", "keep": True, "lang": "en"},
    {"text": "ok, let's do vite", "before": "I suggest vite.", "keep": True, "lang": "en"},
    {"text": "Good morning!", "keep": True, "lang": "en"},
    {"text": "我们用 pnpm", "keep": False, "lang": "zh"},
    {
        "lang": "zh",
        "turns": [
            {"role": "user", "text": "你好"},
            {"role": "assistant", "text": "你好"},
            {"role": "user", "text": "继续"},
        ],
    },
    {"operation": "delete", "turns": [{"role": "user", "text": "Forget it.", "keep": True}]},
]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)
SCORES = [("en", 3, 0.6667, 0, None), ("zh", 0, None, 3, 0.3333)]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", LINES.encode()),
        (
            "a.jsonl",
            ("\ufeff" + LINES.replace("\n", "\r\n\r\n").replace('"text"', '"Text"').replace("true", '"Yes"')).encode(),
        ),
        ("a.JSONL.GZ", gzip.compress(LINES.encode())),
    ],
    ids=["clean", "as saved", "gzipped"],
)
def test_scores_and_mistakes(mem, machine, name, data):
    (machine.home / name).write_bytes(data)
    report = mem.evaluate_capture(machine.home / name)
    assert report.scores == SCORES
    assert [each[1:] for each in report.mistakes] == [("missed", "Good morning!"), ("junk", "我们用 pnpm")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (LINES.encode() + b'\n{"text": "x"}', "line 7: keep"),
        (b'{"text": "x", "keep": true}\n{"text"', "line 2: this is not JSON"),
        (b"[]", "one JSON object"),
        (LINES.encode("utf-16"), "UTF-8"),
        (b"\n", "no examples"),
    ],
    ids=range(5),
)
def test_a_bad_file_names_the_place_before_anything_is_spent(with_llm, api, machine, data, cause):
    (machine.home / "a.jsonl").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        with_llm().evaluate_capture(machine.home / "a.jsonl")
    assert api.requests == []


def test_a_language_model_is_scored_counted_and_its_failures_told(machine, api):
    machine.configure(f'llm_model = "small"\nllm_url = "{api.url}/v1"\ncapture_threshold = 1')
    (machine.home / "a.jsonl").write_text(json.dumps({"text": KIOSK, "keep": True}))
    assert "kept 0.000 of 1" in machine.ok("eval", "capture", "a.jsonl")
    api.script.extend([finds("The kiosk has no keyboard.", "it has no keyboard"), 401])
    report = machine.json("eval", "capture", "a.jsonl", "--llm", "openai")
    assert (report["scores"][0]["kept"], report["tokens"], machine.json("status")["llm"]["tokens_today"]) == (
        1,
        110,
        110,
    )
    assert "401" in machine.error("eval", "capture", "a.jsonl", "--llm", "openai")
    assert machine.json("list", "--all") == []
