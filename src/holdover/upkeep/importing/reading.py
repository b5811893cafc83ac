"""Makes a format of a reader, by storing what it finds."""

from collections.abc import Callable
from functools import partial

from holdover.capture.intake import label
from holdover.errors import ExcludedError, InputError
from holdover.sources.found import Conversation, Entry, Reader, Skipped
from holdover.sources.inputs import Input
from holdover.upkeep.importing import entries
from holdover.upkeep.importing.conversations import take_conversation
from holdover.upkeep.importing.run import FOR_THE_SERVER, Format, Run

# Entries are sorted this many at a time. Between two such lots, reconciling puts them right by their dates.
_SORTED_ENTRIES, _SORTED_CHARACTERS = 25_000, 16 * 2**20


def format_of(name: str, recognises: Callable[[Input], bool], read: Reader, **traits: bool) -> Format:
    return Format(name, recognises, partial(_check, read), partial(_take, read), **traits)


def _check(read: Reader, run: Run, source: Input) -> None:
    for found in read(source, run.surroundings):
        try:
            if not isinstance(found, Skipped) and isinstance(found.home, str):
                label(found.home, "its project's name")
            if isinstance(found, Conversation):
                label(found.id, "its id")
        except InputError as error:
            raise source.error(found.place if isinstance(found, Entry) else "a conversation", error) from None
        for _ in found.said if isinstance(found, Conversation) else ():
            pass


def _take(read: Reader, run: Run, source: Input) -> None:
    lot, characters, done = list[Entry](), 0, 0.0

    def store_lot(read_to: float) -> float:
        for share in entries.take(run, source, lot):
            run.advance(done + share * (read_to - done))
        lot.clear()
        return read_to

    for found in read(source, run.surroundings):
        if isinstance(found, Skipped):
            run.skip(found.reason, f"{source.name}, {found.place}", found.times)
        elif isinstance(found, Conversation):
            try:
                take_conversation(run, source, found)
            except ExcludedError:
                run.skip("session in an excluded project", source.name)
            run.advance(done := done if lot else source.share_read)
        elif run.conversations_only:
            run.skip(f"memory, {FOR_THE_SERVER}", f"{source.name}, {found.place}")
        else:
            lot.append(found)
            if len(lot) >= _SORTED_ENTRIES or (characters := characters + len(found.content)) > _SORTED_CHARACTERS:
                done, characters = store_lot(source.share_read), 0
    store_lot(1)
