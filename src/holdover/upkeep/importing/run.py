"""What every format's importer is given, and what it must offer."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from holdover.errors import ExcludedError
from holdover.sources.found import Home, Surroundings
from holdover.sources.inputs import Input
from holdover.upkeep import projects
from holdover.workspace import Workspace

FOR_THE_SERVER = "which must be imported on the server"
LOCK_SECONDS = 0.1  # a hook waits a quarter of a second to record a read


class Run:
    """One import: where it goes, and the tally so far. A dry run counts what it would add, and writes nothing."""

    def __init__(self, space: Workspace, *, dry_run: bool = False, inputs: Sequence[Input] = ()) -> None:
        self.space, self.dry_run = space, dry_run
        self.conversations_only = False  # a client of a team's server sends turns on, but not memories
        self.surroundings = Surroundings(space.store.user, inputs)
        self.began = space.store.now()
        self.turns = self.memories = self.questions = 0
        self.changed = 0  # memories that were here already, and that a file revised or closed
        self.skipped: Counter[str] = Counter()
        self.places: dict[str, str] = {}
        self.projects: set[str | None] = set()
        self.new_tags: dict[str, list[str]] = {}  # each with the ids of its memories
        self.counted: set[str] = set()  # in a dry run, the keys of what would be stored by now
        self.advance: Callable[[float], None] = lambda share: None  # told how much of the current file is done
        self._resolved = cache(self._resolve)
        self._free_until = 0.0

    def skip(self, reason: str, place: str | None = None, count: int = 1) -> None:
        """A reason reads well after a number: "3 × entry with no text". The first place of each is reported."""
        if count:
            self.skipped[reason] += count
            if place:
                self.places.setdefault(reason, place)

    def project_of(self, home: Home) -> str | None:
        """The caller's project, if they named one. What comes from an excluded one is refused even then."""
        if isinstance(project := self._resolved(home), ExcludedError):
            raise ExcludedError(*project.args)
        return project

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One of many transactions. Others only poll for the lock, so it is left free for a while between two."""
        time.sleep(max(0, self._free_until - time.monotonic()))
        with self.space.store.writing():
            began = time.monotonic()
            yield
        self._free_until = (ended := time.monotonic()) + min(ended - began, LOCK_SECONDS) / 2

    def finish(self) -> None:
        if not self.dry_run:
            with self.space.store.writing():
                self.space.store.jobs.add("embed")  # also for what an import that was killed has left
                if self.turns or self.memories or self.changed:
                    self.space.store.audit.record("import")

    def _resolve(self, home: Home) -> str | ExcludedError | None:
        store, settings = self.space.store, self.space.settings
        project = None
        try:
            with suppress(_Undone), store.writing():
                if isinstance(home, Path):
                    project = projects.of_folder(store, settings, home)
                else:
                    project = projects.resolve(store, settings, home)
                if self.dry_run or self.space.project:
                    raise _Undone  # naming a folder's project also records it
        except ExcludedError as error:
            return error
        return self.space.project or project


class _Undone(Exception):
    pass


class Format(NamedTuple):
    name: str
    recognises: Callable[[Input], bool]  # by its start
    check: Callable[[Run, Input], None]  # reads it all and writes nothing, so that a malformed file changes nothing
    take: Callable[[Run, Input], None]  # in short transactions, and safe to repeat
    is_loose: bool = False  # any file might look like this, so among a program's files it is passed over
    is_of_conversations: bool = False
