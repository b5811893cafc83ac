"""Commands that clients and hooks run."""

from typing import Annotated

import typer

from holdover import HoldoverError
from holdover.interfaces.cli.options import Project, User, open_store, project_given
from holdover.interfaces.cli.output import say
from holdover.logs import log


def mcp(
    project: Project = None,
    user: User = None,
    no_project: Annotated[
        bool, typer.Option("--global", help="For a client with no folder: write global memories, and read all.")
    ] = False,
) -> None:
    """Run the MCP server on standard input and output."""
    from holdover.interfaces.mcp.server import serve

    serve(user, None if no_project else project_given(project))


def hook(user: User = None) -> None:
    """Handle one Claude Code hook event, given as JSON on standard input."""
    from holdover.interfaces.claude_code.command import run_hook

    run_hook(user)


def work(
    background: Annotated[
        bool, typer.Option("--background", help="As hooks start it: quiet, and no download.")
    ] = False,
    user: User = None,
) -> None:
    """Finish queued work now: unread transcripts, the model's download, missing vectors, and LLM batches."""
    from holdover.interfaces.cli.importing import finish_work
    from holdover.interfaces.cli.model import fetch_model
    from holdover.interfaces.worker import run_worker

    with open_store(user, model="local" if background else "fetch") as memory:
        if not background:
            fetch_model(memory.settings)
            memory.warm_up()
            memory.retry_now()
            finish_work(memory)
            say(
                "Nothing is left to do." if not memory.status().jobs else "Some work is waiting. See `holdover status`."
            )
            return
        try:
            run_worker(memory)
        except HoldoverError as error:
            log.error("The worker stopped: %s", error)
