"""What a time in a query does to recall, through the library."""

import pytest
from support.sessions import contents

from holdover import Holdover


@pytest.mark.parametrize(
    ("prompt", "found"),
    [
        ("what did we decide last week?", "Redis"),
        ("上周我们决定了什么？", "Redis"),
        ("what did we decide in February?", "Kafka"),
        ("二月份定了哪些事", "Kafka"),
        ("what did we decide yesterday?", "Vite"),
        ("What was decided on 10 Feb 2026?", "Kafka"),
    ],
)
@pytest.mark.parametrize("embedding", [True, False])
def test_a_time_phrase_selects(clock, prompt, found, embedding):
    with Holdover(project="shop", clock=clock, embedding=embedding) as mem:
        mem.remember("We decided to queue orders in Kafka.", at="2026-02-10")
        mem.remember("We decided to cache prices in Redis.", at="2026-04-29")
        mem.remember("We decided to bundle with Vite.", at="2026-05-07")
        assert [found in content for content in contents(mem.context(prompt).hits)] == [True]
        assert found in mem.recall(prompt)[0].content


def test_a_time_phrase_does_not_lift_what_is_irrelevant(mem):
    mem.remember("The office plants are watered on Mondays.")
    assert not mem.context("the webpack build was failing today, fix it")
    assert not mem.context("what did we decide last week?")


@pytest.mark.parametrize("prompt", ["What should I order at the Thai place tonight?", "今晚点什么外卖好？"])
def test_a_time_to_come_does_not_lift_what_was_noted_today(mem, prompt):
    mem.remember("I'm allergic to peanuts.", at="2026-01-01")
    mem.remember("The billing team owns the mailer.")
    assert "peanuts" in mem.recall(prompt)[0].content


def test_a_day_finds_the_memory_that_names_it(mem):
    mem.remember("The dentist appointment is on 2026-05-09.", at="2026-04-01")
    mem.remember("The vet appointment is on 2026-06-20.", at="2026-04-01")
    assert "dentist" in mem.recall("which appointment is tomorrow?")[0].content


@pytest.mark.parametrize(
    ("memory", "prompt"),
    [
        ("Our backend framework is Spring.", "How do I add an endpoint in Spring?"),
        ("Invoices from Jan are always paid first.", "Anything urgent from Jan?"),
    ],
)
def test_a_word_that_may_be_a_time_is_still_searched_for(mem, memory, prompt):
    mem.remember(memory)
    assert mem.recall(prompt)[0].signals["keywords"] > 0


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("I had a long day today. What should I have for dinner?", "peanuts"),
        ("今天累了什么都不想做，晚上吃什么好？", "peanuts"),
        ("Which port is the staging database on?\n2026-05-08 10:00:01 ERROR connection was refused", "5433"),
    ],
)
def test_a_day_that_is_only_mentioned_cuts_nothing(mem, prompt, wanted):
    for content in ["I'm allergic to peanuts.", "The staging database is on port 5433."]:
        mem.remember(content, at="2024-05-01")
    for content in ["I love Thai food for dinner.", "The staging database is backed up nightly."]:
        mem.remember(content)
    assert wanted in mem.context(prompt).text


def test_what_is_left_for_today_includes_older_todos(mem):
    mem.remember("Renew the domain", type="todo", at="2026-04-01")
    for prompt in ["what is left to do today?", "What's on my plate this week?", "今天还剩什么"]:
        assert contents(mem.context(prompt).hits) == ["Renew the domain"], prompt
