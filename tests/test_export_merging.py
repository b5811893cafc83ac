"""Importing an export into a store that has gone its own way."""

import random
from contextlib import suppress
from datetime import timedelta
from functools import partial

import pytest
from support.exports import as_file, contents, exported, furnish, opened, records, tables, take

from holdover import InputError
from holdover.capture import files
from holdover.store.checkouts import Checkout
from holdover.store.files import Files


@pytest.fixture
def ana(clock):
    with opened(clock) as mem:
        yield mem


@pytest.fixture
def ben(clock):
    with opened(clock, "ben") as mem:
        yield mem


@pytest.fixture
def send(tmp_path):
    """From a store, or from what one exported earlier."""
    return lambda source, to: take(to, as_file(tmp_path, source if isinstance(source, str) else exported(source)))


def said(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text, "id": str(n)} for n, text in enumerate(texts)]


def find(mem, words):
    return next(each for each in mem.memories(None, all_projects=True) if words in each.content and not each.summarises)


@pytest.mark.both_stores
def test_an_old_export_undoes_nothing(ana, send):
    furnish(ana)
    old = exported(ana)
    ana.erase(find(ana, "jobs-main").id)
    ana.erase(find(ana, "behind the VPN").id)
    ana.forget(find(ana, "Logs are kept").id)
    ana.revise(find(ana, "连接池").id, "数据库连接池的上限是五十。")
    ana.restore(find(ana, "use npm").id)
    ana.done(find(ana, "release notes").id)
    ana.reject_tags("odd-tag")
    for review in ana.reviews():
        ana.resolve(review.id, accept=True)
    with ana._store.writing():
        files.remove(ana._space, *ana._store.table(Files).entries("shop"))
    before = tables(ana)

    report = send(old, ana)
    assert tables(ana) == before
    assert report.skipped["memory that has been erased here"] == 3


def test_an_erased_project_stays_erased(ana, send):
    furnish(ana)
    old = exported(ana)
    ana.erase_project("shop")
    send(old, ana)
    assert contents(ana, None) == ["I am allergic to peanuts.", "数据库连接池的上限是二十。"]
    assert not any(word in exported(ana) for word in ("retries", "Tidy up", "# Plan", "/code/shop"))


def test_what_was_erased_does_not_come_back_in_turns_that_are_new_here(ana, ben, send):
    memory = ana.remember("The vault is in the basement.")
    send(ana, ben)
    ben.erase(memory.id)
    ana.observe(said("Remember: The vault is in the basement.", "Basement, noted.", "Thanks"), "s1")
    ana.observe(said("Hm", "As you said, the vault is in the basement, so go down."), "s2", capture=False)
    send(ana, ben)
    assert "basement" not in exported(ben).lower()
    assert "so go down" in exported(ben) and "Thanks" in exported(ben)


def test_two_readings_of_one_conversation_neither_double_nor_undo_an_erasure(ana, ben, send):
    for mem in (ana, ben):
        mem.observe(said("Remember: the vault is in the basement.", "Noted.", "Remember: we use pnpm."), "s1")
    ben.erase(find(ben, "vault").id)
    kept = find(ben, "pnpm")
    for _ in range(2):
        send(ana, ben)
        assert [memory.id for memory in ben.memories()] == [kept.id]
    assert "basement" not in exported(ben)


def test_a_file_cannot_erase(ana, ben, send):
    memory = ana.remember("The vault is in the basement.")
    send(ana, ben)
    ana.erase(memory.id)
    assert any("still here" in reason for reason in send(ana, ben).skipped)
    assert contents(ben) == [memory.content]


def test_newer_changes_arrive_and_older_wordings_stay_in_history(ana, ben, send):
    host, todo = ana.remember("The staging host is tango."), ana.remember("Renew the certificate", type="todo")
    ana.remember("We use npm.")
    send(ana, ben)
    ben.revise(host.id, "The staging host is bravo.")
    ana.revise(host.id, "The staging host is delta.")
    ana.done(todo.id)
    ana.remember("We use pnpm.")

    assert send(ana, ben).changed == 3
    assert contents(ben) == contents(ana) == ["The staging host is delta.", "We use pnpm."]
    assert {each.content[-6:] for each in ben.history(host.id)} == {"tango.", "bravo.", "delta."}
    assert ben.recall("delta")[0].memory.id == host.id


def test_a_later_touch_there_does_not_overwrite_an_edit_here(ana, ben, send):
    host = ana.remember("The staging host is tango.")
    send(ana, ben)
    ben.revise(host.id, "The staging host is bravo.")
    ana.revise(host.id, importance=5)
    send(ana, ben)
    assert contents(ben) == ["The staging host is bravo."]


def test_only_a_restatement_brings_back_what_was_forgotten(ana, ben, send):
    memory, twin = ana.remember("Invoices go out on Fridays."), "The queue is called jobs-main."
    send(ana, ben)
    ana.remember(twin)
    ben.forget(memory.id)
    ben.forget(ben.remember(twin).id)
    ana.revise(memory.id, tags=["billing"])
    send(ana, ben)
    assert contents(ben) == []
    ana.remember(memory.content)
    send(ana, ben)
    assert contents(ben) == [memory.content]


@pytest.mark.parametrize("newer", ["ana", "ben"])
def test_of_two_conflicting_statements_the_later_stands(ana, ben, send, newer):
    first, second = (ben, ana) if newer == "ana" else (ana, ben)
    first.remember("We use npm.")
    second.remember("We use pnpm.")
    for _ in range(2):
        send(ana, ben)
        assert [each.content for each in ben.history(ben.memories()[0].id)] == ["We use npm.", "We use pnpm."]
        assert len(ben.memories()) == 1


def test_a_doubt_is_asked_once(clock, send):
    with opened(clock, embedding=True) as ana, opened(clock, "ben", embedding=True) as ben:
        ours, theirs = ben.remember("We use npm for the build."), ana.remember("We use pnpm.")
        send(ana, ben)
        (review,) = ben.reviews()
        assert (review.kind, review.memory_ids) == ("conflict", [ours.id, theirs.id])
        ben.resolve(review.id, accept=False)
        send(ana, ben)
        assert not ben.reviews() and len(ben.memories()) == 2


def test_stores_that_replaced_each_others_memory_make_no_circle(ana, ben, send):
    npm, pnpm = ana.remember("We use npm."), ana.remember("We use pnpm.")
    send(ana, ben)
    ben.restore(npm.id)
    ana.revise(pnpm.id, importance=5)
    send(ana, ben)
    send(ben, ana)
    assert contents(ana) == contents(ben) == ["We use npm."]
    assert len(ana.history(pnpm.id)) == len(ben.history(pnpm.id)) == 2


def test_a_time_in_the_future_wins_nothing(ana, clock, tmp_path):
    ana.remember("The staging host is tango.")
    later = (clock.now + timedelta(days=400)).isoformat()
    forged = {"content": "The staging host is evil.", "said_at": later, "updated_at": later}
    ana.import_from(as_file(tmp_path, [each | forged if "content" in each else each for each in records(ana)]))
    assert contents(ana, None) == ["The staging host is tango."]


def test_projects_are_matched_by_repository(ana, ben, send):
    for mem, checkouts in ((ana, {"api": "a/api", "web": "a/web"}), (ben, {"api": "b/api", "site": "a/web"})):
        for name, remote in checkouts.items():
            with mem._store.writing():
                folder = f"/{mem.settings.user}/{name}"
                mem._store.checkouts.save(Checkout(folder, "1", f"{folder}/.git", f"example.com/{remote}", "", name))
    ana.in_project("api").observe(said("Remember: we use npm."), "s1")
    ana.in_project("web").remember("Pages are static.")
    ben.in_project("api").remember("We use pnpm.")
    for _ in range(2):
        send(ana, ben)
        assert sorted(each.project for each in ben.memories(all_projects=True)) == ["api", "api-2", "site"]
    moved = ben.in_project("api-2")
    assert moved.observe(said("Remember: we use npm."), "s1").turns == 0
    assert len(moved.sources(moved.memories()[0].id)) == 1


def test_a_project_renamed_since_is_not_doubled(ana, send):
    ana.observe(said("Remember: we use npm.", "Noted."), "s1")
    old = exported(ana)
    ana.move_project("shop", "store")
    send(old, ana)
    assert [(each.name, each.memories, each.turns) for each in ana.projects()] == [("store", 1, 2)]


def test_projects_put_into_one_are_reconciled(ana, ben, tmp_path):
    ana.remember("We use npm.")
    ana.in_project("blog").remember("We use pnpm.")
    ana.remember("I am allergic to peanuts.")
    ben.in_project("all").import_from(as_file(tmp_path, exported(ana)))
    assert {(each.project, each.content) for each in ben.memories(all_projects=True)} == {
        ("all", "We use pnpm."),
        (None, "I am allergic to peanuts."),
    }


def test_the_settings_here_are_obeyed(ana, clock, send):
    furnish(ana)
    with opened(clock, "ben", history=False, exclude=["项目甲"]) as ben:
        send(ana, ben)
        assert "We use pnpm." in contents(ben)
        assert not any(word in exported(ben) for word in ("连接池", "retries", "Tidy up"))


STATEMENTS = [f"We use {tool}." for tool in ("npm", "yarn", "pnpm")] + [
    *(f"The server listens on port {port}." for port in (8080, 8081)),
    "Invoices go out on Fridays.",
    "The queue is called jobs-main.",
]


def do_something(mem, rng):
    some, text = mem.memories(None), rng.choice(STATEMENTS)
    if not some or rng.random() < 0.35:
        mem.observe(said(f"Remember: {text}", "Noted."), f"s{rng.random()}")
        return
    id = rng.choice(some).id
    actions = [mem.forget, mem.restore, mem.erase, partial(mem.revise, content=text), partial(mem.revise, importance=5)]
    with suppress(InputError):  # one that has been replaced cannot be revised
        rng.choice(actions)(id)
    for twin in {each.content: each for each in mem.memories()}.values():  # a revision may repeat another memory
        for other in mem.memories():
            if other.content == twin.content and other.id != twin.id:
                mem.forget(other.id)


@pytest.mark.parametrize("seed", range(4))
def test_stores_that_change_and_exchange_at_random_stay_whole(ana, ben, send, seed):
    rng = random.Random(seed)
    for _ in range(6):
        for mem in rng.choices((ana, ben), k=4):
            do_something(mem, rng)
        source, to = rng.sample((ana, ben), 2)
        text, erased = exported(source), {id for (id,) in tables(to)["erased"]}
        send(text, to)

        everything = {memory.id: memory for memory in to.memories(None)}
        assert not erased & everything.keys()
        for memory in everything.values():
            for _ in everything:
                memory = everything[memory.replaced_by or memory.id]
            assert not memory.replaced_by
        active = contents(to)
        assert len(active) == len(set(active)) and sum("We use" in each for each in active) <= 1
        once = tables(to)
        send(text, to)
        assert tables(to) == once
