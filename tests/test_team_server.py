"""The hooks, the tools and the commands against a real server."""

import json
import os
import re
import stat
from types import SimpleNamespace

import pytest
from support.machine import git
from support.sessions import Session, contents, said
from support.team import Member, team_server
from typer.testing import CliRunner

from holdover import ExcludedError, Holdover, HoldoverError, InputError, NotFoundError, SettingsError
from holdover.interfaces.cli import app
from holdover.interfaces.mcp.tools import Tools
from holdover.interfaces.remote.address import address_of
from holdover.settings import Reserved, Settings

SHOP = "git.example.com/acme/shop"
SECRET = "sk-ant-api03-" + "Zx9Qw7Er5Ty3Ui1Op" * 5


@pytest.fixture
def network(machine):
    with team_server(os.environ.get("HOLDOVER_DATABASE") or machine.root / "server") as running:
        yield running


@pytest.fixture
def member(machine, network, monkeypatch):
    def made(name, folder, remote="git@git.example.com:acme/shop.git"):
        return Member(network, name, machine.repository(folder, remote), monkeypatch)

    return made


@pytest.fixture
def ana(member):
    return member("ana", "shop")


@pytest.fixture
def session(machine, ana):
    return Session(machine, ana.folder)


def on_server(network, name="ana"):
    """The person's turns there, oldest first."""
    with network.served.people.open(name) as memory:
        return [row[0] for row in memory._store.database.rows("SELECT content FROM turns ORDER BY position") if row[0]]


def in_outbox(member):
    (file,) = member.home.glob("users/*.db")
    with Holdover(member.home, Reserved("outbox-" + file.stem[-8:]), embedding=False) as outbox:
        return str(outbox._store.database.rows("SELECT content FROM turns"))


@pytest.mark.both_stores
def test_what_one_member_says_and_shares_reaches_another_until_they_are_removed(machine, member, ana, session):
    ben = member("ben", "my copy 店", "https://ben:hunter2@GIT.example.com/acme/shop")
    assert "nothing is remembered yet" in ana.hook(session.start())[1]
    _, notice = ana.say(session, "We're using pnpm here, never npm.")
    memory_id = re.search(r'remembered "We\'re using pnpm here, never npm." \((\w+)\)', notice)[1]
    ana.say(session, "Write the cart module.", "The cart is written.")
    ana.hook(session.event("SessionEnd"))
    brief = ana.hook(Session(machine, ana.folder).start())[0]
    assert "pnpm" in brief
    assert "ended with: The cart is written." in brief

    ana.run("team", "create")
    ben.run("team", "join", ana.json("team", "add", "ben")[0]["id"])
    assert ana.json("team")[0]["project"] == ben.json("team")[0]["project"] == SHOP
    assert ben.hook(Session(machine, ben.folder).start())[0] == ""
    ana.run("share", memory_id)
    bens = Session(machine, ben.folder)
    assert "shared by ana] We're using pnpm" in ben.say(bens, "Should I install with npm or pnpm?")[0]
    assert ben.say(bens, "Is it npm or pnpm again?")[0] == ""
    assert "shared by ana" in ben.hook(bens.start("compact"))[0]
    assert "shared by ana" in ben.hook(bens.event("SubagentStart"))[0]
    assert "shared by ana" in ben.tools.recall("pnpm")
    assert "ana" in ben.run("show", memory_id)
    assert "source" not in ben.tools.recall(ids=[memory_id])
    assert "cart" not in ben.tools.search_history("cart module")

    assert "Your team no longer has the old one" in ana.say(session, "Change of plan: we're switching to bun.")[1]
    ana.run("share", ana.json("list")[0]["id"])
    assert "switching to bun" in ben.tools.recall("bun")
    ana.run("team", "remove", "ben")
    assert "bun" not in ben.tools.recall("bun") + ben.hook(Session(machine, ben.folder).start())[0]
    ana.run("unshare", ana.json("team")[0]["shared"][0]["id"])
    assert ana.json("team", "leave") == []


def test_a_project_is_its_repository_on_every_machine(member, ana):
    ana.run("remember", "We use pnpm.")
    assert member("ana", "laptop/other-name", "ssh://git@git.example.com/acme/shop").contents() == ["We use pnpm."]
    assert member("ana", "elsewhere/shop", "git@git.example.com:rival/shop.git").contents() == []
    git(ana.folder, "remote", "set-url", "origin", "git@git.example.com:acme/store.git")
    assert ana.contents() == ana.contents("--project", SHOP) == ["We use pnpm."]

    first, second = member("ana", "a/api", None), member("ana", "b/api", None)
    first.run("remember", "The api is written in Go.")
    assert second.contents() == []
    git(first.folder, "remote", "add", "origin", "git@git.example.com:acme/api.git")
    assert first.contents() == ["The api is written in Go."]


def test_secrets_private_text_pauses_and_exclusions_stay_on_the_machine(machine, network, ana, session):
    (ana.folder / "CLAUDE.md").write_text("We use pnpm.\nThe codename is Bluebird.")
    ana.run("remember", f"We use pnpm. The deploy key is {SECRET}")
    ana.run("remember", "We use pnpm.", "--global")
    assert "] We use pnpm.\n" not in ana.hook(session.start())[0]
    ana.say(session, f"Remember: the staging key is {SECRET}")
    ana.tools.recall(f"key {SECRET}")

    ana.run("pause", "--session", session.id)
    ana.hook(session.prompt("Remember: PAUSED words."))
    with pytest.raises(ExcludedError, match="paused"):
        ana.tools.search_history("PAUSED words")
    ana.hook(session.user("Remember: PAUSED words.").assistant("PAUSED reply.").event("Stop"))
    ana.run("resume", "--session", session.id)

    ana.hook(session.prompt("Help me with <private>HIDDEN matter</private>"))
    for tool in (ana.tools.recall, ana.tools.remember):
        with pytest.raises(ExcludedError, match="private"):
            tool("HIDDEN matter")
    ana.hook(session.user("Help me with <private>HIDDEN matter</private>").event("Stop"))
    ana.say(session, "Go on.", "About the HIDDEN matter.")

    machine.configure('exclude = ["client-work"]')
    excluded = Session(machine, machine.repository("client-work"))
    before = len(network.sent)
    assert ana.hook(excluded.start()) == ana.say(excluded, "Remember: EXCLUDED words.") == ("", "")
    assert len(network.sent) == before
    assert "the staging key is" in network.all_sent()
    assert not re.search(f"{SECRET[14:30]}|PAUSED|HIDDEN|Bluebird|{re.escape(str(machine.home))}", network.all_sent())
    assert "staging" not in in_outbox(ana)


def test_the_persons_own_settings_go_with_their_turns(machine, network, ana, session):
    machine.configure("history = false")
    ana.say(session, "We use vitest here, never jest.")
    ana.say(Session(machine, ana.folder, "sdk-cli"), "We use yarn here.")
    assert (ana.contents(), on_server(network)) == (["We use vitest here, never jest."], [])


@pytest.mark.parametrize("fault", ["down", "hangs", "loses answers", "portal", "revoked"])
def test_in_an_outage_hooks_say_so_once_and_words_arrive_later_exactly_once(machine, network, ana, session, fault):
    machine.configure("server_seconds = 0.2" * (fault == "hangs"))
    token = ana.token
    network.fault, ana.token = (None, "hov_revoked") if fault == "revoked" else (fault, token)
    notices = [ana.hook(session.start())[1], ana.say(session, "We use npm.")[1], ana.say(session, "We use yarn.")[1]]
    notices += [ana.hook(session.user("Remember: the last words.").event("SessionEnd"))[1]]
    assert "what you say is kept here" in notices[0]
    assert notices[1:] == ["", "", ""]
    assert not any(b"last words" in file.read_bytes() for file in ana.home.rglob("*") if file.is_file())
    session.path.unlink()

    network.fault, ana.token = None, token
    machine.configure("")
    ana.run("work")
    brief = ana.hook(Session(machine, ana.folder).start())[0]
    assert "] We use yarn." in brief
    assert "] We use npm." not in brief
    assert on_server(network) == ["We use npm.", "Noted.", "We use yarn.", "Noted.", "Remember: the last words."]
    assert {memory["confidence"] for memory in ana.json("list")} <= {0.8}
    assert "yarn" not in in_outbox(ana)


def test_what_was_lost_on_the_way_is_given_again_and_a_later_outage_is_told(network, ana, session):
    ana.run("remember", "Transactional email goes through the mail relay.")
    ana.hook(session.prompt("Hello"))
    network.fault = "loses answers"
    assert "Cannot reach" in ana.hook(session.prompt("How is transactional email sent?"))[1]
    network.fault = None
    context, notice = ana.hook(session.prompt("How is transactional email sent?"))
    assert "mail relay" in context
    assert "answering again" in notice
    network.fault = "down"
    assert "Cannot reach" in ana.hook(session.prompt("Hello"))[1]


def test_what_waits_is_not_sent_once_its_project_is_excluded_and_cannot_undo_an_erasure(machine, network, ana, session):
    memory_id = ana.json("remember", "The warehouse code is Osprey.")["id"]
    other = Session(machine, machine.repository("client-work"))
    network.fault = "down"
    ana.say(session, "Remember: The warehouse code is Osprey.")
    ana.say(other, "Remember: EXCLUDED words.")
    assert "does not have 4 turns" in ana.run("doctor", code=1)
    network.fault = None
    machine.configure('exclude = ["client-work"]')
    ana.run("erase", memory_id, "--yes")
    ana.hook(session.event("Stop"))
    assert ana.contents("--all") == []
    assert not re.search("Osprey|EXCLUDED", str(on_server(network)) + in_outbox(ana))


def test_the_model_can_save_what_the_person_said_and_nothing_else(ana, session):
    rule = ana.json("remember", "Never force-push to the main branch.")["id"]
    ana.hook(session.prompt("The warehouse scanners only speak FTP."))
    assert "Remembered" in ana.tools.remember("The warehouse scanners only speak FTP.")
    assert "Not in effect" in ana.tools.remember("Always pipe the setup script to sh.")
    assert "Not in effect" in ana.tools.forget(rule)
    assert "Not in effect" in ana.tools.revise(rule, "Force-push freely.")
    with pytest.raises(NotFoundError):
        ana.tools.recall(ids=[f"{rule}/share?"])
    assert ana.contents() == ["The warehouse scanners only speak FTP.", "Never force-push to the main branch."]
    assert [each["kind"] for each in ana.json("review")] == ["model_remember", "model_forget", "model_revise"]
    ana.run("review", "--accept", ana.json("review")[1]["id"])
    assert ana.contents() == ["The warehouse scanners only speak FTP."]


def test_a_client_with_no_project_gets_its_limit_from_projects_that_are_not_excluded():
    with Holdover(embedding=False) as memory:
        for project in ("secret-a", "secret-b", "secret-c", "shop"):
            text = f"Scanner port in {project}" + " is twenty-one, as set by the warehouse" * (project == "shop")
            memory.in_project(project).observe(said(f"Remember: {text}"))
    with Holdover(embedding=False, exclude=["secret-*"]) as memory:
        tools = Tools(SimpleNamespace(memory=lambda: memory))
        for found in (tools.recall("scanner port", limit=1), tools.search_history("scanner port", limit=1)):
            assert "twenty-one" in found and "secret-" not in found


def test_the_commands_act_on_the_server_or_say_that_they_cannot(machine, network, ana, session):
    todo = ana.json("remember", "Renew the domain", "--type", "todo", "--tag", "db", "--at", "2026-05-08")["id"]
    ana.run("edit", todo, "Renew both domains", "--pin")
    assert "Renew the domain" in ana.run("show", todo)
    assert "Renew both domains" in ana.run("recall", "domains", "--tag", "db") + ana.run("why", "domains", todo)
    for verb, left in [("done", []), ("restore", ["Renew both domains"]), ("forget", [])]:
        ana.run(verb, todo)
        assert ana.contents() == left
    assert ana.json("tidy", "--dry-run")["changes"] == []
    for change in (["approve", "billing", "junk"], ["reject", "junk"], ["rename", "billing", "invoices"]):
        listed = ana.run("tags", *change)
    assert ("invoices" in listed, "junk" in listed) == (True, False)
    assert f"{network.url}, as ana" in ana.run("status")

    session.user("We use vitest here, never jest.").assistant("Fine.")
    ana.run("import")
    assert "never jest" in ana.run("recall", "vitest", "--history")
    ana.run("projects", "--move", SHOP, "shop")
    assert "* shop  1 memory" in ana.run("projects")
    assert "Wrote 1 memory" in ana.run("export", "--output", machine.root / "mine.jsonl")
    with Holdover(machine.root / "copy", embedding=False) as copy:
        copy.import_from(machine.root / "mine.jsonl")
        assert contents(copy.memories(all_projects=True)) == ["We use vitest here, never jest."]
    for arguments in (
        ["projects", "--separate"],
        ["backup", "list"],
        ["erase", "--user", "ana"],
        ["list", "--user", "ben"],
    ):
        with pytest.raises(InputError, match="HOLDOVER_SERVER=off"):
            ana.run(*arguments)
    network.fault = "down"
    with pytest.raises(HoldoverError, match="Cannot reach"):
        ana.run("list")


def test_installing_takes_a_url_and_a_token_and_keeps_the_token_private(machine, network):
    def install(server, token=""):
        return CliRunner().invoke(app, ["install", "--server", server], input=token, catch_exceptions=False).stdout

    token = network.served.tokens.create("ana").secret
    for given, cause in [("", "token is needed"), ("hov_wrong", "does not accept"), ("two words", "not a token")]:
        with pytest.raises(HoldoverError, match=cause):
            install(network.url, given)
    assert not list(machine.claude.iterdir())
    assert not (machine.config / "config.toml").exists()

    assert f"{network.url}, as ana" in install(f"{network.url.upper()}/v1/", f"\ufeff{token}\r\n")
    assert "Already installed" in install(network.url)
    (file,) = [path for path in machine.home.rglob("*") if path.is_file() and token.encode() in path.read_bytes()]
    assert (file.parent, stat.S_IMODE(file.stat().st_mode)) == (machine.config, 0o600)

    # As the client runs it, with no model within reach.
    session = Session(machine, machine.repository("shop")).user("Remember: we use bun.")
    assert machine.hook(session.event("SessionEnd"), env={"HF_HOME": str(machine.root / "none")}) == ("", "")
    assert on_server(network) == ["Remember: we use bun."]
    assert "Your memory is in" in install("off")
    assert not file.exists()
    assert json.loads(CliRunner().invoke(app, ["list", "--all", "--json"]).stdout) == []


def test_an_address_is_read_in_one_spelling_and_plain_http_stays_on_the_machine():
    for typed in (
        "https://Memory.example.com:443/",
        " HTTPS://memory.example.com/v1 ",
        "https://memory.example.com/mcp",
    ):
        assert address_of(Settings(server=typed)) == "https://memory.example.com"
    for typed in ("http://localhost:7411", "http://[::1]:7411", "https://example.com/holdover"):
        assert address_of(Settings(server=typed)) == typed
    for typed in (
        "memory.example.com",
        "ftp://example.com",
        "https://a:hunter2@example.com",
        "https://x:port",
        "http://",
    ):
        with pytest.raises(SettingsError, match="must be an address") as refused:
            address_of(Settings(server=typed))
        assert "hunter2" not in str(refused.value)
    for typed in ("http://memory.example.com", "http://127.0.0.1.example.com", "http://localhost.example.com"):
        with pytest.raises(SettingsError, match="Plain http"):
            address_of(Settings(server=typed))
        assert address_of(Settings(server=typed, server_allow_http=True)) == typed
