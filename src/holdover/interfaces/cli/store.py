"""Commands about the store as a whole."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdover import ExcludedError, Holdover
from holdover.interfaces.cli.options import Json, Project, User, open_store, project_given
from holdover.interfaces.cli.output import bold, dim, print_fields, print_json, say
from holdover.logs import log_file
from holdover.memory import to_plain
from holdover.text.lines import counted

if TYPE_CHECKING:
    from holdover.upkeep.status import LlmStatus

Session = Annotated[
    str | None, typer.Option(envvar="CLAUDE_CODE_SESSION_ID", help="By default, the latest one in this project.")
]

_MODEL_STATES = {
    "ready": "ready",
    "missing": "not downloaded, so search uses keywords only. `holdover work` fetches it",
    "off": "turned off, so search uses keywords only",
    "endpoint": "the one at embedding_url",
}


def status(project: Project = None, user: User = None, as_json: Json = False) -> None:
    """Show what is stored and installed, and anything that needs attention."""
    from holdover.interfaces.install.plan import installed_clients

    with open_store(user) as memory:
        state, here, log = memory.status(), _project_here(memory, project_given(project)), log_file(memory.home)
    clients = installed_clients()
    if as_json:
        print_json(to_plain(state) | {"project": here, "clients": clients})
        return
    others = ", ".join(f"{count:,} {name}" for name, count in state.memories.items() if count and name != "active")
    print_fields(
        [
            ("Store", f"{state.store} ({state.size / 1e6:.1f} MB, encrypted)"),
            ("Key", state.key_source),
            ("Project", here or "none: this folder is excluded"),
            ("Memories", f"{state.memories['active']:,} active in all projects" + (f" ({others})" if others else "")),
            ("History", counted(state.turns, "turn")),
            ("Model", _MODEL_STATES[state.model]),
            ("LLM", _llm(state.llm)),
            ("Clients", ", ".join(clients) or "none. Run `holdover install`"),
            ("Review", f"{counted(state.reviews, 'question')}. Run `holdover review`" if state.reviews else None),
            ("Waiting", _waiting(state.jobs, state.without_vectors)),
            *(("Failed", failure) for failure in state.failures),
            ("Log", log if log.exists() else None),
        ]
    )


def projects(
    move: Annotated[
        tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Rename a project, or merge it into another.")
    ] = None,
    separate: Annotated[bool, typer.Option("--separate", help="Give this clone a project of its own.")] = False,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List the projects, with their folders."""
    with open_store(user) as memory:
        if move:
            memory.move_project(*move)
        if separate:
            typer.echo(f"This folder is now the project {memory.separate_project(Path.cwd())!r}.", err=True)
        found, here = memory.projects(), _project_here(memory, Path.cwd())
    if as_json:
        print_json(found)
        return
    for project in found:
        counts = f"{counted(project.memories, 'memory', 'memories')}, {counted(project.turns, 'turn')}"
        say(f"{'*' if project.name == here else ' '} {bold(project.name)}  {counts}")
        for folder in project.folders:
            say(dim(f"    {folder}"))
    if not found:
        say("No project holds anything yet.")


def pause(session: Session = None, project: Project = None, user: User = None) -> None:
    """Keep nothing more from a Claude Code session. Type `! holdover pause` in it."""
    with open_store(user, project_given(project)) as memory:
        say(f"Paused session {memory.sessions.set_paused(session, True)}. `holdover resume` ends the pause.")


def resume(session: Session = None, project: Project = None, user: User = None) -> None:
    """End a pause. What was said during it stays out."""
    with open_store(user, project_given(project)) as memory:
        say(f"Resumed session {memory.sessions.set_paused(session, False)}.")


def _project_here(memory: Holdover, project: str | Path) -> str | None:
    try:
        return memory.in_project(project).project
    except ExcludedError:
        return None


def _llm(llm: LlmStatus) -> str:
    if llm.provider == "off" and not llm.tokens_this_month:
        return "off, and nothing spent"
    today = f"{llm.tokens_today:,} of {llm.daily_cap:,} tokens today in {counted(llm.calls_today, 'call')}"
    unread = f", {counted(llm.unread, 'prompt')} to read" * bool(llm.unread)
    return f"{llm.provider}: {today}, {llm.tokens_this_month:,} this month{unread}"


def _waiting(jobs: int, without_vectors: int) -> str | None:
    parts = [counted(jobs, "job")] * bool(jobs) + [f"{counted(without_vectors, 'text')} to embed"] * bool(
        without_vectors
    )
    return f"{', '.join(parts)}. The next session does this, or run `holdover work`" if parts else None
