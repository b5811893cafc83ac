"""Cues, filters, implication, the floor and what is left out, through the library."""

from datetime import UTC, date, datetime

import pytest
from support.sessions import contents, said

from holdover import Holdover, InputError
from holdover.capture.lifecycle import retire
from holdover.recall.repeats import Said

PROJECT = [
    "We use pnpm, never npm.",
    "Prices are stored as integer cents.",
    "Uploaded images are kept in an object storage bucket.",
    "数据库连接池的大小是二十。",
]


def reply(text, **fields):
    return [{"role": "assistant", "content": text} | fields]


def put_away(mem, memory, reason):
    with mem._store.writing():
        retire(mem._space, memory, reason)


@pytest.mark.parametrize("allergy", ["I'm allergic to peanuts.", "我对花生过敏。"])
def test_an_old_allergy_reaches_dinner_and_stays_out_of_code(mem, allergy):
    mem.remember(allergy, at="2024-05-01")
    for content in PROJECT:
        mem.remember(content)
    for prompt in ["what should I have for dinner?", "晚上吃什么好", "Any ideas for a snack?", "帮我点个外卖"]:
        assert contents(mem.context(prompt).hits) == [allergy], prompt
    for prompt in ["Fix the null check in the dinner booking controller", "重构一下这个函数", "add lodash", "thanks!"]:
        assert allergy not in mem.context(prompt).text, prompt


def test_many_tastes_do_not_crowd_out_an_allergy(mem):
    mem.remember("I'm allergic to peanuts.", at="2024-05-01")
    for dish in ["ramen", "tacos", "risotto", "dumplings", "curry", "paella", "falafel", "lasagne"]:
        mem.remember(f"I often have {dish} for dinner.")
    assert "peanuts" in mem.context("what should I have for dinner?").text


def test_a_question_about_a_decision_or_for_advice_favours_that_type(mem):
    for type in ("fact", "decision", "preference"):
        mem.remember(f"Charts for the {type[:4]} report are drawn with Vega.", type=type)
    assert mem.recall("what did we decide about charts?")[0].memory.type == "decision"
    assert mem.recall("which library should I use for charts?")[0].memory.type == "preference"


def test_a_question_with_no_subject_lists_what_it_asks_for(mem):
    mem.remember("Renew the domain", type="todo")
    mem.remember("Prices are stored as integer cents.")
    for prompt in ["what's on my todo list?", "还有哪些待办？"]:
        assert contents(mem.context(prompt).hits) == ["Renew the domain"]


def test_filters(mem):
    mem.remember("Orders live in PostgreSQL.", type="decision", tags=["db"], at="2026-01-10T23:00:00+00:00")
    mem.remember("Orders ship on Fridays.", type="fact", tags=["logistics"], at="2026-03-05")
    mem.forget(mem.remember("Orders were once faxed.").id)
    mem.in_project("blog").remember("Orders of posts are by date.")

    def first_words(**filters):
        return sorted(content.split()[1] for content in contents(mem.recall("orders", 10, **filters)))

    assert first_words() == ["live", "ship"]
    assert first_words(type="Decision") == first_words(tags=["数据库"]) == first_words(tags="database") == ["live"]
    assert first_words(tags=["logistics", "nothing"]) == ["ship"]
    assert first_words(status="archived") == ["were"]
    assert first_words(status="all") == ["live", "ship", "were"]
    assert first_words(project="blog") == ["of"]
    assert first_words(all_projects=True) == ["live", "of", "ship"]
    for day in ["2026-01-10", "2026/1/10", "10 January 2026", "Jan 10", "2026年1月10日", "january", date(2026, 1, 10)]:
        assert first_words(until=day) == first_words(since=day, until=day) == ["live"], day
    assert first_words(until=datetime(2026, 1, 10, 22, tzinfo=UTC)) == first_words(since="last week") == []


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"since": "03/04/2026"}, "could be 2026-03-04 or 2026-04-03"),
        ({"since": "soon"}, "Cannot read 'soon'"),
        ({"until": "2026-02-30"}, "Cannot read"),
        ({"since": "2026-03-01", "until": "2026-02-01"}, "later than"),
        ({"type": "wish"}, "must be one of"),
        ({"tags": [1]}, "list of strings"),
    ],
)
def test_a_bad_filter_is_named(mem, filters, message):
    with pytest.raises(InputError, match=message):
        mem.recall("orders", **filters)


def test_a_filter_reaches_past_many_better_matches():
    with Holdover(project="shop", embedding=False) as mem:
        mem.observe([turn for number in range(300) for turn in said(f"Deploy deploy number {number}")], capture=False)
        mem.observe(reply("I will deploy once the long and slow test suite has passed.", at="2026-01-05"), "other")
        assert len(mem.search_history("deploy", role="assistant")) == 1
        assert len(mem.search_history("deploy", until="2026-01-05")) == 1
        assert len(mem.search_history("deploy", 280)) == 280


@pytest.mark.parametrize(
    ("before", "follow_up", "memories"),
    [
        (
            "Which port does the production database listen on?",
            "and for staging?",
            ["The staging database listens on port 5433.", "Staging is rebuilt every Sunday night."],
        ),
        (
            "生产环境的数据库端口是多少？",
            "那测试环境呢？",
            ["测试环境的数据库端口是 5433。", "测试环境每周日晚上重建。"],
        ),
    ],
)
def test_a_short_follow_up_is_read_with_the_turn_before(mem, before, follow_up, memories):
    for content in memories:
        mem.remember(content)
    mem.observe([*said(before), *reply("5432.")], "s", capture=False)
    assert mem.context(follow_up, "s").hits[0].content == memories[0]
    assert "5433" not in mem.context("By the way, and a haiku?", "s").text
    assert "new topic" in mem.why("By the way, and a haiku?", session="s").cues


@pytest.mark.parametrize(
    "prompt", ["What did you suggest last time for the flaky upload test?", "之前说的 flaky upload test 怎么修？"]
)
def test_a_reference_to_the_past_reaches_history_and_finished_todos(mem, prompt):
    mem.observe([*said("Why is the upload test flaky?"), *reply("The flaky upload test needs a fake clock.")], "old")
    mem.observe(said("Draw the checkout diagram."), "older")
    mem.done(mem.remember("Fix the flaky upload test", type="todo").id)
    assert not mem.context("Why is the upload test flaky?")
    found = mem.context(prompt, "new")
    assert "fake clock" in found.text
    assert "diagram" not in found.text
    assert [hit.memory.reason for hit in found.hits] == ["done"]
    assert not mem.context(prompt, "new")
    assert "fake clock" not in mem.context(prompt, "old").text


def test_history_never_brings_back_what_was_forgotten_or_corrected(mem):
    mem.observe([*said("We use npm here."), *reply("Fine, npm it is for packages.")], "first")
    mem.observe(said("We use pnpm here."), "second")
    (secret,) = mem.observe(
        [*said("Remember: the vault code is 4711."), *reply("The vault code is saved.")], "3"
    ).memories
    mem.observe(reply("As you know, the vault code is 4711."), "fourth")
    mem.forget(secret.id)
    text = mem.context("what did I say last time about npm or pnpm?").text
    assert "pnpm" in text
    assert " npm" not in text
    assert not mem.context("what did I say last time about the vault code?")


def test_a_strong_match_revives_what_age_archived_and_a_weak_one_does_not(mem):
    saved = mem.remember("The old warehouse key is with the neighbour.")
    put_away(mem, saved, "aged")
    assert mem.recall("typescript generics") == []
    assert mem.why("who has the old warehouse key?").fates[0].shown
    assert mem.get(saved.id).status == "archived"
    assert mem.context("who has the old warehouse key?").hits[0].memory.status == "active"
    assert (mem.get(saved.id).status, mem.get(saved.id).reason) == ("active", None)
    assert "revive" in [entry.action for entry in mem.audit(saved.id)]


def test_what_age_archived_is_not_revived_once_it_is_out_of_date(mem):
    put_away(mem, mem.remember("The server runs on port 8080."), "capacity")
    mem.remember("The server runs on port 8081.")
    assert contents(mem.context("which port does the server run on?").hits) == ["The server runs on port 8081."]


def test_repeats_are_left_out_of_a_prompt_and_come_last_in_a_search(mem):
    mem.remember("Invoices are numbered per year.", scope="project")
    mem.remember("Invoices are numbered per year", scope="global")
    assert len(mem.memories()) == 2
    assert len(mem.context("how are invoices numbered?").hits) == 1
    for number in range(12):
        mem.observe(said("Run the linter."), str(number), capture=False)
    mem.observe(said("Do not run the linter.", "The linter is slow on Windows."), "last", capture=False)
    assert len(set(contents(mem.search_history("run the linter", 3)))) == 3
    assert len(mem.search_history("run the linter", 20)) == 14


def test_related_items_share_a_line_and_stay_whole(mem):
    kept = [
        mem.remember(f"The {each} database is backed up {when}.", type="fact")
        for each, when in [("billing", "hourly"), ("search", "weekly")]
    ]
    (line,) = mem.context("when is each database backed up?").text.splitlines()[2:-1]
    assert line.startswith("- [fact 2026-05-08] ")
    assert all(f"[{each.short_id}] {each.content}" in line for each in kept)


def test_a_reply_that_draws_on_a_memory_counts_once(mem):
    used, unused = (mem.remember(content) for content in PROJECT[:2])
    mem.brief("s")
    talk = [*said("add lodash, and show the prices"), *reply("I added it with pnpm. The prices are on screen.")]
    for _ in range(2):
        mem.observe(talk, "s")
    mem.observe(reply("Again with pnpm."), "s")
    mem.observe(reply("Prices are stored as integer cents."), "never shown")
    assert [mem.get(each.id).used_count for each in (used, unused)] == [1, 0]
    assert mem.get(used.id).last_used_at
    assert mem.get(used.id).confidence == used.confidence
    assert mem.recall("pnpm")[0].signals["use"] > 0


def test_a_long_session_is_topped_up_with_hot_memories(clock):
    with Holdover(project="shop", clock=clock, top_up_prompts=4) as mem:
        mem.remember("We use pnpm, never npm.")
        mem.remember("Prices are stored as integer cents.")
        for session in "ab":
            mem.brief(session)
            mem.observe([*said("add lodash"), *reply("Added with pnpm.")], session)

        def run(session):
            shown = []
            for number in range(9):
                shown.append(contents(mem.context("thanks", session).hits))
                mem.observe(said("thanks", id=str(number)), session)
            return shown

        assert run("long") == [[]] * 4 + [["We use pnpm, never npm."]] + [[]] * 4
        clock.advance(days=8)
        assert not any(run("later"))


@pytest.mark.parametrize(
    "query",
    [
        "C++",
        "a:b",
        "NOT",
        '"',
        "(",
        "*",
        "%",
        "\0",
        "   ",
        "2026-99-99",
        "in 0000",
        "9999年13月",
        "999 years ago",
        "\ud83d",
    ],
)
def test_any_query_is_only_text(mem, query):
    mem.remember("The renderer is written in C++.")
    mem.observe(said("Is a:b NOT valid?"), capture=False)
    for found in (mem.recall(query), mem.search_history(query)):
        assert len(found) == bool(query.strip())
    assert bool(mem.context(query)) == (query == "C++")


def test_the_question_at_the_end_of_a_long_paste_is_answered(mem):
    for content in PROJECT:
        mem.remember(content)
    paste = "Traceback (most recent call last): File x.py, line 3\n" * 2_000
    assert mem.recall(f"{paste}\nHow are prices stored, in cents?")[0].content == PROJECT[1]


@pytest.mark.parametrize(
    "pair",
    [
        ("Alert when disk use is < 90 percent.", "Alert when disk use is > 90 percent."),
        ("Plan B uses Redis for the job queue.", "Plan A uses Redis for the job queue."),
        ("The budget is $500.", "The budget is €500."),
        ("Shift the clock by +5.", "Shift the clock by -5."),
        ("Turn the query cache off in tests.", "Turn the query cache on in tests."),
    ],
)
def test_a_sign_or_a_small_word_makes_another_fact(pair):
    taken = Said()
    assert [taken.is_new(each) for each in (*pair, pair[0].rstrip("."))] == [True, True, False]


def test_history_leaves_out_replies_that_repeat_what_was_revised_or_forgotten(mem):
    port, home = mem.remember("The staging server runs on port 8080."), mem.remember("I live on Kastanienallee.")
    mem.observe([*said("where is staging?"), *reply("The staging server runs on port 8080.")], "a")
    mem.observe([*said("any cafe?"), *reply("Near your home on Kastanienallee there is a quiet little cafe.")], "b")
    prompts = {"What did you tell me last time about the staging server port?": "8080"}
    prompts["Do you remember the quiet cafe near my home?"] = "Kastanienallee there"
    assert all(old in mem.context(prompt).text for prompt, old in prompts.items())
    mem.revise(port.id, content="The staging server runs on port 9090.")
    mem.forget(home.id)
    assert not any(old in mem.context(prompt).text for prompt, old in prompts.items())


def test_an_expired_memory_is_found_when_its_status_is_asked_for(mem, clock):
    mem.remember("The demo laptop is at reception.", importance=1)
    clock.advance(days=31)
    assert [len(mem.recall("demo laptop", status=status)) for status in (None, "active", "all")] == [0, 1, 1]


@pytest.mark.parametrize(
    "arguments", [{"known": None}, {"known": ["a"]}, {"session": object()}, {"session": "s" * 300}]
)
def test_a_bad_session_or_known_text_is_named(mem, arguments):
    for call in (lambda: mem.context("pnpm", **arguments), lambda: mem.brief(**arguments)):
        with pytest.raises(InputError, match="must be text"):
            call()


@pytest.mark.parametrize("session", [7, " s ", "\ud83d", "aB3xK9mQ2zT7vL1pW8nR4cY6hJ0dF5gS1uE"])
def test_a_session_is_the_same_one_to_context_and_to_observe(mem, session):
    saved = mem.remember("We use pnpm, never npm.")
    assert mem.context("add lodash", session)
    mem.observe([*said("add lodash"), *reply("Added with pnpm.")], session)
    assert mem.get(saved.id).used_count == 1


def test_turns_like_a_better_one_give_way_to_one_that_says_something_else(mem):
    for number in range(6):
        mem.observe(said(f"The garden tomatoes needed watering again, can {number}."), f"s{number}", capture=False)
    mem.observe(said("A fox dug under the garden fence."), "other", capture=False)
    hits = mem.search_history("garden", 7)
    assert "like_a_better" not in hits[0].signals
    assert hits[-1].signals["like_a_better"] < -0.1
    assert any("fox" in hit.content for hit in hits[:3])
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize("choice", ["We use yarn here.", "We've switched to yarn.", "We use bun."])
def test_a_tool_with_an_everyday_name_still_answers_the_call_for_it(mem, choice):
    mem.remember(choice)
    for prompt in ("add lodash", "Install the zod package"):
        assert contents(mem.context(prompt).hits) == [choice], prompt
    assert not mem.context("add a login button")
