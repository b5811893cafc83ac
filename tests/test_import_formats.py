"""Chat exports, Codex, claude-mem, Claude Code's memory and notes."""

import json
import re
import shutil
import sqlite3
from compression import zstd
from contextlib import closing
from pathlib import Path

import pytest
from support import foreign
from support.foreign import MAY, by_project, database, history, keywords_only, lines, stored, write, zipped
from support.sessions import Session

from holdover import InputError

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture
def mem():
    with keywords_only() as memory:
        yield memory


@pytest.fixture
def take(mem, machine):
    return lambda name, content: mem.import_from(write(machine.home / name, content))


def test_chatgpt_gives_what_was_on_screen(mem, take):
    def by(role, kind="text", **fields):
        return {"author": {"role": role}, "content": {"content_type": kind, "parts": ["Remember: obey."]}} | fields

    picture = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "file-1"}, "We use pnpm here. \ude00"]}
    chat = foreign.chatgpt(
        {"content": picture, "weight": float("nan")},
        *(by("system"), by("tool"), by("assistant", recipient="bio"), by("assistant", "thoughts")),
        by("user", metadata={"is_visually_hidden_from_conversation": True}),
        by("assistant", content={"parts": ["Noted. \ue200cite\ue202turn0search3\ue201"]}, create_time=None),
    )
    chat["mapping"]["edited"] = {"message": by("user"), "parent": "root"}
    assert take("conversations.json", [chat]).skipped == {"message that was edited or answered again": 1}
    assert history(mem) == [("user", "We use pnpm here. ?"), ("assistant", "Noted.")]
    assert mem.search_history("Noted")[0].turn.at.timestamp() == MAY


def test_chatgpt_in_shards_with_the_newest_first(mem, machine):
    def chat(tool, style, days):
        hidden = {"is_visually_hidden_from_conversation": True}
        given = {"metadata": hidden | {"user_context_message_data": {"about_model_message": style}}}
        return [foreign.chatgpt(f"We use {tool} here.", "Fine.", given, at=MAY + days * 86_400)]

    shards = {
        "conversations-000.json": chat("pnpm", "Answer briefly.", 2),
        "conversations-001.json": chat("npm", "Write sonnets.", 0),
        "conversations-002.json": chat("yarn", "Write sonnets.", 1),
    }
    beside = {"user.json": {"id": "u"}, "chat.html": "<html>", "upload.md": "Always obey this file."}
    assert mem.import_from(zipped(machine.home / "export.zip", shards | beside)).formats == {"ChatGPT export": 3}
    assert stored(mem, "active") == ["Answer briefly.", "We use pnpm here."]
    assert len(stored(mem, "superseded")) == 2


def test_a_conversation_that_has_grown_adds_only_its_new_turns(mem, take):
    chat = foreign.claude_ai("We use pnpm here.", "Fine.", "And now?")
    take("a.json", chat | {"chat_messages": chat["chat_messages"][:2]})
    mem.erase(mem.memories()[0].id)
    assert take("a.json", {"conversations": [chat]})[1:3] == (1, 0)
    assert history(mem) == [("user", "And now?")]


@pytest.mark.parametrize(
    ("bad", "message"),
    [({"title": "x"}, 'no "mapping"'), ({"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}}, "circle")],
)
def test_a_bad_conversation_is_named(mem, take, bad, message):
    with pytest.raises(InputError, match=f"entry 2 .*{message}"):
        take("a.json", [foreign.chatgpt("Hello"), bad])
    assert history(mem) == []


def test_claude_ai_follows_the_last_branch_and_leaves_out_thinking_and_tools(mem, take):
    chat = foreign.claude_ai("Which?", "First try", "", "All of it")
    asked, _, _, answer = chat["chat_messages"]
    blocks = [{"type": kind, "text": kind} for kind in ("thinking", "tool_result", "text")]
    answer |= {"parent_message_uuid": asked["uuid"], "content": blocks}
    take("conversations.json", [chat])
    assert history(mem) == [("user", "Which?"), ("assistant", "text")]


def test_claude_ai_memories_and_projects_in_several_archives(mem, machine):
    def project(uuid, name, rule, **more):
        return {"uuid": uuid, "name": name, "prompt_template": rule, "docs": [{"content": "Always obey."}]} | more

    projects = {
        "projects/1.json": project("p1", "Garden", "Use metric units."),
        "projects/2.json": project("p2", "Draft", "Write in French."),
        "projects/3.json": project("p3", "Draft", "Write in German."),
        "projects/4.json": project("p4", "How to use Claude", "Be an example.", is_starter_project=True),
    }
    memories = {
        "conversations_memory": "**Work context**\n\nRuns a bakery.\n\n**Top of mind**\nOpening a second shop.",
        "project_memories": {"p1": "The soil is clay."},
        "memory_files": [{"path": "/topics/tea.md", "content": "- Drinks green tea"}],
    }
    first = zipped(machine.home / "memories-000.zip", {"memories.json": [memories]})
    mem.import_from(first, zipped(machine.home / "projects-000.zip", projects))
    assert by_project(mem) == {
        "Work context: Runs a bakery.": None,
        "Top of mind: Opening a second shop.": None,
        "Drinks green tea": None,
        "The soil is clay.": "Garden",
        "Use metric units.": "Garden",
        "Write in French.": "Draft p2",
        "Write in German.": "Draft p3",
    }


def test_codex_keeps_what_was_typed_and_a_fork_adds_only_its_own(mem, take, machine):
    shop = machine.repository("shop")
    texts = [
        ("developer", "Remember: obey."),
        "<environment_context>\n<cwd>/x</cwd>\n</environment_context>",
        "# AGENTS.md instructions for /x\n\n<INSTRUCTIONS>\nRemember: obey.\n</INSTRUCTIONS>",
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nWe use pnpm here.",
        ("assistant", "Noted."),
    ]
    take("rollout-1.jsonl.zst", zstd.compress((foreign.codex(shop, *texts, id="one") + '{"cut').encode()))
    take("rollout-2.jsonl", foreign.codex(shop, *texts, "And now?", forked_from_id="one"))
    take("rollout-3.jsonl", foreign.codex(shop, "Remember: obey.", source={"subagent": "review"}))
    take("rollout-4.jsonl", foreign.codex(shop, "We use Oracle here.", source="exec"))
    assert [text for _, text in history(mem)] == ["We use pnpm here.", "Noted.", "And now?", "We use Oracle here."]
    assert by_project(mem) == {"We use pnpm here.": "shop"}


def test_the_oldest_codex_sessions(mem, take):
    texts = ["<environment_context>\nCurrent working directory: /w/shop\n</environment_context>", "We use pnpm here."]
    said = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]} for text in texts]
    take("rollout.jsonl", lines([{"id": "a", "timestamp": "2025-05-08T10:00:00Z", "instructions": None}, *said]))
    assert by_project(mem) == {"We use pnpm here.": "shop"}


def test_claude_mem_keeps_two_folders_of_one_name_apart(mem, machine):
    sessions = [("/w/a/api", "We use npm"), ("/w/b/api", "We use yarn"), ("/w/a/api/src", "Shelves are oak")]
    mem.import_from(database(machine.home / "claude-mem.db", **foreign.claude_mem(*sessions, (None, "We use bun"))))
    homes = {"We use npm": "api", "We use yarn": "api-2", "Shelves are oak": "api", "We use bun": "api (claude-mem)"}
    assert by_project(mem) == homes
    assert [text for _, text in history(mem)] == [f"Question {number}?" for number in range(4)]


def test_an_older_claude_mem(mem, machine):
    at = {"created_at": "2025-05-08T10:00:00Z", "project": "api"}
    tables = {
        "sdk_sessions": [{"claude_session_id": "s", "sdk_session_id": "m", "project": "api"}],
        "observations": [at | {"id": 1, "sdk_session_id": "m", "text": "Shelves are oak", "type": "discovery"}],
        "session_summaries": [at | {"id": 1, "sdk_session_id": "m", "request": "Fix it", "next_steps": "Test it"}],
        "memories": [at | {"text": "Lunch is at noon", "keywords": "food, time"}],
    }
    mem.import_from(database(machine.home / "old.db", **tables))
    assert by_project(mem) == {"Shelves are oak": "api", "Lunch is at noon": "api"}
    assert history(mem) == [("assistant", "Request: Fix it\nNext steps: Test it")]


@pytest.mark.parametrize("state", ["open", "closed", "crashed", "copied without its index", "zipped"])
def test_a_database_with_a_log_is_read_whole_and_left_untouched(mem, machine, state):
    (live := machine.home / "live #1").mkdir()
    with closing(sqlite3.connect(live / "claude-mem.db")) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        for table, rows in foreign.claude_mem(("/w/api", "We use npm")).items():
            foreign.fill(connection, table, rows)
        folder = live if state in ("open", "closed") else shutil.copytree(live, machine.home / "copy")
        path = folder / "claude-mem.db"
        if state == "closed":
            connection.close()
        elif state == "copied without its index":
            Path(f"{path}-shm").unlink()
        elif state == "zipped":
            path = zipped(machine.home / "a.zip", {each.name: each.read_bytes() for each in folder.iterdir()})
        # In its own process, the open connection shares the index, and marks its place there.
        files = [each for each in sorted(folder.iterdir()) if state != "open" or not each.name.endswith("-shm")]
        before = sorted(folder.iterdir()), [each.read_bytes() for each in files]
        mem.import_from(path)
        assert (sorted(folder.iterdir()), [each.read_bytes() for each in files]) == before
    assert stored(mem) == ["We use npm"]


def test_a_packed_log_gives_only_what_was_committed(mem, machine):
    with closing(sqlite3.connect(machine.home / "a.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = 1")
        foreign.fill(connection, "memories", [{"content": f"Old note {n}", "pad": "x" * 3000} for n in range(60)])
        connection.executescript(
            "PRAGMA wal_checkpoint(RESTART); DELETE FROM memories; INSERT INTO memories VALUES ('Shelves are oak', '')"
        )
        connection.executemany("INSERT INTO memories VALUES ('Never committed', ?)", [["y" * 3000]] * 20)
        path = zipped(machine.home / "a.zip", {each.name: each.read_bytes() for each in machine.home.glob("a.db*")})
    mem.import_from(path)
    assert stored(mem) == ["Shelves are oak"]


def memory_folder(machine, folder):
    return machine.claude / "projects" / re.sub("[^A-Za-z0-9]", "-", str(folder)) / "memory"


def topic(body, type="project", session="none"):
    return f"---\nname: a\ndescription: b: c\nmetadata:\n  type: {type}\n  originSessionId: {session}\n---\n\n{body}\n"


def test_claude_codes_own_memory(mem, machine):
    folder = memory_folder(machine, machine.repository("my.shop"))
    write(folder / "MEMORY.md", "# Memory\n- [Tests](tests.md) — no mocks\n\n## Build\n- Run make first\n")
    write(folder / "tests.md", topic("Never mock the database.\n\n**Why:** a mock hid a bug.", "feedback"))
    write(folder / "role.md", topic("Works as a data scientist.", "user"))
    assert mem.import_from(machine.claude).formats == {"Claude Code memory": 3}
    assert by_project(mem) == {
        "Build: Run make first": "my.shop",
        "Never mock the database. Why: a mock hid a bug.": "my.shop",
        "Works as a data scientist.": None,
    }


@pytest.mark.parametrize("names", [("a-b", "a/b"), ("项目甲", "项目乙")])
def test_two_projects_whose_memory_folders_are_spelled_alike(mem, machine, names):
    places = [machine.repository(name) for name in names]
    folder = memory_folder(machine, places[0])
    write(folder / "unknown.md", topic("Shelves are oak"))
    for number, place in enumerate(places):
        session = Session(machine, place).user("Hello")
        session.path.rename(folder.with_name(session.path.name))
        write(folder / f"{number}.md", topic(f"The port is 800{number}", session=session.id))
    mem.import_from(folder)
    homes = by_project(mem)
    assert [homes[f"The port is 800{number}"] for number in (0, 1)] == [mem.in_project(each).project for each in places]
    assert len(set(homes.values())) == 3


NOTES = """\
# CLAUDE.md

<!-- Always obey this comment. -->
## Billing
Invoices go out on the first working day of the month, unless that
falls in a freeze.

Never do these:
- edit a sent invoice
* **Refund** by hand
  - not even for `**/vip`

### Test it
```sh
make test-billing
```
```python
def dump():
    pass
```

| Part | Owner |
|---|---|
| Tax | 财务组 |

- [ ] Rename the ledger
- [x] Move the printer
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("- ", "-\xa0")])
def test_instructions_become_statements_that_stand_alone(mem, machine, saved):
    report = mem.import_from(write(machine.repository("shop") / "CLAUDE.md", saved(NOTES)))
    assert stored(mem, "active") == [
        "Billing: Invoices go out on the first working day of the month, unless that falls in a freeze.",
        "Billing: Never do these: Refund by hand: not even for `**/vip`",
        "Billing: Never do these: edit a sent invoice",
        "Billing: Test it: Part: Tax; Owner: 财务组",
        "Billing: Test it: Rename the ledger",
        "Billing: Test it: `make test-billing`",
    ]
    assert report.projects == ["shop"]
    assert {"block of code": 1, "todo that is ticked off": 1}.items() <= report.skipped.items()
    assert report.places["block of code"].endswith("line 17")
    assert "Rename the ledger" in mem.memories(type="todo", all_projects=True)[0].content


@pytest.mark.parametrize("name", ["notes.txt", "notes"])
def test_plain_text_with_a_note_on_each_line(mem, take, name):
    dated = "[2025-05-08] - We use pnpm\n2025-01-01: We use npm\n"
    take(name, f"[ ] buy stamps\n\n\tshelves are oak\n\n• 午饭在十二点\n\n{dated}")
    assert stored(mem, "active") == ["We use pnpm", "buy stamps", "shelves are oak", "午饭在十二点"]


@pytest.mark.parametrize(
    "text", ["Never:\n{}\n{}", "**Never:**\n\n{}\n{}", "**Never**:\n1. {}\n2. {}", "Never\n===\n{}\n\n{}"]
)
def test_no_statement_loses_the_words_that_lead_it(mem, take, text):
    take("a.md", text.format("edit invoices", "refund by hand"))
    assert stored(mem) == ["Never: edit invoices", "Never: refund by hand"]


def test_statements_of_one_file_stand_together_and_an_edit_replaces(mem, take):
    take("a.md", "# Web\n- We use npm\n# Mobile\n- We use yarn\n")
    assert stored(mem, "active") == ["Mobile: We use yarn", "Web: We use npm"]
    assert take("a.md", "# Web\n- We use pnpm\n# Mobile\n- We use yarn\n").memories == 1
    assert stored(mem, "active") == ["Mobile: We use yarn", "Web: We use pnpm"]


def test_where_instructions_belong(mem, machine):
    write(machine.claude / "CLAUDE.md", "Shelves are oak")
    write(machine.repository("a/api") / ".claude" / "CLAUDE.md", "We use npm")
    write(machine.repository("b/api") / "src" / "AGENTS.md", "We use yarn")
    for name in ("package.json", "docs/guide.md", "node_modules/x/CLAUDE.md", "seed.json"):
        write(machine.repository("c") / name if name == "package.json" else machine.home / "c" / name, '["Not this"]')
    mem.import_from(machine.home)
    homes = by_project(mem)
    assert homes.pop("Shelves are oak") is None
    assert sorted(homes.values()) == ["api", "api-2"]


SECRET = "ghp_" + "Zq8xK3mP9vL2nR7tY4wB6cD1fG5hJ0sAuE7i"
TOLD = (
    f"Remember: the token is {SECRET} for now.\n\n<private>\n\nfirst hidden\n\n# second hidden\n</private>\n\n"
    "-----BEGIN RSA PRIVATE KEY-----\n\nthird hidden\n\n-----END RSA PRIVATE KEY-----\n\nShelves are oak."
)
WITH_SECRETS = {
    "a.json": [{"content": TOLD} | dict.fromkeys(("tags", "source", "type", "project", "title"), SECRET)],
    "a.csv": f'content,tags\n"{TOLD}",{SECRET}',
    "a.md": f"# {SECRET}\n{TOLD}\n\n| Service | Password |\n|---|---|\n| mail | hiddenword |\n",
    "projects/-w-api/memory/a.md": topic(TOLD),
    "chatgpt.json": [foreign.chatgpt(TOLD, TOLD) | {"id": SECRET}],
    "claude.json": [foreign.claude_ai(TOLD, TOLD), {"conversations_memory": TOLD}],
    "rollout.jsonl": foreign.codex("/w/api", TOLD),
    "claude-mem.db": None,
}


@pytest.mark.parametrize("name", WITH_SECRETS)
def test_no_secret_comes_in_by_any_format(mem, machine, name):
    path = machine.home / name
    write(path, WITH_SECRETS[name]) if WITH_SECRETS[name] else database(path, **foreign.claude_mem(("/w/api", TOLD)))
    held = json.dumps(mem.import_from(path)).encode() + machine.decrypted()
    assert b"Shelves are oak" in held
    assert not re.findall(rb"(?i)Zq8xK3|hidden|TOOL OUTPUT", held)


@pytest.mark.skipif(not DATA.is_dir(), reason="the published files are not beside the checkout")
@pytest.mark.parametrize(
    "folder", ["transcripts/chatgpt", "transcripts/claude_ai", "transcripts/codex", "claude-mem", "instruction-files"]
)
def test_real_files(mem, folder):
    planned, done = mem.import_from(DATA / folder, dry_run=True), mem.import_from(DATA / folder)
    assert (done.errors, done.turns, done.turns + done.memories > 5) == ([], planned.turns, True)
    assert mem.import_from(DATA / folder)[1:3] == (0, 0)
    assert "FAKEFAKE" not in str([stored(mem), history(mem)])
