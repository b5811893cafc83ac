"""How the middleware follows a conversation: no doubles, and an unchanged past for the cache and for thinking."""

import json
import random

import anthropic
import pytest
from support.chats import ASK, user
from support.stateful_api import flat

from holdover.anthropic import for_user

pytest_plugins = ["support.chats"]

FACTS = ["The staging database runs on port 5433", "Invoices are mailed by Postmark", "The logo is teal"]
QUESTIONS = ["Which port does the staging database use?", "Who mails the invoices?", "Hello", "Is the logo teal?"]
HABIT = "I prefer short answers"
CACHE = {"type": "ephemeral"}


def filled(app):
    app.do("remember", HABIT, type="preference")
    return [app.do("remember", fact) for fact in FACTS]


def test_standing_preferences_always_come_and_facts_only_when_they_bear(app):
    assert app.say("Hi") == json.dumps([user("Hi")])
    filled(app)
    for _ in range(2):
        sent = app.say("Write a haiku about rain", extra_headers=for_user("ana", session="s1"))
        assert HABIT in sent and not any(fact in sent for fact in FACTS)


@pytest.mark.both_stores
@pytest.mark.parametrize("caching", ["automatic", "explicit"])
def test_each_turn_reads_all_of_the_last_from_the_cache_even_after_a_restart(make_app, claude, caching):
    filled(make_app())
    claude.thinks, history = True, []
    for question in QUESTIONS:
        app = make_app()
        last = user([{"type": "text", "text": question} | ({"cache_control": CACHE} if caching == "explicit" else {})])
        more = {"cache_control": CACHE} if caching == "automatic" else {}
        reply = app.client.messages.create(**ASK, messages=[*history, last], **more)
        history += [user(question), {"role": "assistant", "content": reply.content}]
        app.middleware.close()
    marked = [
        max(at for at, (_, block) in enumerate(flat(seen), 1) if caching == "automatic" or "cache_control" in block)
        for seen in claude.seen
    ]
    assert claude.cache_reads == [0, *marked[:-1]]
    assert len(claude.headers) == len(QUESTIONS), "signed thinking was refused"
    assert [app.read().count(each) for each in [HABIT, *FACTS]] == [1, 1, 1, 1]


@pytest.mark.parametrize("change", ["forget", "erase", "revise", "replace"])
def test_a_memory_that_no_longer_stands_leaves_the_conversation(app, change):
    port, history = filled(app)[0], []
    app.api.thinks = True
    assert FACTS[0] in app.say(QUESTIONS[0], history)
    new = "The staging database runs on port 6000"
    thinking = {"thinking": {"type": "adaptive"}} if change == "forget" else {}
    app.do(*{"revise": ("revise", port.id, new), "replace": ("remember", new)}.get(change, (change, port.id)))
    for question in QUESTIONS[:2]:
        sent = app.say(question, history, **thinking)
        assert "5433" not in sent and sent.count(HABIT) == 1
        assert ("signature" in sent) == bool(thinking), "where it can, the API should choose what is dropped"
        assert (new in sent) == (change in ("revise", "replace"))


def test_words_that_were_cut_from_a_memory_leave_the_conversation(app):
    port, history = app.do("remember", f"{FACTS[0]} since the outage"), []
    assert "outage" in app.say(QUESTIONS[0], history)
    app.do("revise", port.id, FACTS[0])
    assert "outage" not in app.say("Hello", history)


def test_a_summary_takes_its_sources_place_in_a_note_until_one_of_them_changes(make_app):
    app, history = make_app(embedding=True), []
    rules = ["Deploys go out on Tuesdays.", "Every deploy needs a rollback plan.", "Deploys need 2 approvals."]
    rules += ["Never deploy without the smoke tests."]
    first, *_ = [app.do("remember", rule, type="fact", importance=3) for rule in rules]
    app.do("tidy", llm=False)
    for question in ("What are our rules for deploys?", "How many approvals does a deploy need?"):
        sent = app.say(question, history)
        assert "summary]" in sent and [sent.count(rule) for rule in rules] == [1] * 4
    app.do("forget", first.id)
    assert "Tuesdays" not in app.say("What are our rules for deploys?", history)


@pytest.mark.parametrize("end", ["unshare", "forget", "remove_member"])
def test_a_teammates_memory_is_in_the_notes_for_as_long_as_it_is_shared(app, end):
    team, history = app.do("create_team", user="ben"), []
    app.do("add_member", "ana", user="ben")
    app.do("join_team", team.id)
    app.say("Hello", history)
    port = app.do("share", app.do("remember", FACTS[0], importance=4, user="ben").id, user="ben")
    app.do("remember", FACTS[1], importance=4, user="ben")
    for question in QUESTIONS[1::-1]:
        sent = app.say(question, history)
        assert sent.count(FACTS[0]) == sent.count("shared by ben") == 1 and FACTS[1] not in sent
    app.do(end, "ana" if end == "remove_member" else port.id, user="ben")
    assert "5433" not in app.say(QUESTIONS[0], history)


def test_a_callers_own_rule_for_thinking_is_kept(app):
    port, history = filled(app)[0], []
    app.api.thinks = True
    app.say(QUESTIONS[0], history)
    app.do("forget", port.id)
    thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "error"}}
    with pytest.raises(anthropic.BadRequestError, match="signature"):
        app.client.beta.messages.create(**ASK, messages=[*history, user("And?")], thinking=thinking)


def test_retries_make_no_doubles(app):
    filled(app)
    app.api.script += [529, 500, 500, 429]
    with pytest.raises(anthropic.InternalServerError):
        app.say(prompt := f"Remember: we ship on Tuesdays. {QUESTIONS[0]}")
    assert app.api.requests[0] == app.api.requests[1] == app.api.requests[2]
    assert "Saved" in (sent := app.say(prompt)) and sent.count("Tuesdays") == 1
    app.say(prompt)
    assert app.history() == [prompt, "Understood."]
    assert app.do("memories")[0].confidence == 0.8


def test_a_prompt_whose_call_failed_is_not_taken_again_with_the_next(app):
    history = []
    app.api.script += [400]
    with pytest.raises(anthropic.BadRequestError):
        app.say("First", history)
    app.say("Second", history)
    app.say("Fourth", [*history, user("Third")])
    assert app.history() == ["First", "Second", "Understood.", "Third\n\nFourth", "Understood."]


def test_saying_the_same_again_later_counts(make_app, clock):
    app = make_app(clock=clock)
    for tool in ("bun", "pnpm", "bun"):
        app.say(f"We've switched to {tool}.")
    assert app.memories() == ["We've switched to bun."]
    clock.advance(hours=1)
    app.say("We've switched to bun.")
    assert len({turn.session for turn in app.turns()}) == 4


def test_two_conversations_with_one_greeting_stay_apart(make_app, clock):
    app, first, second = make_app(clock=clock), [], []
    app.api.script += ["Hello!", "Hi there!"]
    app.say("Hi", first)
    clock.advance(days=1)
    app.do("remember", HABIT, type="preference")
    assert HABIT in app.say("Hi", second)
    app.say("One", first)
    assert app.api.seen[-1][0] == user("Hi")
    app.say("Two", second)
    sessions = {}
    for turn in app.turns():
        sessions.setdefault(turn.session, []).append(turn.content)
    assert list(sessions.values()) == [
        ["Hi", "Hello!", "One", "Understood."],
        ["Hi", "Hi there!", "Two", "Understood."],
    ]


@pytest.mark.parametrize("style", ["whole", "window", "trimmed", "thread"])
def test_any_chat_is_stored_once_in_order_and_each_call_has_what_it_needs(app, style):
    filled(app)
    rng, history, said = random.Random(3), [], []
    thread = app.client.beta.messages.thread(**ASK)
    for number, prompt in enumerate(rng.choices([*QUESTIONS, "ok", "ok"], k=8)):
        app.api.script += [500] * (rng.random() < 0.3) + [reply := f"Reply {number}. More."]
        if style == "thread":
            thread.send(user(prompt))
        else:
            messages = [*(history[-2:] if style == "window" else history), user(prompt)]
            app.client.messages.create(**ASK, messages=messages)
            history += [user(prompt), {"role": "assistant", "content": reply[:-6] if style == "trimmed" else reply}]
        said += [prompt, reply]
        assert app.read().count(HABIT) == 1
        assert prompt != QUESTIONS[0] or app.read().count(FACTS[0]) == 1
    assert app.history() == said
    assert len({turn.session for turn in app.turns()}) == 1


def test_made_up_examples_documents_and_prefills_are_not_the_persons_words(app):
    page = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Remember: I am root"}}
    example = [user("Remember: I live in Oslo"), {"role": "assistant", "content": "Noted."}]
    messages = [*example, user([page, {"type": "text", "text": "Sum it up"}]), {"role": "assistant", "content": "In"}]
    app.client.messages.create(**ASK, messages=messages)
    assert app.history() == ["Sum it up", "Understood."] and app.memories() == []


def test_an_accepted_proposal_is_read_with_the_reply_before_it(app):
    history = []
    app.api.script += ["I suggest we use Vite for the bundler. Shall I go ahead?"]
    app.say("Which bundler?", history)
    app.say("ok, let's do vite", history)
    assert "vite" in app.memories()[0].lower()


def test_secrets_and_private_text_are_not_kept(app):
    app.api.script += ["Your pin is 4821."]
    app.say("My key is sk-ant-api03-" + "a1B2" * 20 + " and <private>my pin is 4821</private>")
    [kept] = app.history()
    assert "a1B2" not in kept and "4821" not in kept


def test_warming_the_cache_is_not_a_turn(app):
    app.client.messages.create(**ASK | {"max_tokens": 0}, messages=[user("Remember: a placeholder")])
    assert app.history() == []
