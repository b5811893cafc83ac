"""Reads what identifies a folder's repository. Nothing is written there, and git is not run."""

import os
import re
import zlib
from pathlib import Path

from holdover.store.checkouts import Checkout

_ORIGIN_URL = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S+)', re.M)
_HOSTED = re.compile(r"(?:\w[\w+]*://)?(?:[^/]*@)?([\w.-]{2,})(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*")


def inspect(folder: Path) -> Checkout:
    """The working tree that holds the folder, or else the folder itself."""
    if not folder.is_absolute():  # from a transcript of another operating system
        return Checkout(str(folder))
    folder = Path(os.path.realpath(folder))
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for root in (folder, *folder.parents):
        if root == home and folder != home:
            break  # a repository of dotfiles must not swallow every folder under it
        if git_folder := _git_folder(root):
            return Checkout(str(root), _stamp(git_folder), str(git_folder), _remote(git_folder), _lineage(git_folder))
    return Checkout(str(folder))


def main_folder(checkout: Checkout) -> Path:
    """For a linked worktree, the folder of the repository that it belongs to."""
    git_folder = Path(checkout.git_folder)
    return git_folder.parent if git_folder.name == ".git" else Path(checkout.folder)


def is_still_there(checkout: Checkout) -> bool:
    return os.path.isdir(checkout.git_folder) and _stamp(Path(checkout.git_folder)) == checkout.stamp


def _git_folder(root: Path) -> Path | None:
    git_folder = root / ".git"
    if os.path.isfile(git_folder):  # a linked worktree or a submodule points to its real one
        git_folder = root / _text(git_folder).removeprefix("gitdir:").strip()
        git_folder /= _text(git_folder / "commondir").strip()
    return Path(os.path.realpath(git_folder)) if os.path.isdir(git_folder) else None


def _stamp(git_folder: Path) -> str:
    """Git writes `description` once, so its time is the repository's birth, and moves with it."""
    try:
        return str((git_folder / "description").stat().st_mtime_ns)
    except OSError:
        return "unknown"


def _remote(git_folder: Path) -> str:
    """The host and path of `origin`, the same over SSH and HTTPS, and never with its credentials."""
    url = _ORIGIN_URL.search(_text(git_folder / "config"))
    hosted = url and ":" in url[1] and not url[1].startswith("file:") and _HOSTED.fullmatch(url[1].partition("?")[0])
    return f"{hosted[1]}/{hosted[2]}".lower() if hosted else ""


def _lineage(git_folder: Path) -> str:
    """From the oldest line of the reflog. Unlike the first commit, two clones of one template do not share it."""
    oldest = _text(git_folder / "logs" / "HEAD", 300).partition("\n")[0]
    return f"{zlib.crc32(oldest.encode()):08x}" if oldest else ""


def _text(path: Path, most: int = 1_000_000) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(most)
    except OSError:
        return ""
