"""What a reader finds in another program's file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from holdover.memory import MemoryType, Scope
from holdover.sources.claude_code import Said
from holdover.sources.inputs import Input

Home = Path | str | None  # a project's folder, or its name
Standing = Literal["active", "pending", "done", "forgotten", "replaced"]


class Entry(NamedTuple):
    """Something that was kept as a memory. What it does not state is read from its words."""

    place: str  # such as "line 7"
    content: str
    home: Home = None
    scope: Scope | None = None
    type: MemoryType | None = None
    tags: Sequence[str] = ()
    importance: int | None = None
    standing: Standing = "active"
    source: str | None = None
    created_at: datetime | None = None  # part of what makes it the same entry, so only a time that never changes
    said_at: datetime | None = None
    expires_at: datetime | None = None
    is_note: bool = False  # part of a document, whose statements hold side by side
    bare: str = ""  # a note's own words, without the headings that lead it
    passed_over: str = ""  # why it is not added. It may still close the memory that it became in an earlier import


class Conversation(NamedTuple):
    id: str
    said: Iterable[Said]  # it may be lazy, so use it up before reading on
    home: Home = None
    copy_of: str | None = None  # a Claude Code session, which may be stored already


class Skipped(NamedTuple):
    reason: str
    place: str
    times: int = 1


Found = Entry | Conversation | Skipped


class Surroundings:
    """What a reader may need besides its own file: whose import this is, and the other files in it."""

    def __init__(self, user: str, inputs: Sequence[Input] = ()) -> None:
        self.user, self.inputs = user, inputs
        self._by_folder: dict[PurePosixPath, list[Input]] = defaultdict(list)
        self._worked_out: dict[object, Any] = {}
        for each in inputs:
            self._by_folder[each.place.parent].append(each)

    def inside(self, folder: PurePosixPath) -> list[Input]:
        return self._by_folder.get(folder, [])

    def once[Result](self, key: object, work_out: Callable[[], Result]) -> Result:
        """For what many files of one import need alike."""
        if key not in self._worked_out:
            self._worked_out[key] = work_out()
        result: Result = self._worked_out[key]
        return result


Reader = Callable[[Input, Surroundings], Iterator[Found]]
