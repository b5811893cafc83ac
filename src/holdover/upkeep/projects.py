"""Which project a folder belongs to: the repository, not its name or its place."""

import os
import re
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

from holdover.errors import ExcludedError, InputError, NotFoundError
from holdover.memory import Project
from holdover.settings import Settings
from holdover.sources import repository
from holdover.store import Store
from holdover.store.checkouts import Checkout
from holdover.workspace import Workspace

ProjectGiven = str | os.PathLike[str] | None

_ITSELF = 5


def resolve(store: Store, settings: Settings, given: ProjectGiven) -> str | None:
    """The project's name. A path is a folder; any other string is already a name."""
    if given is None:
        return None
    if isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.isabs(given)):
        return of_folder(store, settings, Path(given).expanduser().absolute())
    return _included(store, settings, _checked_name(store, given))


def of_folder(store: Store, settings: Settings, folder: Path) -> str:
    require_included(settings, folder)
    return _included(store, settings, _identify(store, folder))


def require_included(settings: Settings, folder: Path) -> None:
    if is_excluded_folder(settings, folder):
        raise _excluded(folder)


def is_excluded(store: Store, settings: Settings, project: str) -> bool:
    if not settings.exclude:
        return False
    folders = [repository.main_folder(each) for each in store.checkouts.all() if each.project == project]
    return any(fnmatch(project, pattern) for pattern in settings.exclude) or _any_matches(settings, folders)


def may_send(space: Workspace, project: str | None) -> bool:
    """Whether its text may go to a remote model. It may have been excluded since that was stored."""
    return not project or not is_excluded(space.store, space.settings, project)


def is_excluded_folder(settings: Settings, folder: Path) -> bool:
    if not settings.exclude:
        return False
    checkout = repository.inspect(folder)
    return _any_matches(settings, [folder, Path(os.path.realpath(folder)), repository.main_folder(checkout)])


def listing(store: Store) -> list[Project]:
    """Every project that holds something."""
    memories: Counter[str] = Counter()
    for project, status, count in store.memories.counts():
        memories[project] += count * (status == "active")
    turns, checkouts = dict(store.turns.counts()), store.checkouts.all()
    return [
        Project(
            name,
            sorted({each.folder for each in checkouts if each.project == name}),
            memories[name],
            turns.get(name, 0),
        )
        for name in sorted({*memories, *turns} - {""})
    ]


def move(space: Workspace, old: str, new: str) -> None:
    from holdover.capture import files
    from holdover.capture.edit import settle_again
    from holdover.capture.intake import turn_key

    store, new = space.store, _checked_name(space.store, new)
    with store.writing():
        names = {project.name for project in listing(store)}
        if old not in names:
            raise NotFoundError(f"No project is named {old!r}. `holdover projects` lists them.")
        arriving = store.memories.listing([old], "active", None, None) if new in names else []
        for key, session, turn_id in store.turns.identities(old):
            if key == turn_key(old, session, turn_id):  # or observing it again would store it anew, even if erased
                store.turns.rekey(key, turn_key(new, session, turn_id))
        files.move_project(space, old, new)
        store.checkouts.move_project(old, new)
        store.audit.record("move project")
        for memory in arriving:
            settle_again(space, memory.id)


def separate(store: Store, folder: Path) -> str:
    """For two projects that began as clones of one template. What is stored stays with the other."""
    shared, here = _identify(store, folder), repository.inspect(folder)
    with store.writing():
        known = store.checkouts.all()
        own = [each for each in known if _kinship(each, here) == _ITSELF]
        if all(each in own for each in known if each.project == shared):
            raise InputError(f"No other folder shares the project {shared!r}.")
        name = free_name(here, {each.project for each in known} | {project.name for project in listing(store)})
        for checkout in own:
            store.checkouts.save(checkout._replace(project=name))
    return name


def _included(store: Store, settings: Settings, project: str) -> str:
    if is_excluded(store, settings, project):
        raise _excluded(project)
    return project


def _excluded(project: object) -> ExcludedError:
    return ExcludedError(f"{project} is left alone: it matches the `exclude` setting.")


def _any_matches(settings: Settings, folders: list[Path]) -> bool:
    """A pattern with no slash is the name of a folder at any depth. Whatever is inside a match is excluded too."""
    places = [place for folder in folders for place in (folder, *folder.parents)]
    for pattern in (os.path.expanduser(each).rstrip("/\\") or "/" for each in settings.exclude):
        spellings = (
            {pattern, os.path.realpath(pattern)} if os.path.isabs(pattern) else {pattern, os.path.join("*", pattern)}
        )
        for spelling in (each.casefold() for each in spellings):
            if any(spelling == (name := str(place).casefold()) or fnmatch(name, spelling) for place in places):
                return True
    return False


def _checked_name(store: Store, name: object) -> str:
    if isinstance(name, str) and store.checkouts.has_project(name):
        return name  # and the hooks are spared loading the redactor
    from holdover.capture.intake import label

    if not isinstance(name, str):
        raise InputError("A project must be a name or a folder.")
    return label(name, "A project's name")


def _identify(store: Store, folder: Path) -> str:
    here = repository.inspect(folder)
    here = here._replace(folder=_storable(here.folder), git_folder=_storable(here.git_folder))
    known = store.checkouts.all()
    if seen := next((each for each in known if each._replace(project="") == here), None):
        return seen.project
    if not os.path.isdir(here.folder) and (gone := _enclosing(known, here.folder)):
        return gone.project
    with store.writing():
        known = store.checkouts.all()
        same = max(known, key=lambda each: _kinship(each, here), default=None)
        if same and _kinship(same, here):
            here = here._replace(project=same.project)
            if same.git_folder != here.git_folder and not repository.is_still_there(same):
                store.checkouts.remove(same)  # moved, so it must not be claimed a second time
        else:
            here = here._replace(project=free_name(here, {each.project for each in known}))
        store.checkouts.save(here)
    return here.project


def _kinship(known: Checkout, here: Checkout) -> int:
    """How surely the two are one project. Zero is not at all."""
    if known.stamp == here.stamp and (known.git_folder or known.folder) == (here.git_folder or here.folder):
        return _ITSELF  # or another of its worktrees
    if not here.git_folder or not known.git_folder:
        return 1 if known.folder == here.folder and not known.git_folder else 0  # a folder that became a repository
    has_left = not repository.is_still_there(known) or os.path.samefile(known.git_folder, here.git_folder)
    if has_left and known.stamp == here.stamp != "unknown":
        return 4  # moved or renamed
    if known.remote or here.remote:
        return 3 if known.remote == here.remote else 0  # another clone
    return 2 if has_left and here.lineage and known.lineage == here.lineage else 0  # copied, or restored


def _enclosing(known: list[Checkout], folder: str) -> Checkout | None:
    """For a folder that no longer exists, such as a removed worktree."""
    around = [
        each
        for each in known
        if each.folder == folder or (each.git_folder and Path(folder).is_relative_to(each.folder))
    ]
    return max(around, key=lambda each: (len(each.folder), each.stamp), default=None)


def free_name(checkout: Checkout, taken: set[str]) -> str:
    base = re.split(r"[/\\]", str(repository.main_folder(checkout)).rstrip("/\\"))[-1].strip()[:100] or "root"
    names = (base if number == 1 else f"{base}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _storable(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()
