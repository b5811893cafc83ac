"""The ranker on history, its settings, its cache, and `why`."""

import json

import pytest
from support.mock_embeddings import MockEmbeddings
from support.sessions import Session, contents, said

from holdover import Holdover, SettingsError
from holdover.weights import PRESETS

FILLER = "The meeting went over the quarterly figures, and then over the seating plan for the new floor. "


def ids(hits):
    return [hit.turn.id for hit in hits]


def test_a_named_speaker_and_a_date_decide_between_like_turns(mem):
    for name, day in [("Ana", "2025-03-10"), ("Ben", "2025-03-10"), ("Ana", "2025-08-20"), ("Ben", "2025-08-20")]:
        dish = {"Ana": "risotto", "Ben": "paella"}[name]
        mem.observe(
            said(f"I cooked {dish} on a whim, day {day[5]}{day[6]}.", id=f"{name} {day[5:7]}", name=name, at=day),
            day,
            capture=False,
        )
    for query, first in [
        ("What did Ben cook in March 2025?", "Ben 03"),
        ("What did ana cook on 20.08.2025?", "Ana 08"),
        ("去年八月 Ben 做了什么菜？", "Ben 08"),
    ]:
        assert ids(mem.search_history(query))[0] == first, query


def test_whose_words_are_asked_for(mem):
    turns = [
        {"role": role, "id": role, "content": f"The {role} thinks that retries need a back-off."}
        for role in ("user", "assistant")
    ]
    mem.observe(turns, capture=False)
    assert ids(mem.search_history("what did I say about retries?"))[0] == "user"
    assert ids(mem.search_history("what did you say about retries?"))[0] == "assistant"


def test_the_end_of_a_long_turn_is_found_by_meaning_and_shown(mem, machine):
    ending = "My daughter has started violin lessons, and she practises her instrument every evening. " * 3
    mem.observe(said(FILLER * 25 + ending, id="long"), "a", capture=False)
    mem.observe(said(FILLER * 25, id="other"), "b", capture=False)
    first, second = mem.search_history("孩子学什么乐器")
    assert first.turn.id == "long"
    assert first.signals["meaning"] > second.signals["meaning"] + 0.1
    assert "violin" in machine.run("recall", "violin", "--history", "--project", "shop").stdout.splitlines()[0]


def test_an_irregular_verb_finds_its_past():
    with Holdover(embedding=False) as mem:
        mem.observe(said("I bought a kayak."), "a", capture=False)
        mem.observe(said("I sold a canoe."), "b", capture=False)
        assert contents(mem.search_history("what did I buy?")) == ["I bought a kayak."]


def test_weights_can_be_set_and_presets_chosen(mem, machine, clock):
    mem.remember("Invoices are numbered per year.", importance=2, at="2020-01-01")
    mem.remember("The office plants are watered on Mondays.", importance=5)
    usual = mem.recall("invoice numbering")[0]
    assert machine.run("config", "weights", "Keywords = 0, meaning=2").returncode == 0
    for given in ({}, {"weights": {"keywords": 0, "meaning": 2}}):
        with Holdover(project="shop", **given) as other:
            changed = other.recall("invoice numbering")[0]
            assert changed.signals["keywords"] == 0 < usual.signals["keywords"]
            assert changed.signals["meaning"] > usual.signals["meaning"]
    for ranking, weights in PRESETS.items():
        with Holdover(project="shop", clock=clock, ranking=ranking, weights=()) as other:
            hits = other.recall("invoice numbering")
            assert all(hit.signals.keys() == weights.keys() and 0 <= hit.score <= 1 for hit in hits)
            assert ("Invoices" in hits[0].content) == (ranking == "vector-keyword-recency")


@pytest.mark.parametrize("weights", ["meening=1", "meaning", "meaning=nan", "importance=3", 5])
def test_a_bad_weight_is_refused(weights):
    with pytest.raises(SettingsError, match="weights must be"):
        Holdover(weights=weights)


def test_a_repeated_query_is_not_embedded_again_and_never_serves_what_changed(mem, machine, model, monkeypatch):
    embedded, embed = [], model.embed
    monkeypatch.setattr(type(model), "embed", lambda _, texts: embedded.extend(texts) or embed(texts))
    saved = mem.remember("The mascot is a zebra.")

    def found():
        return contents(mem.recall("mascot")), contents(mem.context("what is the mascot?").hits)

    assert found() == found() == (["The mascot is a zebra."],) * 2
    assert embedded == ["mascot", "what is the mascot?"]
    for command, left in [
        (["edit", saved.id, "The mascot is an otter."], ["The mascot is an otter."]),
        (["forget", saved.id], []),
        (["restore", saved.id], ["The mascot is an otter."]),
        (["erase", saved.id, "--yes"], []),
    ]:
        assert machine.run(*command).returncode == 0
        assert found() == (left, left), command


def test_a_cached_query_follows_the_clock(mem, clock):
    mem.remember("The lift is out of order.", importance=1)
    assert mem.recall("lift")
    clock.advance(days=31)
    assert not mem.recall("lift")


def test_why_names_what_cut_a_memory(mem):
    prices = mem.remember("Prices are stored as integer cents.")
    plants = mem.remember("The office plants are watered on Mondays.")
    elsewhere = mem.in_project("blog").remember("Prices are shown in euros.")
    forgotten = mem.forget(mem.remember("Prices were kept in a spreadsheet.").id)
    prompt, trail = "How are prices stored?", mem.audit()

    def fate(memory, **options):
        (found,) = mem.why(prompt, memory.short_id, **options).fates
        return found.in_scope, found.rank, found.cut

    assert fate(prices) == (True, 1, "")
    assert fate(plants) == (True, 2, "below the floor")
    assert fate(elsewhere) == (False, None, "in another project")
    assert fate(forgotten) == (False, None, "forgotten")
    assert fate(prices, known=prices.content) == (True, 1, "already loaded by the client")
    assert mem.why(prompt, "ffffffff").stored is False
    assert mem.why(prompt, elsewhere.id).fates[0].hit.relevance > mem.why(prompt).floor
    best = mem.why(prompt).fates[0]
    assert {"keywords", "meaning"} <= set(best.routes)
    assert mem.audit() == trail
    assert best.hit.score == pytest.approx(mem.context(prompt, "s").hits[0].score)
    assert fate(prices, session="s") == (True, 1, "already shown in this session")


def test_why_on_the_command_line_tells_what_was_said_but_never_kept(mem, machine):
    saved = mem.remember("Prices are stored as integer cents.")
    mem.observe(said("Is the kiosk printer on the second floor?"), capture=False)

    def why(*arguments):
        return machine.run("why", *arguments, "--project", "shop").stdout

    assert "you said:" in why("where is the kiosk printer?")
    assert "cut: below the floor" in why("where is the kiosk printer?", saved.short_id)
    assert "never stored" in why("prices", "ffffffff")
    assert json.loads(why("kiosk", "--history", "--json"))["fates"][0]["rank"] == 1
    assert json.loads(why("How are prices stored?", "--json"))["fates"][0]["shown"]


def test_the_cross_encoder_adds_to_deliberate_searches_only(clock):
    with Holdover(project="shop", clock=clock, rerank=True) as mem:
        for content in ["Deploys need two approvals.", "Tea is kept in the top drawer.", "周五不发版。"]:
            mem.remember(content)
        hits = mem.recall("can we release on a Friday?")
        assert hits[0].content == "周五不发版。"
        assert hits[0].signals["rerank"] > hits[-1].signals["rerank"] >= 0
        assert all(hit.score == pytest.approx(sum(hit.signals.values())) for hit in hits)
        assert "rerank" not in mem.recall("can we release on a Friday?", rerank=False)[0].signals
        assert "rerank" not in mem.context("how many approvals do deploys need?").hits[0].signals


@pytest.fixture
def endpoint():
    with MockEmbeddings() as server:
        yield server


def through(endpoint, **more):
    return Holdover(**{"project": "shop", "embedding_url": endpoint.url, "embedding_model": "words"} | more)


def test_changing_the_embedder_embeds_again_and_can_be_stopped_and_resumed(mem, endpoint):
    mem.remember("The mascot is a zebra.")
    mem.observe([turn for number in range(200) for turn in said(f"Ticket {number} is closed.")], capture=False)
    with through(endpoint) as other:
        assert (other.status().model, other.status().without_vectors) == ("endpoint", 201)
        assert "Ticket 150 " in other.search_history("ticket 150")[0].content  # meanwhile
        other.work(0)
        assert 0 < other.status().without_vectors < 201
    with through(endpoint) as other:
        assert not other.work()
        assert other.status().without_vectors == 0
        assert other.recall("zebra mascot")[0].signals["meaning"] > 0.5
        assert other.remember("the mascot is a zebra").id == other.memories()[0].id
        assert len(other.memories()) == 1
    assert sum(text.startswith("Ticket") for text in endpoint.inputs) == 200
    mem.work()
    assert mem.status().without_vectors == 0
    assert mem.recall("吉祥物")[0].signals["meaning"] > 0.2


def test_the_command_that_changes_the_embedder_starts_the_work(mem, machine, endpoint):
    mem.remember("The mascot is a zebra.")
    machine.run("config", "embedding_url", endpoint.url)
    machine.run("config", "embedding_model", "words")
    assert machine.settle() == []
    assert "The mascot is a zebra." in endpoint.inputs


def test_an_endpoint_that_is_down_costs_no_write_and_no_answer(endpoint):
    endpoint.failure = 500
    with through(endpoint) as mem:
        mem.remember("The mascot is a zebra.")
        assert mem.observe(said("Is the printer jammed?")).turns == 1
        assert contents(mem.recall("mascot")) == ["The mascot is a zebra."]
        mem.work()
        assert "500" in mem.status().failures[0]
        assert mem.status().without_vectors == 2


def test_an_endpoint_gets_nothing_private_paused_or_excluded(mem, machine, endpoint):
    mem.remember("The mascot is a zebra.")
    mem.in_project("client").remember("The merger closes in June.")
    with through(endpoint, exclude=["client"]) as other:
        other.recall("mascot <private>my diagnosis</private> sk-ant-api03-" + "a1B2" * 20, all_projects=True)
        other.work()
        session = Session(machine, machine.home)
        other.sessions.follow(session.id, str(session.path), True)
        other.sessions.set_paused(session.id, True)
        assert other.context("the zebra mascot, off the record", session.id)
    assert "The mascot is a zebra." in endpoint.inputs
    assert not [text for text in endpoint.inputs for word in ("diagnosis", "a1B2", "merger", "record") if word in text]


@pytest.mark.parametrize(
    "prompt",
    [
        "Here is the log. " + "line ok. " * 90 + "<private>" + "notes " * 60 + "ZEBRA</private> what now?",
        "日志如下" * 60 + "<private>" + "内容" * 100 + "ZEBRA</private>怎么办",
        "x " * 600 + "DB_PASSWORD=ZEBRA123456 " + "y " * 144,
    ],
    ids=["characters", "bytes", "secret"],
)
def test_cutting_a_long_prompt_lets_nothing_private_reach_the_endpoint(endpoint, prompt):
    with through(endpoint) as mem:
        mem.remember("We use pnpm.")
        endpoint.inputs.clear()
        mem.context(prompt)
    assert endpoint.inputs
    assert "ZEBRA" not in str(endpoint.inputs)


def test_a_search_sends_only_its_query_and_none_while_paused(mem, machine, endpoint):
    for content in ("We use pnpm.", "Prices are in cents."):
        mem.remember(content)
    with through(endpoint) as other:
        other.recall("packages")
        assert "We use pnpm." not in endpoint.inputs
        session = Session(machine, machine.home)
        other.sessions.follow(session.id, str(session.path), True)
        other.sessions.set_paused(session.id, True)
        assert other.during(session.id).recall("pnpm secretly")
        assert not other.why("pnpm secretly", session=session.id).by_meaning
    assert "secretly" not in str(endpoint.inputs)


def test_a_text_too_long_for_the_endpoint_is_cut_and_holds_up_no_other(mem, endpoint):
    for content in ("We use pnpm.", "The zebra handbook says " + "many things " * 70):
        mem.remember(content)
    endpoint.longest = 400
    with through(endpoint) as other:
        other.work()
        assert (other.status().without_vectors, other.status().failures) == (0, [])


def test_what_an_exclusion_withheld_is_embedded_once_it_is_lifted(mem, endpoint):
    mem.in_project("client").remember("The merger closes in June.")
    for exclude in (["client"], []):
        with through(endpoint, exclude=exclude) as other:
            assert not other.work()
            assert ("The merger closes in June." in endpoint.inputs) == (not exclude)
