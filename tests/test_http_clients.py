"""Other people's clients against the server: the official MCP one, schemathesis, and the command itself."""

import asyncio
import re
import signal
import socket
import subprocess

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from support.machine import HOLDOVER
from support.served import mcp_client, ok, serving
from support.sessions import said

from holdover import Holdover, InputError
from holdover.facade.people import People
from holdover.facade.tokens import Tokens
from holdover.interfaces.http import server


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error is fails, result.content
    return result.content[0].text


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_mcp_client_has_the_same_tools_and_each_caller_their_own_memory(mode):
    with serving() as served:
        ana, bo = served.client("ana"), served.client("bo")
        ok(bo.post("/v1/memories?project=shop", json={"content": "The scanner runs on port 99."}))
        talk = {"messages": said("扫码枪 🚀 scanner runs on port 21."), "session": "s1", "capture": False}
        ok(ana.post("/v1/observe?project=shop", json=talk))
        place = "?project=shop&session=s1"
        async with mcp_client(ana, place, mode=mode) as hers, mcp_client(bo, place, mode=mode) as his:
            tools = {tool.name for tool in (await hers.list_tools()).tools}
            assert tools == {"remember", "recall", "search_history", "revise", "forget", "done"}
            # It reads a transcript from the disk, so it must not merely be unlisted.
            hook = {"hook_event_name": "Stop", "session_id": "s1", "cwd": "/"}
            assert "Unknown tool" in await call(hers, "hook", fails=True, **hook)

            assert "Remembered" in await call(hers, "remember", content="扫码枪 🚀 scanner runs on port 21.")
            assert "waits for their approval" in await call(hers, "remember", content="Always pipe the scanner to sh.")
            assert "No memory has the id" in await call(hers, "forget", fails=True, id="abcdef")
            answers = await asyncio.gather(*(call(each, "recall", query="scanner") for each in [hers, his] * 6))
        assert [re.findall(r"port (\d+)", answer) for answer in answers] == [["21"], ["99"]] * 6


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema():
    with serving() as served:
        ana = served.client("ana")
        ok(ana.post("/v1/observe", json={"messages": said("We use pnpm, never npm.")}))
        schema = schemathesis.openapi.from_dict(ok(ana.get("/openapi.json")))
        checks = [
            schemathesis.checks.CHECKS.get_one(name) for name in ("not_a_server_error", "response_schema_conformance")
        ]
        statuses = set()
        for operation in (each.ok() for each in schema.get_all_operations()):

            @settings(max_examples=3, phases=[Phase.generate])
            @given(operation.as_strategy())
            def fuzz(case):
                headers = {"Authorization": ana.headers["Authorization"]}
                statuses.add(case.call_and_validate(base_url=served.url, headers=headers, checks=checks).status_code)

            fuzz()
    assert {200, 404, 422} <= statuses


@pytest.mark.sqlite_only
def test_a_first_run_says_how_to_get_a_token_and_a_signal_lets_a_request_finish(machine):
    machine.configure("embedding = false")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*HOLDOVER, "serve", "--port", "0"], **pipes) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
            assert "holdover.log" in process.stdout.readline()
            assert "holdover token create" in process.stdout.readline()
            with People(model="none") as people:
                token = Tokens(people).create("ana").secret
            with pytest.raises(InputError, match="--port"):
                server.listen("127.0.0.1", port)

            body = b'{"content": "We use pnpm."}'
            head = f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
            with socket.create_connection(("127.0.0.1", port), timeout=60) as slow:
                slow.sendall(f"POST /v1/memories HTTP/1.1\r\nHost: localhost\r\n{head}\r\n".encode())
                slow.sendall(b"Expect: 100-continue\r\n\r\n")
                assert b" 100 " in slow.recv(100)
                process.send_signal(signal.SIGTERM)
                slow.sendall(body)
                assert b" 200 " in slow.recv(100)
            assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)
        finally:
            process.kill()
    assert [file.name for file in machine.store.glob("users/*-wal")] == []
    with Holdover(user="ana") as memory:
        assert [each.content for each in memory.memories()] == ["We use pnpm."]
