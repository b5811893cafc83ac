"""Knows an entry again in a later import, and what became of it."""

from typing import NamedTuple

from holdover.capture.intake import digest
from holdover.capture.lifecycle import retire
from holdover.memory import Memory
from holdover.sources.found import Entry
from holdover.store.imported import ImportedEntries
from holdover.upkeep.importing.run import Run


class Keys(NamedTuple):
    whole: set[str]
    bare: set[str]  # of a note's own words, which outlast a change of heading


def keys_of(run: Run, entry: Entry, project: str | None) -> Keys:
    """By its project both as the file names it and as the store does, since either may be renamed."""
    places = {str(run.space.project or entry.home), str(project)}
    words, created = " ".join(entry.content.split()), entry.created_at and int(entry.created_at.timestamp())
    return Keys(
        {digest(place, words, created) for place in places},
        {digest(place, entry.bare) for place in places if entry.bare},
    )


def is_known(run: Run, keys: Keys) -> bool:
    return bool(keys.whole & run.counted) or _table(run).has_any(keys.whole)


def was_removed(run: Run, entry: Entry, keys: Keys) -> bool:
    """Under another heading. A note that is dated after it was forgotten says it anew."""
    ids = _table(run).became(keys.bare) if keys.bare else []
    here = run.space.store.memories.by_ids(ids)
    forgotten = [each for each in here if each.reason == "forgotten"]
    return len(here) < len(ids) or any(not entry.said_at or entry.said_at < each.updated_at for each in forgotten)


def record(run: Run, keys: Keys, memory: Memory, *, follows_source: bool) -> None:
    _table(run).add(keys.whole | keys.bare | (set() if follows_source else {_detached(memory)}), memory.id)


def close(run: Run, entry: Entry, keys: Keys, source: str | None) -> bool:
    """Puts away the memory of an entry that its source has put away since, and tells whether there was one.

    It does so once, so that restoring it lasts, and never to one that the person has reworded or confirmed.
    """
    store, table = run.space.store, _table(run)
    for memory in store.memories.by_ids(table.became(keys.whole)):
        is_untouched = memory.content == entry.content and memory.confidence <= run.space.settings.confidence
        is_of_other_notes = entry.is_note and memory.source_session != source
        is_stale = entry.said_at and entry.said_at.timestamp() + 1 < memory.said_at.timestamp()
        if memory.status != "active" or not is_untouched or is_of_other_notes or is_stale:
            continue
        if not table.has_any([_detached(memory)]):
            if not run.dry_run:
                with run.writing():
                    table.add([_detached(memory)])
                    retire(run.space, memory, "done" if entry.standing == "done" else "forgotten")
            return True
    return False


def _detached(memory: Memory) -> str:
    """The key which says that no one entry speaks for this memory any more."""
    return digest("detached", memory.id)


def _table(run: Run) -> ImportedEntries:
    return run.space.store.table(ImportedEntries)
