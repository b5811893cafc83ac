"""The options that commands share, and opening the store as they ask."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover import Holdover
from holdover.logs import log_to_file
from holdover.workspace import ModelUse

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
User = Annotated[str | None, typer.Option(help="Whose memory. By default, the `user` setting.", show_default=False)]
Project = Annotated[str | None, typer.Option(help="A project's name or folder. By default, the current folder's.")]
AllProjects = Annotated[bool, typer.Option("--all", help="In every project.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or its first four or more characters.")]


def project_given(option: str | None) -> str | Path:
    """A bare word is a name, even beside a folder of that name: `./api` means the folder."""
    if option is None:
        return Path.cwd()
    is_spelled_as_a_path = option in (".", "..") or "/" in option or os.sep in option
    folder = Path(os.path.abspath(os.path.expanduser(option)))
    return folder if is_spelled_as_a_path and (folder.is_dir() or os.path.isabs(option)) else option


def open_store(
    user: str | None, project: str | Path | None = None, model: ModelUse = "fetch", **settings: Any
) -> Holdover:
    memory = Holdover(user=user, project=project, model=model, interface="cli", **settings)
    log_to_file(memory.home, memory.settings.log_level)
    return memory
