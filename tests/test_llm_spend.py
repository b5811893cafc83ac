"""A language model costs little, never more than the cap, and never fails in silence."""

import json
import subprocess
import threading
from datetime import UTC, datetime, timedelta

import pytest
from support.machine import HOLDOVER
from support.scripted_llm import finds, finds_nothing, given_in
from support.sessions import Session, contents, said

from holdover import Holdover

KIOSK = "How come the form is unusable on the kiosk, given it has no keyboard?"
NO_KEYBOARD = finds("The kiosk has no keyboard.", "it has no keyboard")
RULES = ["We use pnpm here.", "Always sign commits.", "We use Postgres.", "Never log emails.", "We deploy on Fridays."]


def turn_on(machine, api, more=""):
    machine.configure(f'embedding = false\nllm = "openai"\nllm_model = "small"\nllm_url = "{api.url}/v1"\n{more}')


def work_through(machine, prompts, tools_each):
    """A session through the hooks, in which every prompt holds a clear signal."""
    session = Session(machine, machine.home)
    for number in range(prompts):
        session.user(
            f"{RULES[number % 5]} Now fix step {number} of the checkout. " + "It is slow and fails at times. " * 15
        )
        for _ in range(tools_each):
            session.assistant("Let me look. " * 20).tool("Read", {"file_path": "a.py"}, "TOOLTEXT " * 2_000)
        machine.hook(session.assistant("I changed the checkout. " * 100).event("Stop"))
        machine.settle()
    machine.hook(session.event("SessionEnd"))
    machine.settle()


def test_a_key_in_the_environment_is_not_consent(machine, api, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "HOLDOVER_LLM_KEY"):
        monkeypatch.setenv(name, "sk-ant-dummy")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    monkeypatch.setenv("HOLDOVER_LLM_URL", api.url)
    machine.ok("install")
    work_through(machine, 2, 250)
    machine.ok("work")
    assert "We use pnpm here." in machine.contents()
    assert api.requests == []
    assert "off, and nothing spent" in machine.ok("status")


def test_five_prompts_and_thirty_tool_calls_cost_three_calls_at_most(machine, api):
    turn_on(machine, api)
    work_through(machine, 5, 6)
    sent = json.dumps(api.requests, ensure_ascii=False)
    assert 0 < len(api.requests) <= 3
    assert len(sent) <= 25_000
    assert "TOOLTEXT" not in sent
    assert sum(len(given_in(body).get("turns", ())) for body in api.requests) == 5
    spent = machine.json("status")["llm"]
    assert (spent["calls_today"], spent["tokens_today"], spent["unread"]) == (
        len(api.requests),
        110 * len(api.requests),
        0,
    )


def test_cost_grows_in_step_with_the_session(api, with_llm):
    mem, sizes = with_llm(), []
    for prompts in (20, 80):
        api.requests.clear()
        for number in range(prompts):
            mem.observe(said(f"Why does step {number} fail?"), session=str(prompts))
            mem.work(flush=False)
        sizes.append((len(api.requests), len(json.dumps(api.requests))))
    assert (sizes[0][0], sizes[1][0]) == (2, 8)
    assert sizes[1][1] < 4.1 * sizes[0][1]


def test_compaction_and_a_long_silence_close_a_batch(machine, api, with_llm, clock):
    mem = with_llm()
    mem.observe(said(KIOSK))
    assert (mem.work(flush=False), api.requests) == (False, [])
    clock.advance(hours=4)
    mem.work(flush=False)
    assert len(api.requests) == 1
    turn_on(machine, api)
    machine.hook(Session(machine, machine.home).user("Why is it slow?").assistant("The index.").event("PreCompact"))
    machine.settle()
    assert len(api.requests) == 2


def test_a_backlog_stops_at_the_cap_stays_queued_and_is_told(machine, api):
    for number in range(1_000):
        session = Session(machine, machine.home).user(f"Why does job {number} fail?")
    turn_on(machine, api, "llm_daily_tokens = 6000")
    assert "daily cap of 6,000" in machine.run("import").stderr
    spent = machine.json("status")["llm"]
    assert 0 < spent["tokens_today"] <= 6_000
    assert spent["unread"] == 1_000 - len(api.requests) > 900
    assert "daily cap" in machine.hook(session.start())[1]
    assert "daily cap" in machine.run("doctor").stdout
    machine.hook(Session(machine, machine.home).user("We use pnpm here.").event("Stop"))
    machine.settle()
    assert machine.contents() == ["We use pnpm here."]
    assert len(api.requests) == spent["calls_today"]


def test_work_goes_on_the_next_day(api, with_llm, clock):
    mem = with_llm(llm_daily_tokens=4_500)
    for number in range(20):
        mem.observe(said(f"Why does job {number} fail?"), session=str(number))
    mem.work()
    assert 0 < len(api.requests) < 20
    for _ in range(10):
        clock.advance(days=1)
        mem.work()
    assert (len(api.requests), mem.status().failures) == (20, [])


def test_the_cap_holds_across_processes(machine, api):
    turn_on(machine, api, "llm_daily_tokens = 9000")
    with Holdover(project="shop") as mem:
        for number in range(8):
            mem.observe(said(f"Why does job {number} fail?"), session=str(number))
    answer = threading.Event()
    api.default = lambda body: answer.wait(60) and finds_nothing(body)
    workers = [
        subprocess.Popen([*HOLDOVER, "work"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(4)
    ]
    while sum(worker.poll() is None for worker in workers) > len(api.requests):
        answer.wait(0.05)
    in_flight, reserved = len(api.requests), machine.json("status")["llm"]["tokens_today"]
    answer.set()
    assert [worker.wait() for worker in workers] == [0] * 4
    assert in_flight == 2
    assert 6_000 < reserved <= 9_000


@pytest.mark.parametrize(
    ("script", "cause"), [([401], "401"), ([429], "429"), (["Sure!", "Happy to help."], "not usable")]
)
def test_a_failure_keeps_the_input_and_is_told(machine, api, script, cause):
    turn_on(machine, api, "capture_threshold = 1")
    api.script.extend([*script, NO_KEYBOARD])
    machine.hook(Session(machine, machine.home).user(KIOSK).event("SessionEnd"))
    machine.settle()
    assert cause in machine.hook(Session(machine, machine.home).start())[1]
    doctor = machine.run("doctor")
    assert (doctor.returncode, cause in doctor.stdout, len(api.requests)) == (1, True, len(script))
    machine.ok("work")
    assert machine.contents() == ["The kiosk has no keyboard."]
    assert not any(finding["is_fault"] for finding in machine.json("doctor"))


@pytest.mark.parametrize(
    ("first", "calls"),
    [
        (f"```json\n{json.dumps(NO_KEYBOARD)}\n```", 1),
        (f"<think>hm</think>{json.dumps(NO_KEYBOARD)}", 1),
        (f"Here it is:\n```json\n{json.dumps(NO_KEYBOARD)}\n```", 2),
        (json.dumps(NO_KEYBOARD)[:-20], 2),
        ('{"memories": [{"turn": "one"}]}', 2),
        ("[" * 100_000, 2),
        ("", 2),
    ],
    ids=["fenced", "thinking", "introduced", "cut off", "wrong shape", "deep", "empty"],
)
def test_a_bad_answer_gets_one_round_of_repair(api, with_llm, first, calls):
    mem = with_llm(capture_threshold=1)
    api.script.extend([first, NO_KEYBOARD])
    mem.observe(said(KIOSK))
    mem.work()
    assert (contents(mem.memories()), len(api.requests)) == (["The kiosk has no keyboard."], calls)


def test_a_batch_that_always_fails_backs_off_and_holds_up_no_other(api, with_llm, clock):
    mem = with_llm(llm_batch_prompts=1)
    api.default = lambda body: "No." if "poison" in given_in(body)["turns"][0]["person"] else {"memories": []}
    for text in ("Why the poison?", "Why the first?", "Why the second?"):
        mem.observe(said(text))
    for _ in range(24 * 6):
        mem.work()
        clock.advance(minutes=10)
    assert mem.status().llm.unread == 1
    assert len(api.requests) <= 2 + 2 * 7


def test_a_provider_that_is_down_is_not_hammered_and_costs_nothing(api, with_llm):
    mem, api.default = with_llm(), 503
    for number in range(30):
        mem.observe(said(f"Why does job {number} fail?"), session=str(number))
    mem.work()
    assert (len(api.requests), mem.status().llm.unread, mem.status().llm.tokens_today) == (3, 30, 0)


def test_a_worker_killed_mid_call_loses_nothing(machine, api):
    turn_on(machine, api, "capture_threshold = 1")
    with Holdover(project="shop") as mem:
        mem.observe(said(KIOSK))
    called = threading.Event()
    api.script.extend([lambda body: called.set() or threading.Event(), NO_KEYBOARD])
    worker = subprocess.Popen([*HOLDOVER, "work"], stderr=subprocess.DEVNULL)
    assert called.wait(60)
    worker.kill()
    worker.wait()
    with Holdover(project="shop", clock=lambda: datetime.now(UTC) + timedelta(minutes=6)) as mem:
        mem.work()
        assert contents(mem.memories()) == ["The kiosk has no keyboard."]


def test_unattended_and_paused_sessions_are_not_sent(machine, api):
    turn_on(machine, api)
    paused = Session(machine, machine.home)
    machine.hook(paused.start())
    machine.ok("pause")
    for session in (paused, Session(machine, machine.home, entrypoint="sdk-cli")):
        machine.hook(session.user(KIOSK).event("SessionEnd"))
    machine.settle()
    machine.ok("work")
    assert api.requests == []
