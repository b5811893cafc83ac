"""The one door. All text passes through here, to be checked, capped and redacted, before anything else sees it."""

import hashlib
import json
import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time
from typing import Any, Literal

from holdover.errors import InputError
from holdover.memory import PINNED, Turn
from holdover.settings import Settings
from holdover.text.fence import without_injected
from holdover.text.redact import PRIVATE, REDACTED, redact
from holdover.text.vocabulary import canonical_tag

_MAX_LABEL = 200
_MAX_TAGS = 32
_MAX_TAG = 60
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
_ROLES: dict[str, Literal["user", "assistant"]] = {"user": "user", "human": "user", "assistant": "assistant"}
_UNKEPT_ROLES = ("system", "developer", "tool", "function")
# Terminal escapes, control characters, and marks that hide or reorder text.
_UNPRINTABLE = re.compile(
    r"\x1b\[[\d;?]{0,30}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff"
    r"\U000e0000-\U000e01ef]"
)


def clean(text: str) -> str:
    text = text.encode(errors="replace").decode()  # half an emoji cannot be stored
    return redact(without_injected(_UNPRINTABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))).strip()


def turn_text(text: str, settings: Settings) -> str:
    if len(text) <= settings.max_turn_characters:
        return clean(text)
    head = text[: settings.max_turn_characters]
    # The last word goes too: half of a secret is no longer recognised as one.
    head = head[:-500] + head[-500:].rstrip(string.ascii_letters + string.digits + string.punctuation)
    return f"{clean(head)}\n[cut: only the start of {len(text):,} characters is kept]"


def statement(content: object, settings: Settings) -> str:
    if not isinstance(content, str):
        raise InputError(f"A memory's content must be text, not {type(content).__name__}.")
    if len(content) > settings.max_memory_characters:
        raise InputError(
            f"A memory holds at most {settings.max_memory_characters:,} characters, and this has {len(content):,}. "
            "Split it, or raise max_memory_characters."
        )
    text = clean(content)
    if not text.replace(PRIVATE, "").replace(REDACTED, "").strip():
        raise InputError("Nothing is left once secrets and private text are removed." if text else "The text is empty.")
    return text


def label(value: object, what: str) -> str:
    """An id or a name, which must stay distinct from others even if a secret is taken out of it."""
    if not isinstance(value, str | int) or not 0 < len(str(value).strip()) <= _MAX_LABEL:
        raise InputError(f"{what} must be text of 1 to {_MAX_LABEL} characters.")
    text = str(value).strip()
    return text if (cleaned := clean(text)) == text else f"{cleaned}-{digest(text)[:8]}"


def tags(given: Iterable[str] | str) -> list[str]:
    names = given.split(",") if isinstance(given, str) else list(given)
    if len(names) > _MAX_TAGS or not all(isinstance(name, str) and len(name) <= _MAX_TAG for name in names):
        raise InputError(f"Tags must be at most {_MAX_TAGS} strings, of at most {_MAX_TAG} characters each.")
    return list(dict.fromkeys(tag for name in names if (tag := canonical_tag(clean(name)))))


def importance(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= PINNED:
        raise InputError(f"Importance must be a whole number from 1 to {PINNED}.")
    return value


def confidence(value: object) -> float:
    if not isinstance(value, int | float) or not 0 < value < 1:
        raise InputError("Confidence must be above 0 and below 1.")
    return float(value)


def moment(value: object) -> datetime:
    """A time with no zone is local time."""
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value.strip().upper())
        elif isinstance(value, int | float) and not isinstance(value, bool):
            value = datetime.fromtimestamp(value, UTC)
        elif isinstance(value, date) and not isinstance(value, datetime):
            value = datetime.combine(value, time(12))
        if (
            isinstance(value, datetime)
            and _EARLIEST < (aware := value if value.tzinfo else value.astimezone()) < _LATEST
        ):
            return aware
    except ValueError, OverflowError, OSError:
        pass
    raise InputError(
        f"Cannot read {clean(str(value)[:60])!r} as a time. Write 2026-05-08, or 2026-05-08T13:56:00+00:00."
    )


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()


def turn_key(project: str | None, session: str, turn_id: str) -> str:
    """A caller's id for a turn is unique only within its project and session."""
    return digest(project, session, turn_id)


def turns(
    messages: Iterable[Mapping[str, Any]], session: str, project: str | None, now: datetime, settings: Settings
) -> Iterator[Turn]:
    """The person's and the assistant's words, from messages as the Anthropic and OpenAI APIs shape them."""
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        raise InputError('Messages must be a list, such as [{"role": "user", "content": "..."}].')
    repeats: Counter[str] = Counter()
    for number, message in enumerate(messages, 1):
        try:
            if not (role := _role(message)) or not (content := turn_text(_text(message.get("content")), settings)):
                continue
            at = None if message.get("at") is None else moment(message["at"])
            name = label(message["name"], "name") if message.get("name") else None
            if message.get("id") is None:
                repeats[said := digest(role, content, name, at and at.timestamp())] += 1
                turn_id = digest(session, said, repeats[said])
            else:
                turn_id = label(message["id"], "id")
        except InputError as error:
            raise InputError(f"Message {number}: {error}") from None
        yield Turn(turn_id, role, content, at or now, session, project, turn_key(project, session, turn_id), name)


def _role(message: object) -> Literal["user", "assistant"] | None:
    if not isinstance(message, Mapping) or "role" not in message:
        raise InputError('It must be a mapping with "role" and "content".')
    role = str(message["role"]).strip().lower()
    if role not in _ROLES and role not in _UNKEPT_ROLES:
        raise InputError(f"The role must be user or assistant, not {clean(role[:60])!r}.")
    if role in _ROLES and "content" not in message:
        raise InputError('It has no "content".')
    return _ROLES.get(role)


def _text(content: object) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple):
        raise InputError(f"The content must be text or a list of blocks, not {type(content).__name__}.")
    blocks = [block if isinstance(block, Mapping) else getattr(block, "__dict__", {"text": block}) for block in content]
    return "\n".join(str(block.get("text", "")) for block in blocks if block.get("type", "text") == "text")
