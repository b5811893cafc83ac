import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sessions import Session, contents, said

from holdover import Holdover, InputError, NotFoundError
from holdover.capture.drafts import draft

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def opened(clock):
    """By keywords, and tidied only on request."""
    memories = []

    def open_it(**more):
        given = {"project": "shop", "embedding": False, "upkeep": False, "backup_days": 0, "summaries": False}
        memories.append(Holdover(clock=clock, **given | more))
        return memories[-1]

    yield open_it
    for memory in memories:
        memory.close()


def slip_in(mem, content, **fields):
    """Without reconciling, as a restored export arrives."""
    new = draft(mem._space, content, "person", mem._store.now())
    with mem._store.writing():
        mem._store.memories.add(new.memory._replace(**fields), new.encoded)
    return mem.get(new.memory.id)


def everything(mem):
    memories = mem.memories(None, all_projects=True)
    state = {each.id: (each._replace(replaces=set(each.replaces)), mem.sources(each.id)) for each in memories}
    return state, sorted((each.kind, each.memory_ids) for each in mem.reviews())


@pytest.mark.parametrize(
    ("fields", "days", "action"),
    [
        ({"importance": 1}, 29, None),
        ({"importance": 1}, 31, "expired"),
        ({"importance": 3}, 89, None),
        ({"importance": 3}, 91, "unused"),
        ({"importance": 3, "used_count": 1}, 170, None),
        ({"importance": 3, "used_count": 1, "confidence": 0.5}, 91, "doubtful"),
        ({"importance": 4}, 170, None),
        ({"importance": 1, "type": "preference"}, 170, None),
        ({"importance": 2, "sensitive": True}, 170, None),
    ],
)
def test_what_ages(opened, clock, fields, days, action):
    mem = opened()
    memory = slip_in(mem, "The invoices go out from Leeds.", **{"type": "fact"} | fields)
    clock.advance(days=days)
    assert mem.tidy().counts == ({action: 1} if action else {})
    assert (mem.get(memory.id).status, mem.get(memory.id).reason) == (
        ("archived", "aged") if action else ("active", None)
    )


def test_capacity_takes_the_weakest_of_one_project_and_never_what_matters(opened, clock):
    mem = opened(capacity=3)
    weak = slip_in(mem, "The printer is upstairs.", importance=2, type="fact")
    used = slip_in(mem, "The kettle is downstairs.", importance=2, type="fact", used_count=9)
    lasting = [slip_in(mem, f"{name} owns billing.", importance=4) for name in ("Finance", "Legal")]
    other = slip_in(mem.in_project("blog"), "The scanner is broken.", importance=2, type="fact")
    assert mem.tidy().changes == [("capacity", [weak.id])]
    assert {each.id for each in mem.memories(all_projects=True)} == {each.id for each in [used, other, *lasting]}
    opened(capacity=1).tidy()
    assert {each.id for each in mem.memories()} == {each.id for each in lasting}


def test_a_strong_match_or_saying_it_again_brings_an_aged_memory_back(mem, clock):
    asked = mem.remember("The warehouse in Leeds closes at six.", type="fact", importance=2)
    restated = mem.remember("The invoices are printed on green paper.", type="fact", importance=2)
    clock.advance(days=100)
    mem.tidy()
    assert not mem.context("Write a haiku about rain")
    faint = mem.recall("opening hours", status="archived")[0].relevance
    with Holdover(project="shop", clock=clock, relevance_floor=1.5 * faint) as strict:
        assert contents(strict.recall("opening hours"))[0] == asked.content
    assert mem.memories() == []
    assert contents(mem.context("When does the Leeds warehouse close?").hits) == [asked.content]
    assert mem.remember(restated.content).id == restated.id
    assert mem.tidy().counts == {}
    assert len(mem.memories()) == len(mem.memories(None)) == 2


def test_an_aged_statement_that_is_reversed_does_not_come_back(mem, clock):
    mem.remember("We use npm.", importance=3)
    clock.advance(days=100)
    run = mem.tidy()
    mem.remember("We use pnpm now.")
    assert mem.undo_tidy(run.id)[1:] == (0, 1)
    assert contents(mem.context("Do we use npm?").hits) == ["We use pnpm now."]


@pytest.mark.both_stores
def test_duplicates_merge_into_the_fuller_and_part_again(opened, clock):
    mem = opened()
    mem.observe(said("Remember: we use pnpm."))
    brief = mem.memories()[0]
    clock.advance(days=1)
    fuller = slip_in(mem, "We use pnpm, because it is faster.", tags=["speed"], importance=2, used_count=2)
    for text in ("The API listens on port 8080.", "The admin listens on port 8081.", "我们用 pnpm 管理依赖"):
        slip_in(mem, text)
    slip_in(mem.in_project("blog"), "We use pnpm.")
    before = everything(mem)

    assert mem.tidy().changes == [("merged", [fuller.id, brief.id])]
    merged = mem.get(fuller.id)
    assert (merged.importance, merged.used_count, merged.replaces) == (brief.importance, 2, (brief.id,))
    assert set(merged.tags) == {"speed", *brief.tags}
    assert contents(mem.sources(merged.id)) == ["Remember: we use pnpm."]

    mem.undo_tidy()
    assert everything(mem) == before
    clock.advance(days=30)
    assert mem.tidy().counts == {}


def test_stale_things_are_asked_about_a_few_at_a_time(opened, clock):
    mem = opened()
    launch = mem.remember("The launch is on 2026-06-01.", type="fact", importance=4)
    mem.remember("The company was founded on 2019-03-01.", type="fact", importance=4)
    clock.advance(days=40)
    assert mem.tidy().changes == [("stale", [launch.id])]
    mem.resolve(mem.reviews()[0].id, accept=True)
    assert mem.tidy().counts == {}

    for name in ("Billing", "Search", "Checkout", "Mailer", "Gateway"):
        slip_in(mem, f"{name} has a team of its own.", importance=5)
    clock.advance(days=200)
    assert (mem.tidy().counts, mem.tidy().counts) == ({"stale": 5}, {})
    question = mem.reviews()[0]
    mem.resolve(question.id, accept=False)
    assert mem.get(question.memory_ids[0]).reason == "forgotten"


def test_a_question_goes_with_the_last_of_its_memories_and_comes_back_with_it(opened, clock):
    mem = opened()
    old = slip_in(mem, "Reports go to Finance.", importance=2, type="fact")
    clock.advance(days=50)
    new = slip_in(mem, "Legal gets the reports.", importance=2, type="fact")
    mem._store.reviews.add("conflict", old.id, new.id)
    for left in (1, 0):
        clock.advance(days=50)
        assert (mem.tidy().counts, len(mem.reviews())) == ({"unused": 1}, left)
    mem.undo_tidy()
    assert [each.memory_ids for each in mem.reviews()] == [[old.id, new.id]]


@pytest.mark.both_stores
def test_history_is_dropped_only_when_asked_and_stays_dropped(opened, clock):
    mem, old = opened(), said("Remember: the gate code rotates on Mondays. Also, zebra.", id="1", at=clock.now)
    mem.observe(old)
    mem.context("When does the gate code rotate?", session="long gone")
    clock.advance(days=20)
    mem.observe(said("A newer remark about a zebra."), capture=False)
    assert mem.tidy().turns_dropped == 0
    strict = opened(history_days=10)
    assert (strict.tidy(dry_run=True).turns_dropped, strict.tidy().turns_dropped) == (1, 1)
    mem.observe(old)
    assert contents(mem.search_history("zebra")) == ["A newer remark about a zebra."]
    assert len(mem.memories()) == len(mem._store.sessions.shown("long gone")) == 1
    clock.advance(days=31)
    mem.tidy()
    assert not mem._store.sessions.shown("long gone")


def test_an_imported_memory_ages_from_when_it_came(opened, clock, tmp_path):
    (file := tmp_path / "old.json").write_text(
        '[{"id": 1, "type": "fact", "content": "The invoices go out from Leeds.", "created_at": "2024-01-01"}]'
    )
    (mem := opened()).import_from(file)
    assert mem.tidy().counts == {}
    clock.advance(days=91)
    assert mem.tidy().counts == {"unused": 1}


def test_tiers(opened, clock):
    mem = opened()
    cold = slip_in(mem, "Alpha is old.")
    clock.advance(days=31)
    warm, hot = slip_in(mem, "Beta is new."), slip_in(mem, "Gamma is busy.", used_count=2, last_used_at=clock.now)
    assert [mem.tier(each) for each in (hot, warm, cold)] == ["hot", "warm", "cold"]
    assert mem.tidy().tiers == {"hot": 1, "warm": 1, "cold": 1}


def test_what_changes_after_the_plan_is_left_alone(opened, clock, monkeypatch):
    from holdover.upkeep.tidy import run

    mem = opened()
    memory = mem.remember("The kettle is downstairs.", type="fact", importance=2)
    clock.advance(days=100)
    planned = run.plan(mem._space)
    mem.revise(memory.id, importance=5)
    monkeypatch.setattr(run, "plan", lambda space: planned)
    assert (len(planned.changes), mem.tidy().counts, len(mem.memories())) == (1, {}, 1)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_a_dry_run_foretells_the_run_and_undo_gives_everything_back(opened, clock, seed):
    rng, mem = random.Random(seed), opened(user=f"u{seed}-{clock.now:%Y%j}", summaries=True, capacity=8)
    for _ in range(25):
        part, reason = (
            rng.choice(["Billing", "Search", "Mail", "Chat", "Maps", "Ads"]),
            rng.choice(["", ", because it is quick"]),
        )
        text = f"{part} {rng.choice(['keeps a ledger', 'runs at night', 'has two owners'])}{reason}."
        fields = {"importance": rng.randint(1, 5), "used_count": rng.randint(0, 1), "tags": rng.sample("abc", 1)}
        slip_in(mem.in_project(rng.choice(["shop", "blog"])), text, type=rng.choice(["fact", "todo"]), **fields)
        clock.advance(days=rng.randint(0, 20))
    before, foretold = everything(mem), mem.tidy(dry_run=True)
    assert everything(mem) == before
    report = mem.tidy()
    assert report.changes
    assert (report.changes, report.tiers) == (foretold.changes, foretold.tiers)
    assert mem.tidy_report(report.id).changes == report.changes
    assert mem.tidy(dry_run=True).counts == {}
    assert mem.undo_tidy()[1:] == (len(report.changes), 0)
    assert everything(mem) == before


def test_what_was_undone_is_not_done_again_and_undo_says_what_is_wrong(opened, clock):
    mem = opened()
    with pytest.raises(NotFoundError, match="left to undo"):
        mem.undo_tidy()
    mem.remember("The kettle is downstairs.", type="fact", importance=2)
    clock.advance(days=100)
    run = mem.tidy()
    mem.tidy()
    assert mem.undo_tidy().run == run.id
    clock.advance(days=30)
    assert mem.tidy().counts == {}
    with pytest.raises(InputError, match="already been undone"):
        mem.undo_tidy(run.id)
    with pytest.raises(NotFoundError, match="--log"):
        mem.undo_tidy("nonsense")


def test_the_library_tidies_by_itself_once_a_day(opened, clock):
    mem = opened(upkeep=True)
    old = mem.remember("The kettle is downstairs.", type="fact", importance=2)
    mem.observe(said("Hello."))
    assert mem.tidy_reports() == []
    clock.advance(days=100)
    opened(upkeep=False).observe(said("Still here."))
    assert mem.tidy_reports() == []
    for text in ("Good morning.", "Good afternoon."):
        mem.observe(said(text))
    assert (len(mem.tidy_reports()), mem.get(old.id).reason) == (1, "aged")
    clock.advance(days=-50)
    mem.work()
    assert len(mem.tidy_reports()) == 2


@pytest.mark.sqlite_only
def test_a_session_start_has_it_done_in_the_background_and_the_next_one_tells(machine, opened, monkeypatch):
    monkeypatch.setenv("HOLDOVER_EMBEDDING", "off")
    opened(project=machine.home).remember("The kettle is downstairs.", type="fact", importance=2)
    machine.hook(Session(machine, machine.home).start())
    machine.settle()
    notices = [machine.hook(Session(machine, machine.home).start())[1] for _ in range(2)]
    assert "1 memory archived (1 never used)" in notices[0]
    assert notices[1] == ""
    assert len(machine.json("backup", "list")) == 1


def test_the_command(machine, opened, monkeypatch):
    monkeypatch.setenv("HOLDOVER_EMBEDDING", "off")
    mem = opened()
    mem.remember("The kettle is [red]downstairs.", type="fact", importance=2)
    assert "The kettle is [red]downstairs." in machine.ok("tidy", "--dry-run")
    assert len(mem.memories()) == 1
    assert "1 memory archived (1 never used)." in machine.ok("tidy")
    (run,) = machine.json("tidy", "--log")
    assert "Undid 1 change" in machine.ok("tidy", "--undo", run["id"])
    assert len(mem.memories()) == 1
    assert "only one of" in machine.error("tidy", "--undo", "--dry-run")
