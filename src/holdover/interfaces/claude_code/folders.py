"""Where Claude Code keeps things, and what it tells the model by itself."""

import os
import re
from pathlib import Path

_MOST_CHARACTERS = 200_000


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def servers_file() -> Path:
    return (claude_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def already_loaded(folder: Path) -> str:
    """The CLAUDE.md files and the client's own memory index for a session started in this folder."""
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    files = [claude_folder() / "CLAUDE.md", claude_folder() / "projects" / slug / "memory" / "MEMORY.md"]
    names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    files += [place / name for place in (folder, *folder.parents) for name in names]
    return "\n".join(_start_of(file) for file in files if os.path.isfile(file))


def _start_of(file: Path) -> str:
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as text:
            return text.read(_MOST_CHARACTERS)
    except OSError:
        return ""
