import itertools
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sessions import contents, said

from holdover import Holdover

UPDATES = [
    ("We use pnpm, never npm", "We use bun"),
    ("We use pnpm, never npm", "We use npm now, not pnpm"),
    ("We use npm", "We switched to pnpm because it is faster"),
    ("The package manager is yarn", "Let's switch from yarn to pnpm for faster installs"),
    ("The API runs on port 8080", "The API runs on port 8081"),
    ("port 8080", "port 8081"),
    ("We decided to use PostgreSQL", "We decided not to use PostgreSQL"),
    ("SQLite, not PostgreSQL", "PostgreSQL, not SQLite"),
    ("We use Redis for caching", "We use Memcached for caching"),
    ("We use Foobar for search", "We now use Bazqux for search"),
    ("We target Python 3.11", "We target Python 3.12"),
    ("Sessions expire after 30 minutes", "Sessions expire after 8 hours"),
    ("We deploy on Fridays", "We deploy on Tuesdays"),
    ("The default branch is master", "The default branch is main"),
    ("The staging URL is https://old.example.com", "The staging URL is https://new.example.com"),
    ("I love coffee", "I hate coffee"),
    ("I prefer tabs", "I prefer spaces"),
    ("I live in Leeds", "I moved to Bristol"),
    ("Always squash commits", "Never squash commits"),
    ("We use pnpm, never npm", "We're going back to npm"),
    ("Always answer in English", "From now on answer in Chinese"),
    ("We deploy on Oldhost", "We deploy on Newhost now"),
    ("We deploy to Vercel", "We moved to Netlify"),
    ("我们用 Redis 做缓存", "不用 Redis 了"),
    ("我们用 pnpm", "还是换回 npm 吧"),
    ("我喜欢用 tab 缩进", "我现在喜欢用空格缩进"),
    ("我住在杭州", "我搬到北京了"),
    ("住在杭州", "搬到北京了"),
    ("我住在成都。", "我上个月从成都搬到杭州了。"),
    ("I live in Porto.", "I recently moved to Lisbon last month."),
    ("我们用 Jenkins 做持续集成", "Jenkins 不用了"),
    ("我喜欢咖啡", "我不喜欢咖啡了"),
    ("我们用 npm", "我们改用 pnpm 了"),
    ("数据库用 MySQL", "把数据库从 MySQL 换成 PostgreSQL"),
    ("服务端口是 8080", "服务端口改成 8081"),
]
BOTH_HOLD = [
    ("I'm allergic to peanuts", "I'm allergic to shellfish"),
    ("I like Python", "I like Rust"),
    ("We use Python", "We use TypeScript"),
    ("We use Postgres", "We use Redis"),
    ("We use Postgres", "We also use SQLite"),
    ("We use Postgres", "We use SQLite for tests"),
    ("The frontend uses pnpm", "The docs use yarn"),
    ("Staging runs on port 8080", "Production runs on port 8081"),
    ("Port 80 is open", "Port 443 is open"),
    ("Ticket 412 is postponed", "Ticket 421 is postponed"),
    ("The API is public", "The API is versioned"),
    ("Never log passwords", "Never log card numbers"),
    ("I use vim", "I hate vim"),
    ("I live in Leeds", "My sister lives in Bristol"),
    ("We support Node 18", "We support Node 20"),
    ("我对花生过敏", "我对海鲜过敏"),
    ("我对花生过敏", "我对芒果过敏"),
    ("我儿子五岁", "我女儿八岁"),
    ("后端用 Java", "后端用 Redis"),
    ("测试环境端口是 8080", "生产环境端口是 8081"),
]
# So alike that a question is allowed.
LOOK_ALIKE = [
    ("We use MySQL for orders", "We use Postgres for analytics, not MySQL"),
    ("Writer 1 saved note 7", "Writer 1 saved note 8"),
    ("Billing calls search", "Search calls billing"),
    ("After a deploy, run the smoke tests.", "After a migration, run the smoke tests."),
    ("Pass -f to the tool", "Pass -F to the tool"),
    ("Refunds over $500 need approval", "Refunds over €500 need approval"),
    ("The firewall allows port 443", "The firewall allows port 22"),
    ("I live in Berlin", "I live in a small apartment"),
    ("I work at Stripe", "I work at night"),
    ("I go to the gym on Mondays", "I go to the gym on Thursdays"),
    ("我住在杭州", "我住在公司附近"),
    ("我在阿里工作", "我在家工作"),
    ("我住在重庆", "I live in Chongqing"),
    ("H1 耳机是头戴式的，售价为 1299 元。", "K7 音箱是便携式的，售价为 1699 元。"),
]
DUPLICATES = [
    ("We use pnpm", "we use pnpm."),
    ("We use pnpm", "We're using pnpm here"),
    ("We use Postgres", "Our database is PostgreSQL"),
    ("We use pnpm, never npm", "We use pnpm"),
    ("We use pnpm because it is fast", "We use pnpm"),
    ("我们用 pnpm", "我们这里都用pnpm。"),
]


@pytest.mark.parametrize(("older", "newer"), UPDATES)
def test_a_plain_update_supersedes_without_asking(mem, older, newer):
    old, new = mem.remember(older), mem.remember(newer)
    assert contents(mem.memories()) == [newer]
    assert (new.replaces, mem.get(old.id).replaced_by) == ((old.id,), new.id)
    assert contents(mem.history(old.id)) == [older, newer]
    assert mem.reviews() == []


@pytest.mark.parametrize(("first", "second"), BOTH_HOLD + LOOK_ALIKE)
def test_statements_that_can_both_hold_are_both_kept(mem, first, second):
    mem.remember(first)
    mem.remember(second)
    assert contents(mem.memories()) == [second, first]
    assert (first, second) in LOOK_ALIKE or {review.kind for review in mem.reviews()} <= {"sensitive"}


@pytest.mark.parametrize(("first", "second"), DUPLICATES)
def test_a_duplicate_merges(mem, first, second):
    assert mem.remember(first).id == mem.remember(second).id
    assert contents(mem.memories(None)) == [first]


def test_a_merge_keeps_the_most_of_each(mem, clock):
    first = mem.remember("We use pnpm", tags=["ci"], importance=5)
    clock.advance(days=3)
    merged = mem.remember("We use pnpm because of workspaces", tags=["tooling"], importance=2)
    assert (merged.id, merged.content) == (first.id, "We use pnpm because of workspaces")
    assert (merged.tags, merged.importance) == (["ci", "tooling"], 5)
    assert first.confidence < merged.confidence < 1
    assert merged.said_at > first.said_at == merged.created_at
    assert contents(mem.recall("workspaces")) == [merged.content]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_latest_statement_wins_in_any_order_of_arrival(mem, order):
    tools = ["npm", "yarn", "pnpm"]
    for number in order:
        mem.observe(said(f"We use {tools[number]} here.", at=f"2026-05-0{number + 1}"), session=str(number))
    (current,) = mem.memories()
    assert contents(mem.history(current.id)) == [f"We use {tool} here." for tool in tools]
    assert "yarn" not in mem.brief().text
    assert " npm" not in mem.brief().text


def test_restoring_retires_what_replaced_it(mem):
    npm, _, pnpm = (mem.remember(f"We use {tool}") for tool in ("npm", "yarn", "pnpm"))
    mem.restore(npm.id)
    assert contents(mem.memories()) == ["We use npm"]
    assert contents(mem.history(pnpm.id)) == ["We use yarn", "We use pnpm", "We use npm"]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("We use Foobar for search", "We use Bazqux for search"),
        ("We use pnpm", "We use npm for publishing"),
        ("We use Redis for caching and rate limiting", "We don't use Redis for caching anymore"),
        ("We use React and Jest", "We moved from Jest to Vitest"),
        ("The backend uses Django, the frontend uses Vue", "The frontend uses React"),
    ],
)
@pytest.mark.parametrize("accept", [True, False])
def test_doubt_keeps_both_and_asks(mem, older, newer, accept):
    old, new = mem.remember(older), mem.remember(newer)
    (review,) = mem.reviews()
    assert (review.kind, review.memory_ids, len(mem.memories())) == ("conflict", [old.id, new.id], 2)
    mem.resolve(review.id, accept=accept)
    assert contents(mem.memories()) == ([newer] if accept else [newer, older])
    assert mem.reviews() == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Photos are resized on upload", "We no longer resize photos when they are uploaded"),
        ("I'm really into bossa nova, it helps me focus.", "I used to love bossa nova, but I've gone off it lately."),
        ("周报每周五下午交", "周报改到周一早上交了"),
    ],
)
def test_a_reworded_update_supersedes_or_asks(mem, older, newer):
    old, new = mem.remember(older), mem.remember(newer)
    assert new.replaces == (old.id,) or [(each.kind, each.memory_ids) for each in mem.reviews()] == [
        ("conflict", [old.id, new.id])
    ]


def test_a_paraphrase_is_queued_and_merging_it_loses_nothing(mem):
    mem.observe(said("Remember: PostgreSQL 16 was chosen as the main database"))
    (old,) = mem.memories()
    mem.brief()
    new = mem.remember("We chose Neon PostgreSQL as our main database", tags=["infra"], importance=5)
    mem.brief()
    (review,) = mem.reviews()
    mem.resolve(review.id, accept=True, relation="duplicate")
    (merged,) = mem.memories()
    assert (merged.id, merged.importance, merged.shown_count, merged.said_at) == (old.id, 5, 3, new.said_at)
    assert {"database", "infrastructure"} <= set(merged.tags)
    assert contents(mem.recall("Neon 16")) == [merged.content]
    assert "16" in merged.content
    assert "Neon" in merged.content
    assert {old.content, new.content} < set(contents(mem.history(old.id)))


def test_a_question_goes_when_one_of_its_memories_is_reworded(mem):
    old, _ = mem.remember("We use Foobar for search"), mem.remember("We use Bazqux for search")
    mem.revise(old.id, "The office wifi is called Falcon")
    assert mem.reviews() == []


def test_an_answer_across_scopes_leaves_other_projects_with_the_newer(mem):
    mem.remember("I prefer tabs for indentation", scope="global")
    mem.remember("I prefer spaces for indentation", scope="project")
    mem.resolve(mem.reviews()[0].id, accept=True)
    assert contents(mem.in_project("blog").memories()) == ["I prefer spaces for indentation"]


def test_erasing_reaches_words_that_a_merge_copied(mem, machine):
    _, second = mem.remember("We use Foobar for search"), mem.remember("We use Bazqux for search")
    mem.resolve(mem.reviews()[0].id, accept=True, relation="duplicate")
    mem.erase(mem.restore(second.id).id)
    assert b"Bazqux" not in machine.decrypted()


def test_a_series_makes_no_long_queue(mem):
    for number in range(40):
        mem.remember(f"Ticket {number} is blocked on the vendor")
        mem.remember(f"The backup for shard {number} runs at night")
    assert len(mem.memories()) == 80
    assert len(mem.reviews()) <= 3


RIVAL = """
import sys
from holdover import Holdover
with Holdover(project="shop", model="none") as mem:
    print(flush=True)
    sys.stdin.readline()
    for number in range(15):
        mem.remember(f"Queue{number} runs on port {sys.argv[1]}")
        mem.remember("We use pnpm")
"""


def test_processes_that_reconcile_at_once_end_with_one_truth():
    Holdover().close()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    rivals = [subprocess.Popen([sys.executable, "-c", RIVAL, port], **pipes) for port in ("8080", "8081", "8082")]
    assert all(rival.stdout.readline() for rival in rivals)
    for rival in rivals:
        rival.stdin.close()
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    with Holdover(project="shop") as mem:
        assert sorted(each.split()[0] for each in contents(mem.memories())) == sorted(
            ["We", *(f"Queue{n}" for n in range(15))]
        )
        assert {len(mem.history(each.id)) for each in mem.memories() if "port" in each.content} == {3}


def test_a_clearly_less_trusted_statement_waits(mem):
    mem.remember("We use pnpm")
    assert mem.remember("We use yarn", confidence=0.3).status == "pending"
    assert contents(mem.memories()) == ["We use pnpm"]
    mem.resolve(mem.reviews()[0].id, accept=True)
    assert contents(mem.memories()) == ["We use yarn"]


def test_a_project_outranks_a_global_choice_without_replacing_it(mem):
    mem.remember("We use yarn", scope="global")
    mem.remember("We use pnpm")
    assert contents(mem.recall("We use yarn or pnpm")) == ["We use pnpm", "We use yarn"]
    assert contents(mem.in_project("blog").memories()) == ["We use yarn"]


def test_going_back_to_the_global_choice_retires_the_projects_own(mem):
    mem.remember("We use pnpm", scope="global")
    mem.remember("We use npm")
    assert mem.remember("We use pnpm").project == "shop"
    assert set(contents(mem.memories())) == {"We use pnpm"}


def test_a_merge_that_adds_something_sensitive_is_queued(mem):
    first = mem.remember("I prefer tea")
    assert mem.remember("I prefer tea because I have anxiety").unconfirmed
    assert [review.memory_ids for review in mem.reviews()] == [[first.id]]


def test_an_older_transcript_does_not_undo_forgetting_but_saying_it_again_does(mem):
    mem.forget(mem.remember("We use pnpm here.").id)
    mem.observe(said("We use pnpm here.", at="2026-01-01"), session="old")
    assert mem.memories() == []
    mem.observe(said("We use pnpm here."), session="new")
    assert contents(mem.memories()) == ["We use pnpm here."]


@settings(max_examples=50)
@given(
    st.lists(
        st.tuples(st.sampled_from(["say", "say", "forget", "restore", "erase", "revise"]), st.integers(0, 20)),
        max_size=12,
    )
)
def test_any_sequence_of_changes_leaves_one_truth_and_whole_chains(tmp_path_factory, steps):
    with Holdover(tmp_path_factory.mktemp("store"), project="shop", key="ab" * 32, model="none") as mem:
        for action, number in steps:
            statement, known = f"We use {['npm', 'yarn', 'pnpm'][number % 3]}", mem.memories(None)
            if action == "say" or not known:
                assert mem.remember(statement).status == "active"
            elif action != "revise":
                getattr(mem, action)(known[number % len(known)].id)
            elif mem.memories():
                mem.revise(mem.memories()[0].id, content=statement)
            assert len(mem.memories()) <= 1
            assert contents(mem.recall("use npm yarn pnpm")) == contents(mem.memories())
            assert all(each.id in [link.id for link in mem.history(each.id)] for each in mem.memories(None))
