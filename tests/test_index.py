"""The index against plain definitions of what it computes, and the readers of time and length."""

from collections import Counter
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sessions import said

from holdover import Holdover
from holdover.store.index.arrays import best_positive
from holdover.store.index.postings import Postings
from holdover.store.index.threads import NOWHERE, Threads
from holdover.store.index.vectors import Probe, Vectors
from holdover.text.chunks import chunks
from holdover.text.periods import periods_in

TODAY = date(2026, 5, 8)


@given(st.lists(st.lists(st.lists(st.sampled_from([0, 1, 2, 7, 2**32 - 1]), max_size=6), max_size=8), max_size=12))
def test_postings_hold_what_was_added_in_whatever_batches(batches):
    postings, rows = Postings(), [row for batch in batches for row in batch]
    for batch in batches:
        postings.extend([np.array(row, "<u4").tobytes() for row in batch])
    terms = [0, 2, 5, 2**32 - 1]
    for term, found in zip(terms, postings.holders(np.array(terms, np.uint32)), strict=True):
        wanted = [(slot, Counter(row)[term]) for slot, row in enumerate(rows) if term in row]
        assert list(zip(found.slots, found.repeats, strict=True)) == wanted


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 50)), min_size=1, max_size=20, unique_by=lambda turn: turn[1])
)
def test_turns_are_linked_in_order_however_they_arrive(turns):
    threads = Threads()
    for session, position in turns:
        threads.extend(np.array([session]), np.array([position]))
        threads.link()
    for slot, (before, _, after) in enumerate(threads.around(np.arange(len(turns)), 1, 1).T):
        own = sorted((position, other) for other, (session, position) in enumerate(turns) if session == turns[slot][0])
        order = [NOWHERE, *(other for _, other in own), NOWHERE]
        assert (before, after) == (order[order.index(slot) - 1], order[order.index(slot) + 1])


@given(st.lists(st.integers(-2, 9), max_size=400), st.integers(1, 12))
def test_the_sampled_bar_loses_none_of_the_best(scores, count):
    found = best_positive(np.array(scores, np.float32), count)
    assert [scores[place] for place in found] == sorted((each for each in scores if each > 0), reverse=True)[:count]


@pytest.mark.parametrize("width", [384, 200])
def test_signs_nominate_the_true_nearest_among_many(width):
    rng = np.random.default_rng(1)
    rows = rng.normal(0, 30, (20_000, width)).clip(-127, 127).astype(np.int8)
    vectors = Vectors(width)
    vectors.reserve(10_000)
    vectors.put(np.arange(10_000), [row.tobytes() for row in rows[:10_000]], [row.tobytes() for row in rows[10_000:]])
    for line in rng.choice(len(rows), 30):
        probe = Probe(vectors, (rows[line] + rng.normal(0, 40, width)).astype(np.float32), 10_000)
        assert probe.leading(np.ones(10_000, bool), 60)[0] == line % 10_000
        assert line % 10_000 not in probe.leading(np.arange(10_000) != line % 10_000, 60)


def test_an_index_that_kept_up_ranks_as_a_new_one_does(mem):
    topics = ["the printer queue", "a slow query", "the new logo", "holiday plans"]
    for number in range(24):
        mem.observe(said(f"Note {number} on {topics[number % 4]}.", id=str(number)), f"s{number % 3}", capture=False)
        mem.search_history("printer")
    with Holdover(project="shop") as fresh:
        for query in topics:
            kept_up, new = (each.search_history(query) for each in (mem, fresh))
            assert [hit.turn.id for hit in kept_up] == [hit.turn.id for hit in new]
            assert [hit.score for hit in kept_up] == pytest.approx([hit.score for hit in new])


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("last week", "2026-04-27", "2026-05-03"),
        ("上个月", "2026-04-01", "2026-04-30"),
        ("Yesterday", "2026-05-07", "2026-05-07"),
        ("3 days ago", "2026-05-05", "2026-05-05"),
        ("in the past two weeks", "2026-04-24", "2026-05-08"),
        ("最近三天", "2026-05-05", "2026-05-08"),
        ("on the 2nd of March, 2025", "2025-03-02", "2025-03-02"),
        ("Sept. 9 2025", "2025-09-09", "2025-09-09"),
        ("29.12.2023", "2023-12-29", "2023-12-29"),
        ("late February 2024", "2024-02-21", "2024-02-29"),
        ("去年三月中旬", "2025-03-11", "2025-03-20"),
        ("十二月二十五号", "2025-12-25", "2025-12-25"),
        ("in winter 2024", "2024-12-01", "2025-02-28"),
        ("2025年6月到8月", "2025-06-01", "2025-08-31"),
        ("between March 3 and March 9, 2024", "2024-03-03", "2024-03-09"),
        ("from March to April", "2026-03-01", "2026-04-30"),
        ("the day before yesterday", "2026-05-06", "2026-05-06"),
        ("上上周", "2026-04-20", "2026-04-26"),
        ("上上个月", "2026-03-01", "2026-03-31"),
        ("大前天", "2026-05-05", "2026-05-05"),
        ("since March", "2026-03-01", "2026-05-08"),
        ("since last week", "2026-04-27", "2026-05-08"),
        ("三月以来", "2026-03-01", "2026-05-08"),
        ("before May 2026", "1971-01-01", "2026-04-30"),
        ("after February", "2026-03-01", "2026-05-08"),
        ("May 3-7", "2026-05-03", "2026-05-07"),
        ("between 3 and 7 May", "2026-05-03", "2026-05-07"),
        ("5月1日到3日", "2026-05-01", "2026-05-03"),
        ("last week, for each service", "2026-04-27", "2026-05-03"),
        ("six days ago", "2026-05-02", "2026-05-02"),
        ("a few days ago", "2026-05-02", "2026-05-06"),
        ("last 3 days", "2026-05-05", "2026-05-08"),
        ("last night", "2026-05-07", "2026-05-07"),
        ("last weekend", "2026-05-02", "2026-05-03"),
        ("on Monday", "2026-05-04", "2026-05-04"),
        ("yesterday's meeting", "2026-05-07", "2026-05-07"),
        ("上周末", "2026-05-02", "2026-05-03"),
        ("十天前", "2026-04-28", "2026-04-28"),
    ],
)
def test_time_phrases(phrase, first, last):
    periods, rest, _ = periods_in(f"kayak {phrase}", TODAY)
    assert (date.fromisoformat(first), date.fromisoformat(last)) in periods
    assert "kayak" in rest
    assert not any(character.isdigit() for character in rest)


def test_last_summer_is_one_summer():
    assert periods_in("last summer", TODAY).periods == [(date(2025, 6, 1), date(2025, 8, 31))]


@pytest.mark.parametrize(
    "query",
    [
        *("may I march on?", "port 2024", "in Spring Boot", "ratio 3/4", "v2026.13", "send it to Jan", "hex to dec"),
        *("a key size of 2048", "月饼好吃吗", "成本月报", "统一月报格式", "说明天气"),
    ],
)
def test_what_is_not_a_time(query):
    assert periods_in(query, TODAY) == ([], query, query)


@given(
    st.lists(
        st.sampled_from(
            [
                "in ",
                "may ",
                "2026",
                "31",
                "0",
                "-",
                "/",
                "年",
                "月",
                "日",
                "十",
                "个",
                "前",
                " ago",
                " years",
                "last ",
                "past ",
                " to ",
            ]
        ),
        max_size=14,
    ).map("".join)
)
def test_any_mix_of_date_words_is_read_without_fault(query):
    assert all(first <= last for first, last in periods_in(query, TODAY).periods)


@given(st.lists(st.sampled_from(["word ", "字", ". ", "。", "\n", "x" * 400]), min_size=1, max_size=600).map("".join))
def test_chunks_are_few_and_short_and_lose_nothing_of_a_text_that_fits(text):
    pieces = chunks(text)
    assert 1 <= len(pieces) <= 8
    assert len(pieces) == 8 or "".join("".join(pieces).split()) == "".join(text.split())
    assert not text.strip() or max(len(piece.encode()) for piece in pieces) < 1_800
