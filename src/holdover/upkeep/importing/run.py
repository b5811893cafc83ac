"""What every format's importer is given, and what it must offer."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from holdover.sources.inputs import Input
from holdover.workspace import Workspace


class Run:
    """One import: where it goes, and the tally so far. A dry run counts what it would add, and writes nothing."""

    def __init__(self, space: Workspace, *, dry_run: bool = False) -> None:
        self.space, self.dry_run = space, dry_run
        self.turns = self.memories = 0
        self.skipped: Counter[str] = Counter()
        self.places: dict[str, str] = {}
        self.advance: Callable[[float], None] = lambda share: None  # told how much of the current file is done

    def skip(self, reason: str, place: str | None = None, count: int = 1) -> None:
        """A reason reads well after a number: "3 × entry with no text". The first place of each is reported."""
        if count:
            self.skipped[reason] += count
            if place:
                self.places.setdefault(reason, place)


class Format(NamedTuple):
    name: str
    recognises: Callable[[Input], bool]  # by its start
    check: Callable[[Run, Input], None]  # reads it all and writes nothing, so that a malformed file changes nothing
    take: Callable[[Run, Input], None]  # in short transactions, and safe to repeat
    is_loose: bool = False  # any file might look like this, so among a program's files it is passed over
