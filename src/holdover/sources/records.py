"""The records of Holdover's own export: what each holds, and what it must be like to be let in.

A field is named after its column. Names are redacted here, and longer text only when it is about to be stored.
"""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from holdover.capture import files, intake
from holdover.errors import InputError
from holdover.memory import PINNED, Memory, MemoryType, Origin, Reason, ReviewKind, Status
from holdover.text.vocabulary import spelled_as_tag

_GENERATED_ID = re.compile(r"[0-9a-f]{24}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@lru_cache(maxsize=4_096)
def _name(text: str) -> str:
    return text if _GENERATED_ID.fullmatch(text) or intake.clean(text) == text else intake.label(text, "A name")


def _tag(text: str) -> str:
    return spelled_as_tag(_name(text))


def _path(text: str) -> str:
    if not (path := files.checked_path(text)):
        raise InputError("It must name a file")
    return path + "/" * text.endswith("/")


_ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
_EMPTY_IS_NONE = BeforeValidator(lambda value: None if value == "" else value)

Name = Annotated[str, Field(max_length=300, coerce_numbers_to_str=True), AfterValidator(_name)]
Project = Annotated[Name | None, _EMPTY_IS_NONE]
TagName = Annotated[str, Field(max_length=300), AfterValidator(_tag)]
MemoryId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$"), _ANY_CASE]
Link = Annotated[MemoryId | None, _EMPTY_IS_NONE]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$"), _ANY_CASE]
Place = Annotated[str, Field(max_length=4_096, pattern=r"^[^\x00\x1b]*$")]  # redacted, it would name another folder
Note = Annotated[str, Field(max_length=1_000), AfterValidator(intake.clean)]
Time = Annotated[datetime, BeforeValidator(intake.moment)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
LargeCount = Annotated[int, Field(ge=0, lt=2**53)]


class Record(BaseModel):
    table: ClassVar[str]

    @classmethod
    def columns(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if not field.exclude]

    def identity(self) -> str | None:
        """What no other record of its kind may share."""
        return None

    def links(self) -> tuple[str | None, str | None]:
        """What it is looked up by: as a rule, the memories that it names."""
        return getattr(self, "memory_id", None), None

    def row(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.columns()}


class MemoryRecord(Record):
    table = "memories"

    id: MemoryId
    type: Annotated[MemoryType, _ANY_CASE]
    content: Annotated[str, Field(pattern=r"\S")]
    tags: Annotated[list[TagName], Field(max_length=500)] = []
    project: Project = None
    status: Annotated[Status, _ANY_CASE]
    reason: Annotated[Reason | None, _EMPTY_IS_NONE, _ANY_CASE] = None
    importance: Annotated[int, Field(ge=1, le=PINNED)]
    confidence: Annotated[float, Field(gt=0, lt=1)]
    origin: Annotated[Origin, _ANY_CASE]
    created_at: Time
    updated_at: Time
    said_at: Time
    last_used_at: Annotated[Time | None, _EMPTY_IS_NONE] = None
    expires_at: Annotated[Time | None, _EMPTY_IS_NONE] = None
    shown_count: Count = 0
    used_count: Count = 0
    sensitive: bool = False
    unconfirmed: bool = False
    source_session: Name | None = None
    source_turn: Name | None = None
    replaced_by: Link = None
    summarised_by: Link = None
    check: Annotated[str | None, Field(exclude=True, coerce_numbers_to_str=True)] = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.status == "active":
            self.reason = self.replaced_by = None
        elif self.status != "pending" and not self.reason:
            self.reason = "replaced" if self.status == "superseded" else "forgotten"
        return self

    def identity(self) -> str:
        return self.id

    def links(self) -> tuple[str | None, str | None]:
        return self.replaced_by, self.summarised_by

    def is_edited(self) -> bool:
        """By hand, since it was exported."""
        return not self.is_of(self)

    def is_of(self, memory: Memory | MemoryRecord) -> bool:
        """Whether that is what was exported."""
        return self.check == check_of(memory.id, memory.type, memory.status, memory.content)


class TurnRecord(Record):
    table = "turns"

    key: Digest
    id: Name
    project: Project = None
    session: Name
    role: Annotated[Literal["user", "assistant"], _ANY_CASE]
    name: Name | None = None
    content: str
    at: Time
    attended: bool = True
    captured: bool = True
    kept: bool = True

    def identity(self) -> str:
        return self.key


class SourceRecord(Record):
    table = "sources"

    memory_id: MemoryId
    turn_key: Digest


class ReviewRecord(Record):
    table = "reviews"

    id: Digest
    kind: Annotated[ReviewKind, _ANY_CASE]
    first_id: MemoryId
    last_id: MemoryId
    created_at: Time

    def links(self) -> tuple[str, str]:
        return self.first_id, self.last_id


class CheckedRecord(Record):
    table = "checked"

    memory_id: MemoryId


class TagRecord(Record):
    table = "tags"

    name: TagName
    meaning: TagName


class WaitingTagRecord(Record):
    table = "waiting_tags"

    name: TagName
    memory_id: MemoryId
    created_at: Time


class SessionRecord(Record):
    table = "sessions"

    id: Name
    project: Project = None
    transcript: Place | None = None
    read_to: LargeCount = 0
    attended: bool | None = None
    paused: bool = False
    files: Annotated[list[Note], Field(max_length=1_000)] = []
    todos: Annotated[dict[Note, Note], Field(max_length=1_000)] = {}
    seen_at: Time


class CheckoutRecord(Record):
    table = "checkouts"

    project: Name
    folder: Place
    stamp: Place = ""
    git_folder: Place = ""
    remote: Note = ""
    lineage: Place = ""


class AuditRecord(Record):
    table = "audit"

    at: Time
    interface: Name
    action: Name
    memory_ids: Annotated[list[Digest], Field(max_length=1_000_000)] = []

    def links(self) -> tuple[str, None]:
        return entry_digest(self.row()), None


class SpendRecord(Record):
    table = "spend"

    day: date
    tokens: LargeCount
    calls: Count


class ErasedRecord(Record):
    table = "erased"

    id: Name


class ImportedRecord(Record):
    table = "imported"

    key: Digest
    became: Digest | Literal[""] = ""


class MarkRecord(Record):
    table = "marks"

    id: Digest
    project: Project = None
    content: str
    memory_id: MemoryId | Literal[""] = ""
    at: Time


class FileRecord(Record):
    table = "files"

    project: Project = None
    path: Annotated[str, AfterValidator(_path)]
    content: Annotated[str, Field(max_length=files.MOST_CHARACTERS)]
    updated_at: Time
    turn_key: Annotated[Digest | None, _EMPTY_IS_NONE] = None

    def identity(self) -> str:
        return intake.digest(self.project, self.path)


# In the order that they are written.
RECORDS: dict[str, type[Record]] = {
    "memory": MemoryRecord,
    "source": SourceRecord,
    "review": ReviewRecord,
    "checked": CheckedRecord,
    "waiting_tag": WaitingTagRecord,
    "tag": TagRecord,
    "checkout": CheckoutRecord,
    "session": SessionRecord,
    "turn": TurnRecord,
    "file": FileRecord,
    "mark": MarkRecord,
    "imported": ImportedRecord,
    "erased": ErasedRecord,
    "spend": SpendRecord,
    "audit": AuditRecord,
}
KIND_OF = {model: kind for kind, model in RECORDS.items()}


def check_of(id: str, type: str, status: str, content: str) -> str:
    """It shows an edit by hand, and is no defence against a forgery."""
    return intake.digest(id, type, status, content)[:8]


def entry_digest(entry: dict[str, Any]) -> str:
    """An audit entry has no id, so it is known by all that it says."""
    return intake.digest(entry["at"].timestamp(), entry["interface"], entry["action"], entry["memory_ids"])
