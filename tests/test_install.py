import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdover.interfaces.claude_code.hooks import EVENTS
from holdover.interfaces.install.json_edit import edited

THEIRS = {"type": "command", "command": "echo holdover is not this"}
SETTINGS = {"model": "opus", "note": "中文", "hooks": {"Stop": [{"matcher": "", "hooks": [THEIRS]}], "PreCompact": []}}


def files(machine):
    ours = (machine.store, machine.config)
    paths = [path for path in machine.home.rglob("*") if path.is_file() and not any(map(path.is_relative_to, ours))]
    return {path: (path.read_bytes(), path.stat().st_mode) for path in paths}


@pytest.mark.parametrize(
    "saved",
    [
        None,
        "{}",
        '{\n  "hooks": {}\n}\n',
        json.dumps(SETTINGS, indent=2, ensure_ascii=False),
        "\ufeff" + json.dumps(SETTINGS, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n",
        '{"model": "opus", "permissions": {"allow": ["Bash(ls)"]}, "note": "\\u4e2d"}',
    ],
)
def test_install_twice_then_uninstall_leaves_every_byte_as_it_was(machine, saved):
    settings = machine.claude / "settings.json"
    if saved:
        settings.write_bytes(saved.encode())
        (machine.claude / ".claude.json").write_text('{\n  "mcpServers": {\n    "other": {}\n  }\n}')
    before = files(machine)
    assert "holdover key" in machine.ok("install")
    installed = files(machine)
    assert set(json.loads(settings.read_bytes())["hooks"]) == set(EVENTS)
    assert machine.json("status")["clients"] == ["claude-code"]
    assert "Already installed" in machine.ok("install")
    assert files(machine) == installed
    machine.ok("uninstall")
    assert files(machine) == before
    assert machine.database.exists()


def test_a_dry_run_changes_nothing(machine):
    assert "SessionStart hook" in machine.ok("install", "--dry-run")
    assert [path for path in machine.home.rglob("*") if path.is_file()] == []
    machine.ok("install")
    installed = files(machine)
    assert len(machine.json("uninstall", "--dry-run")) == len(EVENTS) + 1
    assert files(machine) == installed


def test_later_edits_and_a_linked_file_survive(machine):
    settings, real = machine.claude / "settings.json", machine.home / "dotfiles.json"
    real.write_text("{}")
    settings.symlink_to(real)
    machine.ok("install")
    edited = json.loads(real.read_text()) | {"model": "opus"}
    edited["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    real.write_text(json.dumps(edited))
    machine.ok("uninstall")
    assert settings.is_symlink()
    assert json.loads(real.read_text()) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}, "model": "opus"}


def test_installing_again_replaces_stale_entries_and_carries_places_but_never_the_key(machine):
    machine.ok("install")
    servers = machine.claude / ".claude.json"
    servers.write_text(servers.read_text().replace('"env": {', '"env": {"THEIRS": "1", '))
    machine.ok("install", env={"HOLDOVER_HOME": "my 'store'", "HOLDOVER_KEY": "ab" * 32})
    assert not any(b"abab" in content for content, _ in files(machine).values())
    assert json.loads(servers.read_text())["mcpServers"]["holdover"]["env"]["THEIRS"] == "1"
    (group,) = json.loads((machine.claude / "settings.json").read_text())["hooks"]["SessionStart"]
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": "/"})
    output = machine.ok(command=["sh", "-c", group["hooks"][0]["command"]], stdin=payload)
    assert str(machine.home / "my 'store'") in output


@pytest.mark.parametrize(("text", "cause"), [('{"a": 1,\n}', "line"), ("[]", "object"), ('{"hooks": []}', "'hooks'")])
def test_a_file_that_cannot_be_edited_stops_everything(machine, text, cause):
    (machine.claude / "settings.json").write_text(text)
    before = files(machine)
    assert cause in machine.error("install")
    assert files(machine) == before
    assert not machine.store.exists()


def test_other_clients_when_asked(machine):
    (codex := machine.home / ".codex" / "config.toml").parent.mkdir()
    codex.write_text('# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y"  # keep\n\n[tui]\ntheme = "dark"\n')
    before = files(machine)
    changes = {
        change["client"]: change["file"] for change in machine.json("install", "Cursor", "codex", "claude-desktop")
    }
    assert machine.json("install", *changes) == []
    assert tomllib.loads(codex.read_text())["mcp_servers"]["holdover"]["args"][-1] == "mcp"
    for client, last in (("cursor", "${workspaceFolder}"), ("claude-desktop", "--global")):
        assert (
            json.loads(files(machine)[machine.home / changes[client]][0])["mcpServers"]["holdover"]["args"][-1] == last
        )
    assert not (machine.claude / "settings.json").exists()
    machine.ok("uninstall")
    assert files(machine) == before
    assert "claude-desktop" in machine.error("install", "emacs")


JSON = st.recursive(
    st.none() | st.integers(2, 9) | st.text('a,:"}中', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('ab:"', max_size=2), inner, max_size=3),
)


@given(JSON, JSON, st.sampled_from([None, 0, 2, "\t"]))
def test_editing_json_gives_the_new_value_and_undoing_gives_the_old_text(old, new, indent):
    text = json.dumps({"theirs": old}, indent=indent)
    assert json.loads(edited(text, {"theirs": new})) == {"theirs": new}
    assert edited(edited(text, {"theirs": old, "ours": new}), {"theirs": old}) == text
