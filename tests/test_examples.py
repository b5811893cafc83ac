"""The programs in examples/, and those in the page on Anthropic's SDK, against the scripted API."""

import io
import json
import re
import runpy
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from support.chats import user

pytest_plugins = ["support.chats"]

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def scripted(claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test")


def test_the_terminal_chat_remembers_from_one_run_to_the_next(claude, monkeypatch, capsys):
    claude.script += [400, "Noted.", "Hello!", "Try the green curry."]
    for typed in ("Hi\nI'm allergic to peanuts.\n\nHi\n", "What should I order at the Thai restaurant?\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        runpy.run_path(str(ROOT / "examples" / "chat.py"), run_name="__main__")
    assert len(claude.seen[-1]) == 1 and "allergic to peanuts" in json.dumps(claude.seen[-1])
    assert re.search(r"No reply.*Noted.*Hello.*green curry", capsys.readouterr().out, re.S)


def test_the_web_app_keeps_its_users_apart(claude, monkeypatch):
    monkeypatch.setenv("APP_TOKENS", json.dumps({"token-a": "ana", "token-b": "bo"}))
    ana, bo, stranger = ({"Authorization": f"Bearer token-{letter}"} for letter in "abc")
    with TestClient(runpy.run_path(str(ROOT / "examples" / "web_app.py"))["app"]) as web:

        def knows(who, text="Am I allergic to anything?"):
            assert web.post("/chat", json={"messages": [user(text)]}, headers=who).json() == {"reply": "Understood."}
            assert web.app_state["memory"].flush()
            return "peanuts" in json.dumps(claude.seen[-1])

        knows(ana, "I'm allergic to peanuts.")
        assert knows(ana) and not knows(bo)
        [kept] = web.get("/memories", headers=ana).json()
        statuses = [web.delete(f"/memories/{kept['id']}", headers=who).status_code for who in (stranger, bo, ana)]
        assert statuses == [401, 404, 204] and not knows(ana)


def test_the_manuals_programs_run(claude):
    blocks = re.findall(r"```py\n(.*?)```", (ROOT / "docs" / "anthropic.md").read_text(encoding="utf-8"), re.S)
    names = {}
    for block in blocks:
        exec(block, names)
        assert names["memory"].flush()
    names["memory"].close()
    assert len(blocks) == 3 and any("vegetarian" in json.dumps(seen[0]["content"][1:]) for seen in claude.seen[1:])
