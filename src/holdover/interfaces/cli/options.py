"""The options that commands share, and opening the store as they ask."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from holdover import Holdover, InputError
from holdover.interfaces.opening import open_memory
from holdover.logs import log_to_file
from holdover.memory import MemoryType
from holdover.workspace import ModelUse

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
User = Annotated[str | None, typer.Option(help="Whose memory. By default, the `user` setting.", show_default=False)]
Project = Annotated[str | None, typer.Option(help="A project's name or folder. By default, the current folder's.")]
AllProjects = Annotated[bool, typer.Option("--all", help="In every project.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or its first four or more characters.")]
Type = Annotated[MemoryType | None, typer.Option("--type", case_sensitive=False, help="What kind of memory.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", "--tags", help="Repeat it, or separate tags with commas.")]
StatusOption = Literal["active", "pending", "superseded", "archived", "all"]


def text_given(words: list[str]) -> str:
    if words != ["-"]:
        return " ".join(words)
    try:
        return sys.stdin.buffer.read(1_000_000).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8 text.") from None


def tags_given(options: list[str] | None) -> list[str] | None:
    return None if options is None else ",".join(options).replace("，", ",").split(",")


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
    memory = open_memory(user, project, model, "cli", **settings)
    log_to_file(memory.home, memory.settings.log_level)
    return memory
