"""Reads labelled prompts and conversations, for `holdover eval capture`: JSON Lines, plain or gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from holdover.errors import InputError

_MOST_CHARACTERS = 100_000_000
_Word = Annotated[str, BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)]


class LabelledTurn(BaseModel):
    role: Annotated[_Word, Field(pattern="^(user|assistant)$")] = "user"
    text: str = Field(validation_alias=AliasChoices("text", "content"))
    keep: bool = False


class _Prompt(LabelledTurn):
    keep: bool
    before: str | None = None  # what the assistant had just said
    lang: _Word = "all"


class _Conversation(BaseModel):
    turns: list[LabelledTurn]
    operation: _Word | None = None
    lang: _Word = "all"


class Example(NamedTuple):
    line: int
    group: str
    turns: list[LabelledTurn]


def read_examples(path: Path) -> list[Example]:
    """All are read before any is used, so that a bad line is found before a token is spent."""
    examples = []
    for number, line in _lines(path):
        try:
            record = json.loads(
                line, object_pairs_hook=lambda pairs: {name.strip().lower(): value for name, value in pairs}
            )
            if not isinstance(record, dict):
                raise InputError(f"{path}, line {number}: each line must be one JSON object.")
            if example := _example(number, record):
                examples.append(example)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{path}, line {number}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
        except json.JSONDecodeError, RecursionError:
            raise InputError(f"{path}, line {number}: this is not JSON. Put one object on each line.") from None
    if not examples:
        raise InputError(f"{path} holds no examples.")
    return examples


def _example(number: int, record: dict[str, object]) -> Example | None:
    if "turns" in record:
        conversation = _Conversation.model_validate(record)
        # One that updates or deletes needs the memory that it changes, so it cannot be scored on its own.
        is_scored = conversation.operation in (None, "add")
        return Example(number, conversation.lang, conversation.turns) if is_scored else None
    prompt = _Prompt.model_validate(record)
    return Example(number, prompt.lang, [LabelledTurn(role="assistant", text=prompt.before or ""), prompt])


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip())


def read_text(path: Path) -> str:
    """Of a plain or gzipped file, with every kind of line ending made a newline."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(_MOST_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"{path} holds more than {_MOST_CHARACTERS:,} characters.")
    return text
