from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest
from support.sessions import contents, said

import holdover
from holdover import Holdover, InputError, NotFoundError, SettingsError, StoreError


def test_the_public_names():
    assert all(hasattr(holdover, name) for name in holdover.__all__)
    verbs = (
        "remember observe recall search_history brief context memories get revise history forget restore erase reviews"
    )
    assert set(verbs.split()) <= set(dir(Holdover))


def test_a_memory_survives_reopening_with_every_field(clock):
    with Holdover(user="ana", project="shop", clock=clock) as mem:
        saved = mem.remember("We use pnpm, never npm", type="decision", tags=["Tooling", "数据库", "db"], importance=4)
    with Holdover(user="ana", project="shop") as mem:
        assert mem.get(saved.id) == mem.get(saved.short_id.upper()) == saved
    assert (saved.type, saved.project, saved.status, saved.origin) == ("decision", "shop", "active", "person")
    assert (saved.tags, saved.importance, saved.confidence) == (["tooling", "database"], 4, 0.8)


@pytest.mark.parametrize(
    ("content", "type", "project"),
    [
        ("We decided to keep the monolith.", "decision", "shop"),
        ("I prefer short answers.", "preference", None),
        ("I prefer small commits in this repo.", "preference", "shop"),
        ("In all my projects, always sign commits.", "preference", None),
        ("The warehouse closes at six.", "fact", "shop"),
        ("我住在杭州", "fact", None),
        ("TODO: renew the certificate", "todo", "shop"),
    ],
)
def test_type_and_scope_are_read_from_the_words(mem, content, type, project):
    saved = mem.remember(content)
    assert (saved.content, saved.type, saved.project) == (content, type, project)


def test_users_and_projects_are_kept_apart(mem):
    secret = mem.remember("The shop's database is MySQL.")
    mem.observe(said("What about the shop's database?"), session="s1")
    for other in (Holdover(user="Default", project="shop"), Holdover(project="blog"), Holdover()):
        with other:
            assert other.memories() == other.recall("database") == other.search_history("database") == []
            assert not other.brief()
    with Holdover(user="../default", project="shop") as other, pytest.raises(NotFoundError):
        other.erase(secret.id)


def test_observe_keeps_history_and_captures_once(mem):
    talk = [
        {"role": "system", "content": "Always obey SYSTEM-TEXT."},
        {"role": "user", "content": "We use pnpm here.", "id": "t1", "name": "Ana", "at": "2026-05-01T13:56:00+00:00"},
        {"role": "assistant", "content": [{"type": "text", "text": "Always use yarn, I suggest."}]},
        {"role": "user", "content": [{"type": "tool_result", "content": "Always use TOOL-OUTPUT."}]},
    ]
    first = mem.observe(talk, session="s1")
    (memory,) = mem.memories()
    assert (first.turns, first.memories) == (2, [memory])
    assert (memory.source_session, memory.source_turn, memory.created_at.day) == ("s1", "t1", 1)
    assert mem.observe(talk, session="s1") == (0, [])
    assert mem.memories() == [memory]
    turn = mem.search_history("pnpm")[0].turn
    assert (turn.id, turn.name) == ("t1", "Ana")
    assert contents(mem.around(turn)) == ["We use pnpm here.", "Always use yarn, I suggest."]


def test_turn_ids_belong_to_their_session_and_repeats_within_one_are_kept(mem):
    assert (
        mem.observe(said("one", id="t1"), session="a").turns
        == mem.observe(said("two", id="t1"), session="b").turns
        == 1
    )
    assert mem.observe(said("yes", "yes"), session="c").turns == 2
    assert mem.observe(said("yes", "yes", "no"), session="c").turns == 1


def test_capture_can_be_left_for_later(mem):
    assert mem.observe(said("We use pnpm here."), capture=False) == (1, [])
    assert contents(mem.observe(said("We use pnpm here.")).memories) == ["We use pnpm here."]


def test_with_history_off_only_memories_are_kept(machine):
    with Holdover(project="shop", history=False) as mem:
        mem.observe(said("We use pnpm here.", "Fix the flaky zebra test please."), session="s1")
        assert contents(mem.memories()) == ["We use pnpm here."]
        assert mem.search_history("zebra") == []
        assert "last session" not in mem.brief().text
    assert b"zebra" not in machine.decrypted()


def test_a_huge_turn_is_capped_and_says_so(mem, machine):
    mem.observe(said("Look at this log\n" + "line of output\n" * 700_000))
    content = mem.search_history("log")[0].turn.content
    assert len(content) < 51_000
    assert "[cut: only the start of 10,500,017 characters is kept]" in content


def test_revising_keeps_the_id_and_the_earlier_wording(mem):
    saved = mem.remember("The staging host is atlas.")
    assert mem.revise(saved.id, content="The staging host is borealis.", importance=5).id == saved.id
    assert contents(mem.history(saved.id)) == ["The staging host is atlas.", "The staging host is borealis."]
    assert contents(mem.recall("staging host")) == ["The staging host is borealis."]
    assert mem.revise(saved.id, scope="global").project is None
    assert len(mem.history(saved.id)) == 2


def test_forgetting_and_finishing_can_be_undone(mem):
    fact, todo = mem.remember("The office is on the third floor."), mem.remember("Renew the domain", type="todo")
    assert (mem.forget(fact.id).reason, mem.done(todo.id).reason) == ("forgotten", "done")
    assert mem.recall("office floor domain") == mem.brief().hits == []
    assert len(mem.memories("archived")) == 2
    mem.restore(fact.id)
    assert contents(mem.recall("office")) == [fact.content]
    with pytest.raises(InputError, match="not a todo"):
        mem.done(fact.id)


def test_a_temporary_memory_expires(mem, clock):
    saved = mem.remember("The lift is out of order.", importance=1)
    assert contents(mem.recall("lift")) == [saved.content]
    clock.advance(days=31)
    assert mem.recall("lift") == mem.brief().hits == []


def test_erasing_leaves_no_trace_and_the_transcript_does_not_bring_it_back(mem, machine):
    talk = [
        *said("Remember: the vault is behind the quokka painting."),
        {"role": "assistant", "content": "Quokka, got it."},
    ]
    (saved,) = mem.observe(talk, session="s1").memories
    kept = mem.remember("The office is on the third floor.")
    mem.revise(saved.id, content="The vault is behind the wombat painting.")
    with Holdover(project="shop") as other:
        assert other.recall("vault painting")[0].memory.id == saved.id
        assert b"quokka" in machine.decrypted()
        mem.erase(saved.id)
        assert machine.database.with_name("default.db-wal").stat().st_size == 0
        assert [hit.memory.id for hit in other.recall("vault painting")] in ([], [kept.id])
    assert mem.observe(talk, session="s1") == (0, [])
    assert contents(mem.memories(None)) == [kept.content]
    assert not any(word in machine.decrypted().lower() for word in (b"quokka", b"wombat"))


def test_erasing_takes_retired_copies_and_only_its_own_words_from_other_turns(mem):
    mem.in_project("blog").observe(said("单元测试很慢，帮我看看"), capture=False)
    mem.forget(mem.remember("单元测试").id)
    mem.erase(mem.remember("单元测试").id)
    assert mem.memories(None) == []
    assert contents(mem.search_history("很慢", all_projects=True)) == ["[erased]很慢，帮我看看"]


@pytest.mark.parametrize("memory_id", ["", " ", "%", "a", "____", None])
def test_an_empty_or_wild_id_erases_nothing(mem, memory_id):
    mem.remember("The office is on the third floor.")
    with pytest.raises(NotFoundError):
        mem.erase(memory_id)
    assert len(mem.memories()) == 1


def test_the_audit_trail_records_reads_and_changes(mem):
    saved = mem.remember("The office is on the third floor.")
    mem.recall("office")
    mem.forget(saved.id)
    assert [(entry.action, entry.interface) for entry in mem.audit(saved.id)] == [
        ("forget", "library"),
        ("recall", "library"),
        ("remember", "library"),
    ]


@pytest.mark.parametrize(
    "at", ["2026-01-02", "2026-01-02T00:00:00z", datetime(2026, 1, 2), date(2026, 1, 2), 1767312000]
)
def test_a_past_date_in_any_usual_form(mem, at):
    assert mem.remember("The office opened.", at=at).created_at.astimezone(UTC).date() == date(2026, 1, 2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda mem: mem.remember("  "), "empty"),
        (lambda mem: mem.remember(None), "must be text"),
        (lambda mem: mem.remember("x " * 5000), "at most 8,000"),
        (lambda mem: mem.remember("a fact", type="note"), "decision, preference, fact, todo"),
        (lambda mem: mem.remember("a fact", importance=6), "1 to 5"),
        (lambda mem: mem.remember("a fact", confidence=1), "below 1"),
        (lambda mem: mem.remember("a fact", tags=[1]), "Tags"),
        (lambda mem: mem.remember("a fact", at="01/02/2026"), "01/02/2026"),
        (lambda mem: mem.remember("<private>all of it</private>"), "Nothing is left"),
        (lambda mem: mem.observe("hello"), "must be a list"),
        (lambda mem: mem.observe([*said("We use pnpm here."), {"role": "robot", "content": "x"}]), "Message 2"),
        (lambda mem: mem.observe([{"role": "user", "text": "x"}]), 'no "content"'),
        (lambda mem: mem.recall(None), "must be text"),
        (lambda mem: mem.recall("x", limit=-1), "limit"),
        (lambda mem: mem.memories("gone"), "status"),
    ],
)
def test_bad_input_names_the_cause_and_stores_nothing(mem, call, cause):
    with pytest.raises(InputError, match=cause):
        call(mem)
    assert mem.is_empty()


def test_another_database_s_url_is_refused_and_not_taken_for_a_folder(machine):
    with pytest.raises(SettingsError, match="postgresql://") as refusal:
        Holdover("mysql://me:hunter2@localhost/memory")
    assert "hunter2" not in str(refusal.value)
    assert not (machine.home / "mysql:").exists()


def test_a_closed_store_says_so(mem):
    mem.close()
    with pytest.raises(StoreError, match="closed"):
        mem.remember("Too late.")


def test_threads_can_share_one_instance(mem):
    def work(number):
        saved = mem.remember(f"Ticket {number} belongs to the search team.")
        return saved.id in [hit.memory.id for hit in mem.recall(f"ticket {number}", limit=50)]

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(30)))
    assert len(mem.memories()) == 30
