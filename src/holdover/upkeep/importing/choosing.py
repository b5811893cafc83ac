"""Decides which files are imported, and in what format."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from holdover.errors import InputError
from holdover.sources import homemade, notes
from holdover.sources.inputs import Input
from holdover.sources.json_records import JSON_SUFFIXES, looks_like_json, records
from holdover.upkeep.importing.formats import FORMATS
from holdover.upkeep.importing.run import Format

_DATABASES = (".db", ".sqlite", ".sqlite3")
_SUFFIXES = (*notes.SUFFIXES, *JSON_SUFFIXES, *homemade.TABLE_SUFFIXES, *_DATABASES)
# What shows that a folder is a program's, a client's or an export's, and not a person's collection of notes.
_MARKS = frozenset(
    """package.json pyproject.toml setup.py requirements.txt cargo.toml go.mod pom.xml build.gradle build.gradle.kts
    gemfile composer.json cmakelists.txt makefile package.swift mix.exs pubspec.yaml settings.json config.toml
    chat.html user.json users.json""".split()  # noqa: SIM905
)
_CLIENT_FOLDER = re.compile(r"\.(?:claude|claude-mem|codex|gemini)|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_NOT_NOTES = re.compile(r"(?:readme|licen[sc]e|changelog|contributing|copying|notice)\b|file[-_][a-z\d]{16}", re.I)


def recognise(source: Input) -> Format | None:
    return next((each for each in FORMATS if each.recognises(source)), None)


def format_of_named(source: Input) -> Format:
    """For a file that the person asked for by name."""
    if not source.start:
        raise InputError(f"{source.name} is empty.")
    format, suffix = recognise(source), source.place.suffix.lower()
    if format and not (format.name == "notes" and looks_like_json(source)):
        return format
    if looks_like_json(source) or suffix in JSON_SUFFIXES:
        for _ in records(source, lambda record: True):  # it may be the JSON that is at fault
            pass
        hint = 'Entries in JSON need a "content" field, and this is no export that Holdover knows.'
    elif suffix in homemade.TABLE_SUFFIXES:
        hint = "A table needs a header row with a column named content."
    else:
        hint = "If it holds notes, give it a name that ends in .md or .txt."
    raise InputError(f"{source.name} is in no format that Holdover reads. {hint}")


class Collection:
    """The files of a folder or an archive. Most were not put there to be imported, so it takes more to be chosen."""

    def __init__(self, root: PurePosixPath, inputs: Iterable[Input]) -> None:
        self._root = root
        self._marked = {each.place.parent for each in inputs if each.place.name.lower() in _MARKS}

    def choose(self, source: Input) -> Format | str:
        """Its format, or why it is passed over."""
        suffix = source.place.suffix.lower()
        if suffix not in _SUFFIXES:
            return "file in no known format"
        if not source.start:
            return "empty file"
        format = recognise(source)
        if (not format or format.is_loose) and self.is_a_programs(source):
            return "file that belongs to a program or an export (name it to import it)"
        if not format and suffix == ".jsonl":
            return format_of_named(source)  # perhaps a damaged transcript, which must not go unmentioned
        if not format or (format.name == "notes" and looks_like_json(source)):
            return "file in no known format"
        return format

    def is_a_programs(self, source: Input) -> bool:
        folders = (folder for folder in source.place.parents if folder.is_relative_to(self._root))
        is_marked = any(each in self._marked or _CLIENT_FOLDER.fullmatch(each.name) for each in folders)
        return is_marked or bool(_NOT_NOTES.match(source.place.name))
