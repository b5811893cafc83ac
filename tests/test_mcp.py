"""The server in its own process, through the official client."""

import asyncio
import os
import random
import re
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters
from support.machine import HOLDOVER, hook_output
from support.scripted_llm import finds
from support.sessions import Session, said

from holdover import Holdover

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def shop(machine):
    return machine.repository("shop")


def connect(folder, *options, **env):
    return Client(
        StdioServerParameters(
            command=HOLDOVER[0], args=[*HOLDOVER[1:], "mcp", *options], env=os.environ | env, cwd=folder
        )
    )


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error is fails, result.content
    return result.content[0].text


async def test_the_tools_cover_a_memorys_life_and_none_erases(machine, shop):
    session = Session(machine, shop)
    async with connect(shop, PYTHONIOENCODING="cp1252") as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"remember", "recall", "search_history", "revise", "forget", "done"}
        assert "open questions" in await call(client, "recall", query="anything")

        await call(client, "hook", **session.prompt("扫码枪 🚀 runs on port 21."))
        memory_id = re.search(
            r"Remembered \((\w+)\)", await call(client, "remember", content="扫码枪 🚀 runs on port 21.")
        )[1]
        assert f"{memory_id}] 扫码枪 🚀 runs on port 21." in await call(client, "recall", query="扫码枪")

        await call(client, "hook", **session.prompt("扫码枪 🚀 runs on port 22."))
        assert "Revised" in await call(client, "revise", id=memory_id, content="扫码枪 🚀 runs on port 22.")
        assert re.search(
            r"port 22.*importance.*history: .*port 21", await call(client, "recall", ids=[memory_id]), re.S
        )
        assert "not a todo" in await call(client, "done", fails=True, id=memory_id)

        assert "holdover review" in await call(client, "forget", id=memory_id)
        await call(client, "hook", **session.prompt("Forget the 扫码枪 port."))
        assert "Forgotten" in await call(client, "forget", id=memory_id)
        assert "No memory" in await call(client, "recall", fails=True, ids=[memory_id])


async def test_history_comes_with_its_surroundings_and_only_from_this_project(shop):
    with Holdover(project=shop) as mem:
        mem.observe(said("First words", "Why is checkout slow?", "Because of the tax lookup", "Last words"))
        hidden = mem.in_project("blog").remember("The blog checkout is slow too.")
        mem.in_project("blog").observe(said("The blog checkout is slow too."))
    async with connect(shop) as client:
        text = await call(client, "search_history", query="why is checkout slow", limit=1)
        assert re.search(r"First words\n> .*Why is checkout slow\?\n.*tax lookup\n</holdover-memory>", text)
        assert "blog" not in await call(client, "search_history", query="blog checkout")
        await call(client, "recall", fails=True, ids=[hidden.id])
    async with connect(shop, "--global") as client:
        assert "blog checkout" in await call(client, "recall", query="blog checkout")


async def test_the_server_captures_at_stop_and_after_an_interrupt(machine, shop):
    session = Session(machine, shop)
    async with connect(shop) as client:
        output = await call(client, "hook", **session.user("We use pnpm here.").event("Stop"))
        assert hook_output(output)[1].startswith('Holdover: remembered "We use pnpm here."')
        output = await call(client, "hook", **session.user("We use yarn here.").prompt("Install zod"))
        context, notice = hook_output(output)
        assert ("yarn" in context, "pnpm" in context, 'in place of "We use pnpm' in notice) == (True, False, True)


async def test_a_language_models_call_outlives_the_session_that_started_it(machine, shop, api):
    machine.configure(f'llm = "openai"\nllm_model = "small"\nllm_url = "{api.url}/v1"')
    called, has_ended = threading.Event(), threading.Event()
    answer = finds("The kiosk has no keyboard.", "it has no keyboard")
    api.script.append(lambda body: called.set() or (has_ended.wait(60) and answer))
    session = Session(machine, shop).user("We use pnpm here. Why does the kiosk fail, given it has no keyboard?")
    async with connect(shop) as client:
        await call(client, "hook", **session.event("Stop"))
        assert await asyncio.to_thread(called.wait, 60)
    has_ended.set()
    machine.settle()
    assert "The kiosk has no keyboard." in machine.contents(cwd=shop)


async def test_a_broken_store_is_reported_once_and_mends_without_a_restart(machine, shop):
    machine.ok("remember", "We use pnpm here.", cwd=shop)
    (machine.config / "key").rename(machine.home / "key")
    session = Session(machine, shop)
    async with connect(shop) as client:
        assert "is missing" in await call(client, "recall", fails=True, query="pnpm")
        assert "is missing" in await call(client, "hook", **session.prompt("pnpm"))
        assert await call(client, "hook", **session.prompt("pnpm")) == ""
        (machine.home / "key").rename(machine.config / "key")
        assert "We use pnpm" in await call(client, "hook", **session.prompt("pnpm"))


async def test_an_exclusion_takes_effect_in_running_servers(machine, shop):
    machine.ok("remember", "We use pnpm here.", cwd=shop)
    session = Session(machine, shop)
    async with connect(shop) as client, connect(shop, "--global") as desktop:
        assert "pnpm" in await call(client, "recall", query="pnpm")
        assert "pnpm" in await call(desktop, "recall", query="pnpm")
        machine.ok("config", "exclude", "shop")
        assert await call(client, "hook", **session.user("Always sign commits.").event("Stop")) == ""
        assert "exclude" in await call(client, "recall", fails=True, query="pnpm")
        assert "pnpm" not in await call(desktop, "recall", query="pnpm")
    assert machine.contents("--all") == ["We use pnpm here."]


async def test_an_idle_server_lets_the_model_go_and_loads_it_again(machine, shop):
    machine.ok("remember", "Uploaded images are kept in a bucket.", cwd=shop)
    async with connect(shop, HOLDOVER_MODEL_IDLE_MINUTES="0.05") as client:
        await call(client, "recall", query="photos")
        (server,) = machine.processes()
        warm, deadline = server.memory_info().rss, time.monotonic() + 30
        while server.memory_info().rss > 0.75 * warm:
            assert time.monotonic() < deadline
            await asyncio.sleep(0.2)
        assert "bucket" in await call(client, "recall", query="where are photos saved")


def test_fifty_sessions_some_killed_leave_no_process_and_lose_nothing(machine, shop, monkeypatch):
    monkeypatch.setenv("HOLDOVER_EMBEDDING", "off")

    def live(number):
        session, fate = Session(machine, shop), random.Random(number).choice(["ends", "ends", "crashes", "is killed"])
        machine.hook(session.start())
        server = subprocess.Popen([*HOLDOVER, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=shop)
        session.user(f"Remember: shelf {number} holds spare parts.")
        time.sleep(random.Random(number).uniform(0, 1.5))
        if fate == "ends":
            server.send_signal(signal.SIGTERM)
            machine.hook(session.event("SessionEnd"))
        elif fate == "is killed":
            server.kill()
        server.communicate(timeout=60)  # all that a crashed client does is close the pipe

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(live, range(50)))
    machine.hook(Session(machine, shop).start())
    assert machine.settle() == []
    assert len(machine.contents(cwd=shop)) == 50
