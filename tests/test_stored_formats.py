"""Stores written by released versions. They are never made again: each later version must open them as they are."""

import shutil
from pathlib import Path

from support.sessions import contents, said

from holdover import Holdover

KEY = "01" * 32


def put_in_place(machine, number):
    machine.database.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).parent / "stores" / f"format-{number}.db", machine.database)


def test_format_1_opens_whole(machine):
    put_in_place(machine, 1)
    with Holdover(project="shop", key=KEY) as mem:
        assert contents(mem.memories()) == ["Renew the domain", "我对花生过敏。", "We use pnpm here."]
        assert contents(mem.history(mem.memories()[-1].id)) == ["We use npm here.", "We use pnpm here."]
        assert [review.kind for review in mem.reviews()] == ["sensitive"]
        for query, found in (("花生", "我对花生过敏。"), ("package manager", "We use pnpm here.")):
            best = mem.recall(query)[0]
            assert (best.memory.content, best.signals["keywords"] > 0) == (found, True)
        assert mem.search_history("peanut allergy")[0].turn.id == "t3"
        assert mem.observe(said("Remember: this turn was erased.", id="t4"), session="s1") == (0, [])


def test_format_2_opens_whole(machine, api, with_llm):
    put_in_place(machine, 2)
    mem = with_llm(key=KEY)
    assert [(each.content, each.tags) for each in mem.memories()] == [
        ("Refunds need a PIN", ["till"]),
        ("Tills print twice", ["retail"]),
    ]
    assert ("retail", True, 1, ["pos"]) in mem.tags()
    assert [(each.kind, each.tag) for each in mem.reviews(spot_checks=True)] == [("tag", "till"), ("recent", None)]
    assert (mem.status().llm.tokens_today, mem.status().llm.unread) == (110, 1)
    mem.work()
    assert "Why is the kiosk slow?" in str(api.requests)


def test_turns_from_before_format_3_rank_as_new_ones_once_the_job_has_run(machine):
    put_in_place(machine, 1)
    with Holdover(project="shop", key=KEY) as mem:
        assert "about_self" not in mem.search_history("peanut allergy")[0].signals
        mem.work()
        assert mem.search_history("peanut allergy")[0].signals["about_self"] > 0
        assert mem.status().without_vectors == 0


def test_format_3_opens_whole(machine):
    put_in_place(machine, 3)
    with Holdover(project="shop", key=KEY) as mem:
        mem.observe(said("Run pnpm add zod.", role="assistant", id="t4"), "s1")  # it was counted once already
        assert [(each.content, each.shown_count, each.used_count) for each in mem.memories()] == [
            ("Receipts are printed on 80 mm paper.", 1, 0),
            ("We use pnpm, never npm.", 1, 1),
        ]
        best = mem.search_history("灯塔看守人养了小猫")[0]  # by the meaning of its last chunk
        assert (best.turn.id, best.signals["keywords"]) == ("t3", 0)


def holds_the_fourth_sample(mem):
    (summary,) = [each for each in mem.memories() if each.summarises]
    assert len(mem.expand(summary.id)) == 3
    assert contents(mem.history(mem.recall("package manager")[0].memory.id)) == ["We use npm.", "We use pnpm now."]
    assert [(each.content, each.reason) for each in mem.memories("archived")] == [("打印机在楼上。", "aged")]
    assert mem.search_history("receipts")[0].turn.id == "t1"
    assert mem.observe(said("Remember: this turn was erased.", id="t2"), session="s1") == (0, [])


def test_format_4_opens_whole(machine, clock):
    put_in_place(machine, 4)
    with Holdover(project="shop", key=KEY, clock=clock, upkeep=False) as mem:
        holds_the_fourth_sample(mem)
        assert mem.undo_tidy().undone == 2
        assert mem.memories("archived") == []


def test_an_export_of_version_1_imports_whole(clock):
    with Holdover(clock=clock, upkeep=False) as mem:
        mem.import_from(Path(__file__).parent / "stores" / "export-1.jsonl")
        holds_the_fourth_sample(mem.in_project("shop"))
