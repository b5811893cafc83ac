"""What the page stands on, without a browser."""

import json
import random
import re
from datetime import timedelta
from typing import get_args

import pytest
from support.served import ok, refused, serving
from support.sessions import said

from holdover import Holdover, InputError, NotFoundError
from holdover.facade.sign_in import SignIn
from holdover.interfaces.web.files import STATIC
from holdover.memory import RELEVANCE, MemoryType, Origin, Reason, ReviewKind, Status, Tier
from holdover.recall.cues import Cue
from holdover.store.backups import BackupKind
from holdover.upkeep.tidy.report import Action

STRINGS = json.loads((STATIC / "strings.json").read_text(encoding="utf-8"))
SCRIPTS = "".join(file.read_text(encoding="utf-8") for file in STATIC.rglob("*.js"))
FACTS = [
    "The billing service listens on port 8080.",
    "Invoices are mailed by the billing service from Dublin on Fridays.",
    "We use pnpm as the package manager.",
    "We use yarn as the package manager.",
    "I take insulin for my diabetes.",
    "订单表按月分区。",
]


@pytest.fixture
def plain(clock):
    with Holdover(project="shop", clock=clock, embedding=False, upkeep="off", backup_days=0) as memory:
        yield memory


def rows(mem, *tables):
    """Less the columns that are derived, or that count writes."""
    database, user = mem._store.database, {"user": mem.settings.user}
    found = {table: sorted(database.rows(f"SELECT * FROM {table} WHERE user_id = :user", user)) for table in tables}
    return found | {"memories": sorted(map(_in_order, mem._store.memories.listing(None, None, None, None)))}


def _in_order(memory):
    return memory._replace(replaces=tuple(sorted(memory.replaces)))


def test_every_string_has_both_languages_with_the_same_blanks_and_commands():
    for key, (english, chinese) in STRINGS.items():
        assert english and chinese, key
        for pattern in (r"\{\w+\}", "`[^`]+`"):
            assert set(re.findall(pattern, english)) == set(re.findall(pattern, chinese)), key
    untranslated = {key for key, (_, chinese) in STRINGS.items() if chinese.isascii()}
    assert untranslated == {"otherLanguage", "role.assistant"}


def test_the_table_has_each_string_that_a_script_or_the_server_can_name():
    assert set(re.findall(r'\b(?:t|empty)\(\s*"([^"]+)"', SCRIPTS)) <= STRINGS.keys()
    kinds = {"type": MemoryType, "tier": Tier, "status": Status, "reason": Reason, "origin": Origin, "cue": Cue}
    kinds |= {"memory.from": Origin, "kind": ReviewKind, "question": ReviewKind, "backup": BackupKind, "tidied": Action}
    words = {group: get_args(kind) for group, kind in kinds.items()} | {"signal": RELEVANCE}
    assert {f"{group}.{word}" for group in words for word in words[group]} <= STRINGS.keys()
    assert all(f'"{signal}"' in SCRIPTS for signal in RELEVANCE), "give it a group in parts/scores.js"


@pytest.mark.both_stores
def test_undoing_any_answers_in_turn_leaves_the_store_as_it_was(plain, clock):
    for seed in range(6):
        rng, mem = random.Random(seed), plain.in_project(f"project {seed}")
        for text in rng.sample(FACTS, len(FACTS)):
            memory = mem.remember(text, tags=rng.sample(["ledger", "database", f"tag{seed}"], 1), scope="project")
            mem._store.memories.add_source(memory.id, f"turn {memory.id}")
        for _ in range(4):
            one, other = rng.sample(mem.memories(), 2)
            kind = rng.choice(["conflict", "duplicate", "duplicate", "stale", "model_forget", "model_revise"])
            if kind == "model_revise":
                mem._store.memories.update(other.id, status="pending", shown_count=2)
            mem._store.reviews.add(kind, *[one.id, other.id][: 1 if kind in ("stale", "model_forget") else 2])
        clock.advance(minutes=1)
        tables, states, answers = ("reviews", "checked", "sources", "tags", "waiting_tags"), [], []
        while len(answers) < 5 and (questions := mem.reviews(spot_checks=not answers)):
            question = rng.choice(questions[-12:] if answers else questions)
            relation = rng.choice([None, "duplicate", "conflict"]) if question.kind == "conflict" else None
            states.append(rows(mem, *tables))
            answers.append(mem.answer(question.id, accept=rng.random() < 0.7, relation=relation))
            assert rows(mem, *tables) != states[-1]
        while answers:
            mem.undo_answer(answers.pop())
            assert rows(mem, *tables) == states.pop(), seed
        for question in mem.reviews():
            mem._store.reviews.close(question.id)


def test_an_undone_merge_is_searched_by_its_old_words_and_a_later_change_stands(mem, clock):
    older, newer = map(mem.remember, FACTS[:2])
    mem._store.reviews.add("duplicate", older.id, newer.id)
    question = next(each for each in mem.reviews() if each.kind == "duplicate")
    before = [(hit.key, hit.relevance) for hit in mem.recall("Dublin invoices")]
    mem.undo_answer(answer := mem.answer(question.id, accept=True))
    assert [(hit.key, pytest.approx(hit.relevance, abs=0.02)) for hit in mem.recall("Dublin invoices")] == before
    with pytest.raises(NotFoundError, match="already"):
        mem.undo_answer(answer)

    answer = mem.answer(question.id, accept=True)
    mem.revise(older.id, importance=5)
    state = rows(mem, "reviews")
    with pytest.raises(InputError, match="changed since"):
        mem.undo_answer(answer)
    assert rows(mem, "reviews") == state
    clock.advance(days=2)
    with pytest.raises(NotFoundError):
        mem.undo_answer(answer)


def test_a_preview_is_the_context_word_for_word_and_neither_it_nor_a_search_revives(mem):
    for text in ("Orders are kept in the Postgres database.", "The database is backed up nightly.", FACTS[2]):
        mem.remember(text, tags=["database"] * ("database" in text))
    mem.remember("Database migrations need two reviewers.", tags=["database"])
    mem.observe(said("I spent all of last night fighting the kiosk printer."), "s1", capture=False)
    mem.tidy()
    aged = mem._store.memories.update(mem.recall("pnpm")[0].key, status="archived", reason="aged")
    assert mem.browse("pnpm package manager", status=None).items[0].memory == aged
    prompts = {
        "Which package manager do we use?": "pnpm",
        "What do we know about the database?": "summary",
        "What did I say last time about the kiosk printer?": "From earlier conversations",
        "Good morning!": "",
    }
    for prompt, expected in prompts.items():
        state = rows(mem, "audit", "shown", "showings")
        preview = mem.preview(prompt)
        assert rows(mem, "audit", "shown", "showings") == state
        assert preview.text == mem.context(prompt).text and expected in preview.text
        assert all(fate.cut and fate.hit.memory.short_id not in preview.text for fate in preview.reading.fates)


@pytest.mark.both_stores
def test_sessions_page_by_time_and_keep_what_they_were_given_through_a_compaction(plain, clock):
    kept = plain.remember("We use pnpm, never npm.", importance=5)
    for number, day in enumerate([3, 1, 2]):
        plain.observe(said(*(f"Line {each} of {number}" for each in range(5)), at=f"2026-05-0{day}"), f"s{number}")
    plain.in_project("blog").observe(said("Remember: drafts are in Markdown."), "elsewhere")
    plain.brief("s0")
    plain._store.sessions.clear_shown("s0")
    first = plain.past_sessions(limit=2)
    assert [(each.id, each.turns, each.given, each.opening) for each in first.items] == [
        ("s0", 5, 1, "Line 0 of 0"),
        ("s2", 5, 0, "Line 0 of 2"),
    ]
    assert [each.id for each in plain.past_sessions(int(first.next)).items] == ["s1"]
    assert [each.memory.id for each in plain.session_memories("s0").given] == [kept.id]
    assert [each.session for each in plain.life(kept.id).showings] == ["s0"]
    start = plain.session_turns("s1", limit=3)
    rest = plain.session_turns("s1", int(start.next))
    assert [turn.content[5] for turn in start.items + rest.items] == list("01234") and rest.next is None
    [taught] = plain.in_project(None).session_memories("elsewhere").taught
    assert "Markdown" in taught.content and plain.past_sessions(all_projects=True).items[0].taught == 1


def test_a_teammates_memory_is_previewed_and_on_record(mem, clock):
    with Holdover(user="bo", project="shop", clock=clock) as bo:
        bo.create_team()
        mem.join_team(bo.add_member(mem.settings.user).id)
        theirs = bo.share(bo.remember(FACTS[2]).id)
    prompt = "Which package manager do we use?"
    assert "shared by bo" in mem.preview(prompt).text == mem.context(prompt, "s1").text
    mem.observe(said(prompt), "s1")
    assert [each.memory.id for each in mem.session_memories("s1").given] == [theirs.id]
    assert mem.past_sessions().items[0].given == 1 and mem.life(theirs.id).memory.author == "bo"


@pytest.mark.both_stores
def test_trends_count_by_day_and_the_pulse_moves_only_with_a_change(plain, clock):
    plain.remember(FACTS[0], type="fact")
    clock.advance(days=40)
    plain.in_project("blog").remember("Write the tea post.", type="todo")
    plain._store.spend.reserve(700, 1_000)
    clock.advance(days=1)
    plain.remember("We use pnpm, never npm.", type="decision", importance=5)
    pulse = plain.pulse()
    given = len(plain.brief("s1").hits)
    assert plain.pulse() == pulse and plain.outline().projects == ["blog", "shop"]
    plain.observe([*said("Add lodash"), {"role": "assistant", "content": "I ran pnpm add."}], "s1")
    assert plain.pulse() != pulse
    trends = plain.trends(3)
    assert [day[1:] for day in trends.days] == [(1, 0, 0, 0, 0), (2, 1, 0, 0, 700), (3, 1, given, 1, 0)]
    assert trends.types == {"decision": 1, "preference": 0, "fact": 1, "todo": 1}
    assert trends.tiers == {"hot": 0, "warm": 2, "cold": 1}


@pytest.mark.both_stores
def test_marks_are_redacted_follow_a_project_and_go_with_what_is_erased(plain):
    one, other = plain.remember(FACTS[0]), plain.remember(FACTS[2])
    plain.mark_prompt(prompt := f"Deploy with ghp_{'a1B2' * 9}", [one.id, other.id])
    plain.mark_prompt(f"Is it true? {FACTS[0]}", [])
    assert "ghp_" not in str(plain.marked_prompts()) and len(plain.marked_prompt(prompt).memory_ids) == 2
    with pytest.raises(InputError, match="another project"):
        plain.mark_prompt(prompt, [plain.in_project("blog").remember(FACTS[5]).id])
    plain.erase(one.id)
    assert plain.marked_prompt(prompt).memory_ids == [other.id] and "8080" not in str(plain.marked_prompts())
    plain.move_project("shop", "store")
    assert (len(plain.marked_prompts()), len(plain.in_project("store").marked_prompts())) == (0, 2)
    plain.erase_project("store")
    assert rows(plain, "marks")["marks"] == []


@pytest.mark.both_stores
def test_a_code_works_once_for_two_minutes_on_any_server_and_is_no_token(clock):
    with serving(clock=clock) as one, serving(clock=clock) as other:
        code, late = (SignIn(one.people).new_code("ana") for _ in range(2))
        refused(one.client(token=code).get("/v1/outline"), 401)
        page = other.client(token=ok(other.stranger.post("/sign-in", json={"code": code}))["token"])
        assert ok(page.get("/v1/outline"))["user"] == "ana"
        refused(one.stranger.post("/sign-in", json={"code": code}), 403)
        refused(one.stranger.post("/sign-in", json={"code": late}, headers={"Origin": "http://localhost:1"}), 403)
        refused(one.stranger.post("/sign-in", json={"code": "x" * 2_000}), 413)
        refused(one.stranger.post("/sign-in", content=b"\xff["), 422)
        clock.advance(minutes=3)
        refused(one.stranger.post("/sign-in", json={"code": late}), 403)
        assert [token.expires_at - token.created_at for token in one.tokens.all()][-1] == timedelta(days=1)
        ok(page.post("/v1/sign-out"))
        refused(page.get("/v1/outline"), 401)


@pytest.mark.sqlite_only
def test_only_the_pages_own_files_are_public_and_a_client_gets_ten_backups_a_day(clock):
    with serving(clock=clock) as served:
        assert "script-src 'self';" in served.stranger.get("/").headers["content-security-policy"]
        for path in ("/page/", "/page/%2e%2e/files.py", "/page/missing.js"):
            refused(served.stranger.get(path), 401)
        ana = served.client("ana")
        for _ in range(10):
            clock.advance(minutes=1)
            assert "file" not in ok(ana.post("/v1/backups"))
        assert "10 backups" in refused(ana.post("/v1/backups"), 422)
