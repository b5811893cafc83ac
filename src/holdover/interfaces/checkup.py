"""Whether what was installed in each client is still whole, and still runs."""

import shlex
import subprocess
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import dropwhile
from pathlib import Path
from typing import Any, get_args

from holdover import InputError, __version__
from holdover.interfaces.claude_code.folders import claude_folder
from holdover.interfaces.install.clients import Client, entries
from holdover.interfaces.install.documents import Document
from holdover.interfaces.install.plan import _mentions_us, _ours, _receipt
from holdover.interfaces.worker import holdover_command
from holdover.settings import load_settings, store_folder
from holdover.text.lines import one_line
from holdover.upkeep.doctor.findings import Check, Finding, fault, note
from holdover.upkeep.doctor.firing import Hooked

_RUN_SECONDS = 20
_INSTALL = "Run `holdover install`."


def installation(user: str | None) -> tuple[Check, Hooked | None]:
    """Also says since when Claude Code has had hooks, if they lead to the store that is being checked."""
    found: list[Finding] = []
    installed: dict[Client, list[Any]] = {}
    for client in get_args(Client):
        try:
            if ours := _read(client, found):
                installed[client] = ours
        except InputError as error:
            found.append(
                fault(str(error).removesuffix(" Nothing was changed."), "Mend it: the client cannot read it either.")
            )
    pythons = {python for ours in installed.values() for entry in ours if (python := _python(entry))}
    found += [finding for python in sorted(pythons) for finding in _run(python)]
    transcripts = claude_folder() / "projects"
    if not installed and not found and any(transcripts.glob("*/*.jsonl")):
        found.append(note("Claude Code is used here, and Holdover is not installed in it.", _INSTALL))
    check = Check("Installed", ", ".join(installed) or "in no client", found)
    if "claude-code" not in installed or not _lead_here(installed["claude-code"], user):
        return check, None
    record = next(file for file in (_receipt().path, *(each.file for each in entries("claude-code"))) if file.exists())
    return check, Hooked(datetime.fromtimestamp(record.stat().st_mtime).astimezone(), transcripts)


def _read(client: Client, found: list[Finding]) -> list[Any]:
    """What is ours in the client's files."""
    wanted = entries(client)
    documents = {entry.file: Document(entry.file) for entry in wanted if _mentions_us(entry.file)}
    held = [_ours(documents[entry.file], entry) if entry.file in documents else [] for entry in wanted]
    missing = [
        entry.name if entry.is_hook else "the server" for entry, ours in zip(wanted, held, strict=True) if not ours
    ]
    if any(held) and missing:
        found.append(
            fault(f"Holdover is only partly installed in {client}, which lacks: {', '.join(missing)}.", _INSTALL)
        )
    for file, document in documents.items():
        if any(held) and document.data.get("disableAllHooks") is True:
            found.append(fault("Claude Code's hooks are all turned off.", f"Remove disableAllHooks from {file}."))
    return [entry for ours in held for entry in ours if isinstance(entry, Mapping)]


def _python(entry: Mapping[str, Any]) -> str | None:
    """The interpreter that it starts. An entry that someone has rewritten is not ours to run."""
    try:
        words = [entry["command"], *entry["args"]] if "args" in entry else shlex.split(entry.get("command", ""))
    except KeyError, TypeError, ValueError:
        return None
    words = list(dropwhile(lambda word: str(word).partition("=")[0].isidentifier() and "=" in str(word), words))
    ours = holdover_command()[1:]
    return str(words[0]) if words[1 : 1 + len(ours)] == ours else None


def _run(python: str) -> Iterator[Finding]:
    command = [python, *holdover_command("--version")[1:]]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_RUN_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "it does not answer"
        yield fault(f"The installed command, {python}, does not run: {cause}.", _INSTALL)
        return
    if done.returncode:
        cause = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 200)
        yield fault(f"The installed command, {python}, fails: {cause}", _INSTALL)
    elif (version := done.stdout.decode(errors="replace").strip()) != f"holdover {__version__}":
        yield note(f"The clients run {one_line(version, 40)}, and this is {__version__}.", _INSTALL)


def _lead_here(ours: list[Any], user: str | None) -> bool:
    """Not if they were installed for another store or user, or talk to a server."""
    variables: Mapping[str, str] = next((entry["env"] for entry in ours if isinstance(entry.get("env"), Mapping)), {})
    home, settings = Path(variables.get("HOLDOVER_HOME") or "~/.holdover").expanduser(), load_settings()
    their_user = variables.get("HOLDOVER_USER", settings.user)
    return home == store_folder() and their_user == (user or settings.user) and not settings.has_server
