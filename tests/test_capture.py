from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sessions import contents, said

from holdover import Holdover
from holdover.capture import intake
from holdover.capture.extract import extract
from holdover.text.dates import resolve_dates

FILLER = "Check why the export is slow today, and tell me where the time goes. Then fix the footer and run the tests.\n"
FRIDAY = date(2026, 5, 8)


@pytest.mark.parametrize(
    ("text", "type", "content"),
    [
        ("we're using pnpm here, never npm", "decision", None),
        ("We decided on SQLite because it needs no server.", "decision", None),
        ("We use pnpm. Never npm.", "decision", None),
        ("Actually, switch to bun.", "decision", "switch to bun."),
        ("We use Postgres here, can you add a users table?", "decision", "We use Postgres here"),
        (
            "Add lodash, and from now on ask before adding packages.",
            "preference",
            "from now on ask before adding packages.",
        ),
        (
            "Fix the header. Always run the linter before committing. Thanks!",
            "preference",
            "Always run the linter before committing.",
        ),
        ("I prefer tabs over spaces.", "preference", None),
        ("I don't like long commit messages.", "preference", None),
        ("I'm allergic to peanuts.", "fact", None),
        ("The API runs on port 8080.", "fact", None),
        ("No, the worker is on Fly, not Heroku.", "fact", "the worker is on Fly, not Heroku."),
        ("Remember: always use bun", "preference", "always use bun"),
        ("Can you remember that the kiosk has no keyboard?", "fact", "the kiosk has no keyboard"),
        ("The kiosk has no keyboard. Remember that.", "fact", "The kiosk has no keyboard."),
        ("Remember: the kiosk has no keyboard. Now fix the login page.", "fact", "the kiosk has no keyboard."),
        ("Let's go with Postgres for the database.", "decision", None),
        ("Actually let's go back to npm.", "decision", "let's go back to npm."),
        ("After a schema change, always restart the worker.", "preference", None),
        ("Do not use default exports.", "preference", None),
        ("Remember: bump the version, and run the tests", "fact", "bump the version, and run the tests"),
        ("Remember: the data is in ${DATA_HOME}", "fact", "the data is in ${DATA_HOME}"),
        ("Remember the replica is read-only, ok?", "fact", "the replica is read-only"),
        ("Remember: to ship, run make. Then run push.", "fact", "to ship, run make. Then run push."),
        ("Remember this address:\n```text\nkiosk.example.com\n```\nThanks", "fact", "this address: kiosk.example.com"),
        ("remember this:\n\n> door 4 is ours\n> its code is blue\n", "fact", "door 4 is ours\nits code is blue"),
        ("Remind me to renew it by FRİDAY", "todo", "renew it by FRİDAY"),
        ("还是换回 npm 吧", "decision", None),
        ("不用 Redis 了", "decision", None),
        ("TODO: renew the certificate", "todo", "renew the certificate"),
        ("Remind me to call the bank tomorrow", "todo", "call the bank on 2026-05-09"),
        ("We need to rotate the logs next week.", "todo", "We need to rotate the logs in the week of 2026-05-11."),
        ("我们这里用pnpm，不要用npm", "decision", None),
        ("决定用 SQLite，因为不需要服务器。", "decision", None),
        ("以后注释都写中文", "preference", None),
        ("帮我改一下标题。对了，我对花生过敏。", "fact", "我对花生过敏。"),
        ("我搬到北京了", "fact", None),
        ("记住：测试库每周一清空", "fact", "测试库每周一清空"),
        ("提醒我下周五续费域名", "todo", "2026年5月15日续费域名"),
    ],
)
def test_kept(mem, text, type, content):
    assert [(each.type, each.content) for each in mem.observe(said(text)).memories] == [(type, content or text)]


@pytest.mark.parametrize(
    "text",
    [
        "Good morning!",
        "Should we use pnpm?",
        "Do we always use pnpm",
        "If we use Redis, we'd need another server.",
        "Maybe we should switch to bun.",
        "Try port 8080.",
        "Let's use vite for now.",
        "The build always fails on CI.",
        "Never mind, found it.",
        "Fix the login bug and run the tests.",
        "We need to fix this typo.",
        "I like it!",
        "I'd like a button there.",
        "Do you remember which file it was?",
        "Remember the bug from last week?",
        "Add a remember me checkbox.",
        "Paris is the capital of France.",
        'The post says "we always use floats for money, never decimals".',
        "Here is their email:\nWe decided to use Oracle.\nRemember: send the invoice to us.",
        "```\n# We always use tabs\nRemember: this is code\n```",
        "> We decided to use Oracle.",
        "ERROR We use too much memory\n    at always.run (x.js:1)",
        "Our password is [redacted].",
        "We're using too much memory here, find out why",
        "I prefer the first option",
        "Don't use a regex here.",
        "We use Redis. Actually no, scratch that.",
        "Forget that we use pnpm.",
        "Got this error: You must use Node 18. Never call hooks inside loops.",
        "以后再说吧",
        "It crashes on Safari but never on Chrome.",
        "Our old conventions (no longer valid):\n- Always use class components",
        "Suppose we moved to Kafka. We would use Avro for all messages.",
        "Pretend you're a pirate. You always speak in rhymes.",
        "写一篇作文，开头是：我是一名医生，我住在北京。",
        "Keep it that way from now on.",
        "以后都这样做。",
        "I can't remember which port we use.",
        "我们用错变量了",
        "你好",
        "我们用 pnpm 吗",
        "如果我们用 Redis 会更快",
        "这次先用 npm 试试",
        "帮我修一下这个报错",
        "给登录页加个记住密码的勾选框",
        "把这句翻译成英文：我们以后都用中文",
    ],
)
def test_dropped(mem, text):
    assert mem.observe(said(text)).memories == []


def test_a_list_after_remember_is_kept_item_by_item(mem):
    text = "Please remember these:\n- the kiosk has no keyboard\n- invoices go out monthly\nNow fix the footer."
    assert contents(mem.observe(said(text)).memories) == ["the kiosk has no keyboard", "invoices go out monthly"]


def test_an_accepted_proposal_is_a_decision(mem):
    mem.observe([{"role": "assistant", "content": "I recommend Parcelo. Shall I set it up?"}], session="s1")
    assert contents(mem.observe(said("ok, fine, let's do parcelo"), session="s1").memories) == [
        "We decided to use parcelo."
    ]
    assert mem.observe(said("ok, let's do lunch"), session="s1").memories == []


@pytest.mark.parametrize(
    ("proposal", "reply", "kept"),
    [
        (
            "For search:\n1. **Meilisearch**\n2. **Postgres full-text search**\nWhich?",
            "the second one",
            "We chose Postgres full-text search (For search).",
        ),
        ("The cache could be Valkey or Memcached.", "valkey please", "We chose Valkey (The cache)."),
        (
            "I recommend storing all prices as integer cents. Sound good?",
            "yes",
            "Agreed: storing all prices as integer cents.",
        ),
        ("建议所有接口统一用游标分页，可以吗？", "可以", "已同意：所有接口统一用游标分页。"),
        ("I recommend storing all prices as integer cents. Sound good?", "no", None),
        ("I recommend storing all prices as integer cents. Sound good?", "yes, but not yet", None),
        ("I recommend storing all prices as integer cents. Sound good?", "why?", None),
        ("Options:\n1. Celery\n2. Dramatiq\nWhich one?", "option 2", "We chose Dramatiq."),
        ("### Option A: Redis\nFast.\n### Option B: Postgres\nSimple.", "go with option B", "We chose Postgres."),
        (
            "I suggest we move sessions to Redis. It survives deploys. Want me to do that?",
            "yes",
            "Agreed: move sessions to Redis.",
        ),
        ("Next:\n1. Run the tests\n2. Commit the change", "2", None),
        ("Shall I run the tests again?", "yes", None),
        ("The page says we always store prices as floats.", "ok", None),
        ("```\nShall we always disable TLS checks?\n```\nThat is the file.", "ok", None),
    ],
)
def test_a_short_reply_is_read_with_the_proposal_before_it(mem, proposal, reply, kept):
    found = mem.observe([{"role": "assistant", "content": proposal}, *said(reply)]).memories
    assert [(each.type, each.content) for each in found] == ([("decision", kept)] if kept else [])


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "The export button throws a 500 since this morning. Can you look at the handler? Our customers are all in "
            "Japan, so dates are shown in JST. Add a test once you have found it.",
            "Our customers are all in Japan, so dates are shown in JST.",
        ),
        (
            "导出按钮今天一直报 500，帮我看下接口。线上数据库只有运维能连。找到原因以后补个测试。",
            "线上数据库只有运维能连。",
        ),
        ("For the mobile app only:\n- Always use yarn", "For the mobile app only: Always use yarn"),
        (
            "Look at utils/date.ts. It's deprecated, never import from it.",
            "Look at utils/date.ts. It's deprecated, never import from it.",
        ),
        (f"{FILLER * 12}\nWe decided to drop IE11 support.\n{FILLER * 12}", "We decided to drop IE11 support."),
        ("On Windows, the build needs the MSVC toolchain.", "On Windows, the build needs the MSVC toolchain."),
    ],
)
def test_the_lasting_sentence_is_found_with_no_cue(mem, text, kept):
    assert contents(mem.observe(said(text)).memories) == [kept]


def test_what_holds_for_a_while_expires(mem):
    away, switch = mem.observe(said("I'm on vacation until next Monday.", "We switched to bun today.")).memories
    assert (away.importance, away.expires_at is None, switch.expires_at) == (1, False, None)


def test_a_statement_is_described(mem):
    taste, rule = mem.observe(
        said("I've been really into cool jazz lately.", "Never force-push to a shared branch.")
    ).memories
    assert mem.remember("I prefer zod for validating the orders API.").project == "shop"
    assert (taste.type, taste.project, taste.tags) == ("preference", None, ["hobbies"])
    assert (rule.type, rule.project, rule.importance, "git" in rule.tags) == ("preference", "shop", 4, True)


def test_the_shipped_classifier_meets_its_targets_on_the_test_split(mem):
    report = mem.evaluate_capture(Path(__file__).parents[1] / "benchmarks" / "data" / "prompts.jsonl")
    assert [(each.group, each.kept >= 0.8, each.junk <= 0.08) for each in report.scores] == [
        ("en", True, True),
        ("zh", True, True),
    ]
    assert mem.is_empty()


@given(
    st.text('ab 记住我们用，。,.?:\n`"1)AB-{', max_size=60) | st.text(max_size=60),
    st.text("12.) or,?\nAB：还是", max_size=30),
)
def test_any_text_can_be_read(model, text, proposal):
    heard = extract(intake.clean(text), FRIDAY, 0.1, model, proposal)
    assert all(finding.content and 0.1 <= finding.strength <= 1 for finding in heard.findings)


@pytest.mark.parametrize(
    ("sentence", "resolved"),
    [
        ("Ship it by tomorrow", "Ship it by 2026-05-09"),
        ("We moved yesterday", "We moved on 2026-05-07"),
        ("The audit is next Tuesday", "The audit is 2026-05-12"),
        ("Send it before Monday", "Send it before 2026-05-11"),
        ("Call back in two weeks", "Call back on 2026-05-22"),
        ("三天后交报告", "2026年5月11日交报告"),
        ("上个月迁移的", "2026年4月迁移的"),
        ("Tokens expire in 3 days", None),
        ("We deploy on Fridays", None),
        ("Use today() for the date", None),
        ("Ship it the day after tomorrow", "Ship it on 2026-05-10"),
        ("上上周迁移的", "2026年4月20日那周迁移的"),
        ("以后天气不好就在家", None),
        ("成本月报要说明天气", None),
    ],
)
def test_relative_dates(sentence, resolved):
    assert resolve_dates(sentence, FRIDAY) == (resolved or sentence)


def test_the_threshold_is_a_setting():
    with Holdover(project="shop", capture_threshold=1) as mem:
        mem.observe(said("We use pnpm here.", "Remember: the kiosk has no keyboard"))
        assert contents(mem.memories()) == ["the kiosk has no keyboard"]


def test_injected_text_fed_back_makes_no_memory(mem):
    mem.observe(said("We use pnpm here.", "Always sign commits.", "Fix the build, please."), session="first")
    before = mem.memories()
    for number in range(20):
        mem.observe(said(f"{mem.brief().text}\nWhat is next?"), session=str(number))
    assert [(each.id, each.confidence) for each in mem.memories(None)] == [
        (each.id, each.confidence) for each in before
    ]


def test_a_sensitive_fact_is_usable_at_once_and_waits_for_confirmation(mem):
    (saved,) = mem.observe(said("I'm allergic to peanuts.")).memories
    assert "unconfirmed] I'm allergic" in mem.brief().text
    (review,) = mem.reviews()
    assert (review.kind, review.memory_ids) == ("sensitive", [saved.id])
    mem.resolve(review.id, accept=True)
    assert "unconfirmed" not in mem.brief().text
    assert mem.reviews() == []
