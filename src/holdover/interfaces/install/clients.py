"""What each client needs, and in which of its files."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, Literal, NamedTuple

from holdover.interfaces.claude_code.folders import claude_folder, servers_file
from holdover.interfaces.worker import holdover_command

Client = Literal["claude-code", "claude-desktop", "cursor", "codex"]

SERVER = "holdover"
# A client started from a desktop icon does not inherit the shell's variables. The key is never written down.
_PLACES = ("HOLDOVER_HOME", "HOLDOVER_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_ASSETS_CACHE")
_CARRIED = (*_PLACES, "HOLDOVER_USER")
# The server is not up at a session's start nor at its end. In between, it answers with no process to start.
_BY_COMMAND = ("SessionStart", "SubagentStart", "SessionEnd")
_BY_SERVER = ("UserPromptSubmit", "Stop", "StopFailure", "PreCompact")
_HOOK_SECONDS = 10
_OUR_COMMAND = re.compile(r" -P -m holdover hook \|\| true$")


class Entry(NamedTuple):
    """One thing to put in one file: a server under `section`, or a hook in the list for an event."""

    client: Client
    file: Path
    section: str
    name: str
    value: dict[str, Any]

    @property
    def is_hook(self) -> bool:
        return self.section == "hooks"


def entries(client: Client) -> list[Entry]:
    if client == "claude-code":
        settings = claude_folder() / "settings.json"
        hooks = [(event, _command_hook()) for event in _BY_COMMAND] + [
            (event, _server_hook(event)) for event in _BY_SERVER
        ]
        server = Entry(client, servers_file(), "mcpServers", SERVER, {"type": "stdio"} | _server())
        return [server, *(Entry(client, settings, "hooks", event, hook) for event, hook in hooks)]
    if client == "claude-desktop":
        return [
            Entry(client, _desktop_folder() / "claude_desktop_config.json", "mcpServers", SERVER, _server("--global"))
        ]
    if client == "cursor":
        cursor_server = _server("--project", "${workspaceFolder}")  # Cursor fills this in
        return [Entry(client, Path.home() / ".cursor" / "mcp.json", "mcpServers", SERVER, cursor_server)]
    folder = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return [Entry(client, folder / "config.toml", "mcp_servers", SERVER, _server())]


def with_their_additions(entry: Entry, found: object) -> Entry:
    """Installing again keeps what the person added to the server's entry, such as HOLDOVER_KEY."""
    if entry.is_hook or not isinstance(found, dict):
        return entry
    theirs = {name: value for name, value in dict(found.get("env") or {}).items() if name not in _CARRIED}
    environment = theirs | entry.value.get("env", {})
    others = {name: value for name, value in found.items() if name != "env"}
    return entry._replace(value=others | entry.value | ({"env": environment} if environment else {}))


def is_our_hook(hook: object) -> bool:
    return isinstance(hook, dict) and (
        hook.get("server") == SERVER or bool(_OUR_COMMAND.search(str(hook.get("command"))))
    )


def _environment() -> dict[str, str]:
    given = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    return given | {name: str(Path(given[name]).expanduser().absolute()) for name in _PLACES if name in given}


def _server(*options: str) -> dict[str, Any]:
    command, *arguments = holdover_command("mcp", *options)
    return {"command": command, "args": arguments} | ({"env": _environment()} if _environment() else {})


def _command_hook() -> dict[str, Any]:
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in _environment().items())
    # Python exits with 2 when it cannot start, and Claude Code takes that as an order to block.
    return {
        "type": "command",
        "command": f"{variables}{shlex.join(holdover_command('hook'))} || true",
        "timeout": _HOOK_SECONDS,
    }


def _server_hook(event: str) -> dict[str, Any]:
    fields = ["hook_event_name", "session_id", "cwd", "transcript_path"] + ["prompt"] * (event == "UserPromptSubmit")
    given = {field: f"${{{field}}}" for field in fields}
    return {"type": "mcp_tool", "server": SERVER, "tool": "hook", "input": given, "timeout": _HOOK_SECONDS}


def _desktop_folder() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Claude"
    variable, usual = ("APPDATA", "~/AppData/Roaming") if sys.platform == "win32" else ("XDG_CONFIG_HOME", "~/.config")
    return Path(os.environ.get(variable) or usual).expanduser() / "Claude"
