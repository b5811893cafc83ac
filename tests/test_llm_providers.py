"""The three providers, each through its real client, against the scripted API."""

import json
import os
import socket
import threading
from contextlib import closing

import pytest
from support.scripted_llm import finds
from support.sessions import Session, contents, said

KIOSK = "How come the form is unusable on the kiosk, given it has no keyboard?"
NO_KEYBOARD = finds("The kiosk has no keyboard.", "it has no keyboard")
CLIENT = os.environ.get("TEST_CLAUDE_CLIENT")


@pytest.fixture(params=["anthropic", "openai", "claude"])
def provider(request, api, with_llm, monkeypatch):
    """Opens the store with that provider on."""
    if request.param == "claude" and not CLIENT and not os.environ.get("CI"):
        pytest.skip("TEST_CLAUDE_CLIENT is not set")
    variables = {
        "ANTHROPIC_BASE_URL": api.url,
        "ANTHROPIC_API_KEY": "sk-ant-dummy",
        "CLAUDE_CODE_TMPDIR": os.environ["TMPDIR"],
    }
    quiet = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
    ]
    for name, value in (variables | dict.fromkeys(quiet, "1")).items():
        monkeypatch.setenv(name, value)
    settings = {} if request.param == "openai" else {"llm_model": "", "llm_url": "", "llm_command": CLIENT or ""}
    return lambda **more: with_llm(llm=request.param, capture_threshold=1, **settings | more)


def test_it_extracts_and_counts_what_it_spent(provider, api, machine):
    machine.ok("install")  # a `claude` that ran these hooks would capture its own input
    (machine.home / "notes.txt").write_text("FILETEXT")
    mem = provider()
    api.script.append(("StructuredOutput", NO_KEYBOARD) if mem.settings.llm == "claude" else NO_KEYBOARD)
    mem.observe(said(f"{KIOSK} See @{machine.home / 'notes.txt'} please"))
    mem.work()
    assert contents(mem.memories()) == ["The kiosk has no keyboard."]
    (request,) = api.requests
    assert request["model"] == ("small" if mem.settings.llm == "openai" else "claude-haiku-5-5")
    assert '"additionalProperties": false' in json.dumps(request)
    assert "FILETEXT" not in json.dumps(request)
    assert (mem.status().llm.tokens_today, mem.status().turns) == (110, 1)
    assert not list(machine.claude.glob("projects/*/*.jsonl"))


@pytest.mark.parametrize("status", [401, 429])
def test_a_refusal_is_named_and_not_retried_at_once(provider, api, status):
    mem, api.default = provider(), status
    mem.observe(said(KIOSK))
    mem.work()
    (failure,) = mem.status().failures
    assert (str(status) in failure, mem.status().llm.unread, mem.status().llm.tokens_today) == (True, 1, 0)
    assert len(api.requests) == 1


def test_prose_is_a_failure_and_is_counted(provider, api):
    mem, api.default = provider(), "I would rather chat."
    mem.observe(said(KIOSK))
    mem.work()
    assert "not usable" in mem.status().failures[0]
    assert mem.status().llm.tokens_today == 110 * len(api.requests)


def test_a_call_that_hangs_is_given_up_and_stays_counted(provider, api):
    mem, api.default = provider(llm_seconds=1), threading.Event()
    mem.observe(said(KIOSK))
    mem.work()
    assert "did not answer" in mem.status().failures[0]
    assert mem.status().llm.tokens_today > 2_000


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"llm": "anthropic"}, "No key"),
        ({"llm": "claude", "llm_command": "no-such-client"}, "Cannot find the program"),
        ({"llm_model": ""}, "llm_model"),
        ({"llm_key_command": "exit 3"}, "exit code 3"),
    ],
)
def test_a_setup_that_cannot_work_is_named(with_llm, settings, cause):
    mem = with_llm(**settings)
    mem.observe(said(KIOSK))
    mem.work()
    assert cause in mem.status().failures[0]


def test_a_server_that_is_not_running_is_named(with_llm):
    with closing(socket.create_server(("127.0.0.1", 0))) as closed:
        mem = with_llm(llm_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    mem.observe(said(KIOSK))
    mem.work()
    assert "Cannot reach" in mem.status().failures[0]


def test_another_server_gets_only_the_key_that_was_meant_for_it(api, with_llm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    for session, command in enumerate(("", "echo for-this-server")):
        mem = with_llm(llm_key_command=command)
        mem.observe(said(KIOSK), session=str(session))
        mem.work()
    assert [headers["authorization"] for headers in api.headers] == [None, "Bearer for-this-server"]


def test_the_hooks_do_nothing_inside_holdovers_own_call(machine):
    assert machine.hook(
        Session(machine, machine.home).user("Remember: x is y").start(), env={"HOLDOVER_NESTED": "1"}
    ) == ("", "")
    assert not machine.store.exists()


def test_install_saves_the_choice_and_without_one_turns_nothing_on(machine):
    assert "local and free" in machine.ok("install")
    assert "--llm-model" in machine.error("install", "--llm", "openai")
    machine.ok("install", "--llm", "claude", "--dry-run")
    assert machine.json("config")["llm"] == "off"
    assert "200,000 tokens" in machine.ok(
        "install", "--llm", "OpenAI", "--llm-model", "m", "--llm-url", "http://localhost:1/v1"
    )
    machine.ok("install", "--llm", "anthropic")
    assert [machine.json("config")[name] for name in ("llm", "llm_model", "llm_url")] == ["anthropic", "", ""]


@pytest.mark.parametrize(("typed", "choice"), [("\n", "off"), ("claude\n", "claude"), ("openai\nsmall\n\n", "openai")])
def test_install_offers_the_choice_in_a_terminal_once(machine, typed, choice):
    assert "claude -p" in machine.in_terminal("install", answers=[("Which", typed)])
    assert machine.json("config")["llm"] == choice
    assert "claude -p" not in machine.in_terminal("install")
