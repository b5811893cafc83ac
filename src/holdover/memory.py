"""The records that the library hands out.

They are named tuples, not dataclasses, because every hook imports them and `dataclasses` is slow to import.
"""

from datetime import datetime
from itertools import repeat
from typing import Any, Literal, NamedTuple, get_args

from holdover.errors import InputError

MemoryType = Literal["decision", "preference", "fact", "todo"]
Status = Literal["active", "pending", "superseded", "archived"]
Scope = Literal["project", "global"]
Origin = Literal["person", "capture", "model", "import", "summary"]
Reason = Literal["replaced", "reworded", "forgotten", "done", "aged", "capacity"]
Tier = Literal["hot", "warm", "cold"]
PairKind = Literal["conflict", "duplicate"]
ModelWrite = Literal["model_remember", "model_revise", "model_forget", "model_done"]
SpotCheck = Literal["borderline", "recent", "sample"]
ReviewKind = Literal[PairKind, "sensitive", "tag", "finished", "stale", ModelWrite, SpotCheck]

# Put away by upkeep, not by the person, so a strong match brings it back.
DORMANT: tuple[Reason, ...] = ("aged", "capacity")
PINNED = 5
LASTING = 4  # from this importance up, age takes a memory out of neither the brief nor the active set
SHORT_ID = 8
RELEVANCE = (
    "meaning", "keywords", "all_words", "words_alone", "topic", "situation", "practice", "caution", "other_world",
    "requested", "guessed_meaning",
)  # fmt: skip


class Memory(NamedTuple):
    id: str
    type: MemoryType
    content: str
    tags: list[str]
    project: str | None  # none means global
    status: Status
    importance: int
    confidence: float
    origin: Origin
    created_at: datetime
    updated_at: datetime
    said_at: datetime  # when it was last stated: this, not the order of arrival, settles a conflict
    source_session: str | None = None
    source_turn: str | None = None
    last_used_at: datetime | None = None
    expires_at: datetime | None = None
    shown_count: int = 0
    used_count: int = 0
    sensitive: bool = False
    unconfirmed: bool = False
    reason: Reason | None = None  # why it is superseded or archived
    replaced_by: str | None = None
    author: str | None = None  # who shared it with the project's team, if anyone did
    replaces: tuple[str, ...] = ()
    summarises: tuple[str, ...] = ()

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class Turn(NamedTuple):
    """One thing that the person or the assistant said."""

    id: str  # the caller's own, when given
    role: Literal["user", "assistant"]
    content: str
    at: datetime
    session: str
    project: str | None
    key: str  # what makes it the same turn when it arrives again
    name: str | None = None
    attended: bool = True


class Hit(NamedTuple):
    """A memory or a turn that was found, with the named parts that add up to its score."""

    score: float
    signals: dict[str, float]
    memory: Memory | None = None
    turn: Turn | None = None

    @property
    def key(self) -> str:
        return self.memory.id if self.memory else self.turn.key if self.turn else ""

    @property
    def content(self) -> str:
        return found.content if (found := self.memory or self.turn) else ""

    @property
    def relevance(self) -> float:
        """How well it answers the query by itself, before anything else adjusts the score."""
        return sum(map(self.signals.get, RELEVANCE, repeat(0.0)))


class Context(NamedTuple):
    """Text to put in front of the model. It is false when there is nothing to say."""

    text: str
    hits: list[Hit]

    def __bool__(self) -> bool:
        return bool(self.text)


class Observed(NamedTuple):
    """What a conversation added: the number of new turns, and the new memories."""

    turns: int
    memories: list[Memory]


class Review(NamedTuple):
    """An open question for the person. Of two memories, the older is first."""

    id: str
    kind: ReviewKind
    memory_ids: list[str]
    created_at: datetime
    tag: str | None = None  # the one that waits for approval


class Tag(NamedTuple):
    name: str
    approved: bool
    memories: int
    aliases: list[str]


class AuditEntry(NamedTuple):
    at: datetime
    interface: str
    action: str
    memory_ids: list[str]
    user: str = ""
    number: int = 0  # rises with each entry


class Project(NamedTuple):
    name: str
    folders: list[str]
    memories: int
    turns: int


def to_plain(value: Any) -> Any:
    """Records as the dicts, lists and strings that JSON can hold."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: to_plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value.isoformat() if isinstance(value, datetime) else value


def one_of(value: object, choices: Any, what: str) -> Any:
    """`choices` is a Literal type. Letter case does not matter."""
    if (word := str(value).strip().lower()) not in get_args(choices):
        raise InputError(f"{what} must be one of {', '.join(get_args(choices))}, not {word[:20]!r}.")
    return word
