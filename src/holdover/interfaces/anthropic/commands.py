"""The memory tool's six commands, answered in the words of the SDK's own back end, which models know."""

from collections.abc import Mapping
from typing import Any

from anthropic.types import beta
from pydantic import ValidationError

from holdover.capture.files import ROOT, checked_text
from holdover.capture.folder import Folder, Listing
from holdover.errors import InputError

_DEPTH = 2
_FOLDER_BYTES = 4_096  # as most file systems give it
_SNIPPET_LINES = 2  # on each side
_MOST_PLACES = 100


def run(folder: Folder, given: object) -> str:
    if not isinstance(given, Mapping) or (name := str(given.get("command"))) not in _COMMANDS:
        raise InputError(f"The command must be one of {', '.join(_COMMANDS)}.")
    shape, answer = _COMMANDS[name]
    try:
        command = shape.model_validate(given)
    except ValidationError as error:
        faults = "; ".join(f"`{each['loc'][0]}`: {each['msg']}" for each in error.errors())
        raise InputError(f"Invalid {name} command. {faults}.") from None
    return str(answer(folder, command))


def clear(folder: Folder) -> str:
    folder.clear()
    return "All memory cleared"


def _view(folder: Folder, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
    if (listing := folder.listing(command.path)) is not None:
        heading = f"Here're the files and directories up to 2 levels deep in {command.path}, excluding hidden items:"
        return "\n".join([heading, f"{_size(_FOLDER_BYTES)}\t{command.path}", *_tree(listing)])
    lines = folder.read(command.path).split("\n")
    first, last = command.view_range if command.view_range and len(command.view_range) == 2 else (1, -1)
    shown = _numbered(lines, max(1, first) - 1, len(lines) if last == -1 else last)
    return f"Here's the content of {command.path} with line numbers:\n{shown}"


def _create(folder: Folder, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
    folder.create(command.path, command.file_text)
    return f"File created successfully at: {command.path}"


def _str_replace(folder: Folder, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
    old, new, line = command.old_str, checked_text(command.new_str), 0

    def change(content: str) -> str:
        nonlocal line
        if old not in content:
            raise InputError(
                f"No replacement was performed, old_str `{old}` did not appear verbatim in {command.path}."
            )
        if content.count(old) > 1:
            raise InputError(
                f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
                f"{', '.join(map(str, _lines_with(content, old)))}. Please ensure it is unique"
            )
        line = content.count("\n", 0, content.find(old))
        return content.replace(old, new)

    lines = folder.edit(command.path, change).split("\n")
    snippet = _numbered(lines, max(0, line - _SNIPPET_LINES), line + _SNIPPET_LINES + 1)
    return f"The memory file has been edited. Here is the snippet showing the change (with line numbers):\n{snippet}"


def _insert(folder: Folder, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
    place, new = command.insert_line, checked_text(command.insert_text).rstrip("\n")

    def change(content: str) -> str:
        lines = content.removesuffix("\n").split("\n") if content else []
        if not 0 <= place <= len(lines):
            raise InputError(
                f"Invalid `insert_line` parameter: {place}. It should be within the range [0, {len(lines)}]."
            )
        return "\n".join([*lines[:place], new, *lines[place:]]).removesuffix("\n") + "\n"

    folder.edit(command.path, change)
    return f"The file {command.path} has been edited."


def _delete(folder: Folder, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
    folder.delete(command.path)
    return f"Successfully deleted {command.path}"


def _rename(folder: Folder, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
    folder.rename(command.old_path, command.new_path)
    return f"Successfully renamed {command.old_path} to {command.new_path}"


def _tree(listing: Listing) -> list[str]:
    sizes: dict[tuple[str, ...], int | None] = {}  # a folder has none
    for path, size in listing.sizes.items():
        names = tuple(path.split("/"))
        for end in range(1, min(_DEPTH, len(names)) + 1):
            if not names[end - 1] or names[end - 1].startswith("."):
                break
            sizes[names[:end]] = size if end == len(names) else None
    start = f"{ROOT}/{listing.prefix}"
    return [
        f"{_size(_FOLDER_BYTES if size is None else size)}\t{start}{'/'.join(names)}{'/' * (size is None)}"
        for names, size in sorted(sizes.items())
    ]


def _size(size: int) -> str:
    amount, unit = (size, "B") if size < 1_024 else (size / 1_024, "K")
    return f"{amount:.0f}{unit}" if amount == int(amount) else f"{amount:.1f}{unit}"


def _numbered(lines: list[str], start: int, end: int) -> str:
    return "\n".join(f"{number:>6}\t{line}" for number, line in enumerate(lines[start:end], start + 1))


def _lines_with(content: str, text: str) -> list[int]:
    """The line of each place where it starts, up to a number that a model can still use."""
    lines, place = list[int](), content.find(text)
    while place >= 0 and len(lines) < _MOST_PLACES:
        lines.append(content.count("\n", 0, place) + 1)
        place = content.find(text, place + 1)
    return lines


_COMMANDS: dict[str, tuple[Any, Any]] = {
    "view": (beta.BetaMemoryTool20250818ViewCommand, _view),
    "create": (beta.BetaMemoryTool20250818CreateCommand, _create),
    "str_replace": (beta.BetaMemoryTool20250818StrReplaceCommand, _str_replace),
    "insert": (beta.BetaMemoryTool20250818InsertCommand, _insert),
    "delete": (beta.BetaMemoryTool20250818DeleteCommand, _delete),
    "rename": (beta.BetaMemoryTool20250818RenameCommand, _rename),
}
