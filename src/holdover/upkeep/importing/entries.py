"""Takes other programs' memories into the store, each once only."""

import textwrap
import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import batched, islice
from typing import NamedTuple

from holdover.capture import imported, intake
from holdover.capture.drafts import Draft, draft, expiry
from holdover.capture.reconcile import reconciling
from holdover.capture.tags import terms_of
from holdover.errors import ExcludedError, InputError
from holdover.memory import Reason, Status
from holdover.sources.found import Entry
from holdover.sources.inputs import Input
from holdover.store.imported import ImportedEntries
from holdover.upkeep.importing.run import Run

MOST_QUESTIONS = 20
MOST_PROPOSED_TAGS = 10

_BATCH, _AT_ONCE = 50, 17
# Judging takes most of the time. Past this many entries, each is compared only with the very nearest.
_MANY_ENTRIES, _FEW_CANDIDATES = 500, 6
_LOCK_SECONDS = 0.1  # a hook waits a quarter of a second to record a read
_MOST_TAGS, _LONGEST_TAG, _LONGEST_SOURCE = 32, 60, 150
_RETIRED: dict[str, tuple[Status, Reason | None]] = {
    "pending": ("pending", None),
    "done": ("archived", "done"),
    "forgotten": ("archived", "forgotten"),
    "replaced": ("superseded", "replaced"),
}


class _Waiting(NamedTuple):
    entry: Entry
    project: str | None
    keys: set[str]


def take(run: Run, source: Input, entries: list[Entry]) -> Iterator[float]:
    """Oldest first, and what was replaced last, so that its successor is there. Yields the share that is done."""
    undated = min(source.modified or run.began, run.began)
    entries.sort(key=lambda entry: (entry.standing == "replaced", entry.said_at or undated))
    for number, batch in enumerate(batched(entries, _BATCH, strict=False)):
        waiting = [each for entry in batch for each in _new_in(run, source, entry)]
        if run.dry_run:
            run.memories += len(waiting)
            run.projects.update(each.project for each in waiting)
        else:
            _store(run, source, ((each, _draft(run, source, each, undated)) for each in waiting))
        yield min(1, (number + 1) * _BATCH / len(entries))


def propose_tags(run: Run) -> None:
    """Only the most used are put to the person. The others stay on their memories, off the whitelist."""
    store = run.space.store
    for name in sorted(run.new_tags, key=lambda name: -len(run.new_tags[name]))[:MOST_PROPOSED_TAGS]:
        for memory in store.memories.by_ids(run.new_tags[name][:1]):
            store.tags.propose(name, memory.id)


def _new_in(run: Run, source: Input, entry: Entry) -> Iterator[_Waiting]:
    place, settings = f"{source.name}, {entry.place}", run.space.settings
    try:
        project = run.project_of(entry.home)
    except ExcludedError:
        run.skip("entry of an excluded project", place)
        return
    text, longest = intake.clean(entry.content), settings.max_memory_characters
    for piece in [text] if len(text) <= longest else textwrap.wrap(text, longest, replace_whitespace=False):
        try:
            content = intake.statement(piece, settings)
        except InputError:
            run.skip("entry that holds only a secret or private text", place)
            continue
        # By its project both as the file names it and as the store does, since either may be renamed.
        what = " ".join(content.split()), entry.created_at and int(entry.created_at.timestamp())
        keys = {intake.digest(str(where), *what) for where in (run.space.project or entry.home, project)}
        if run.space.store.table(ImportedEntries).has_any(keys) or _is_counted(run, entry, what):
            run.skip("entry that was imported before", place)
        else:
            yield _Waiting(entry._replace(content=content), project, keys)


def _is_counted(run: Run, entry: Entry, what: object) -> bool:
    if not run.dry_run:
        return False
    was_counted = (key := intake.digest(str(entry.home), what)) in run.counted
    run.counted.add(key)
    return was_counted


def _draft(run: Run, source: Input, waiting: _Waiting, undated: datetime) -> Draft:
    entry, space = waiting.entry, run.space._replace(project=waiting.project)
    names = [name for name in map(intake.clean, entry.tags) if 0 < len(name) <= _LONGEST_TAG]
    new = draft(
        space,
        entry.content,
        "import",
        entry.said_at or undated,
        type=entry.type or ("todo" if entry.standing == "done" else None),
        tags=intake.tags(names[:_MOST_TAGS]),
        importance=entry.importance,
        scope=entry.scope or ("project" if entry.home else None),
    )
    status, reason = _RETIRED.get(entry.standing, ("active", None))
    memory = new.memory._replace(
        tags=list(dict.fromkeys([*new.memory.tags, *new.waiting_tags]))[:_MOST_TAGS],
        status=status,
        reason=reason,
        source_session=intake.clean(entry.source or source.place.name)[:_LONGEST_SOURCE] or None,
        created_at=min(entry.created_at or new.memory.said_at, new.memory.said_at),
        # Its days count from now, or an old one would be gone before anyone saw it.
        expires_at=entry.expires_at or expiry(space, entry.importance, run.began),
    )
    return Draft(memory, new.encoded._replace(terms=terms_of(memory)), new.waiting_tags)


def _store(run: Run, source: Input, drafts: Iterator[tuple[_Waiting, Draft]]) -> None:
    """Drafting is done between transactions, which leaves the lock free for others. If it is too quick, we wait."""
    ready, free_until = deque(islice(drafts, _AT_ONCE)), 0.0
    while ready:
        time.sleep(max(0, free_until - time.monotonic()))
        with reconciling(run.space):
            began = time.monotonic()
            _store_once(run, source, *ready.popleft())
            while ready and time.monotonic() < began + _LOCK_SECONDS:
                _store_once(run, source, *ready.popleft())
        free_until = (ended := time.monotonic()) + min(ended - began, _LOCK_SECONDS) / 2
        ready += islice(drafts, _AT_ONCE - len(ready))


def _store_once(run: Run, source: Input, waiting: _Waiting, new: Draft) -> None:
    """An entry and the record of it are written together, so a killed import goes on where it stopped."""
    ledger = run.space.store.table(ImportedEntries)
    if ledger.has_any(waiting.keys):  # earlier in this batch, or by another process
        run.skip("entry that was imported before", f"{source.name}, {waiting.entry.place}")
    else:
        ledger.add(waiting.keys)
        _reconcile(run, source, waiting, new)


def _reconcile(run: Run, source: Input, waiting: _Waiting, new: Draft) -> None:
    entry, space = waiting.entry, run.space._replace(project=waiting.project)
    if run.memories > _MANY_ENTRIES and space.settings.candidates > _FEW_CANDIDATES:
        space = space._replace(settings=space.settings._replace(candidates=_FEW_CANDIDATES))
    new, new_tags = new._replace(waiting_tags=()), new.waiting_tags
    if entry.standing == "active":
        related = imported.relations(space, new, is_note=entry.is_note)
        related = related if run.questions < MOST_QUESTIONS else related._replace(doubtful=[])
        run.questions += bool(related.doubtful and not related.same)
        memory = imported.take_current(space, new, related, is_dated=entry.said_at is not None)
    else:
        memory = imported.take_retired(space, new)
    if memory.id == new.memory.id:
        run.memories += 1
        run.projects.add(memory.project)
    else:
        was_put_away = memory.status == "archived"
        reason = "entry that was forgotten here" if was_put_away else "entry that was merged with a known memory"
        run.skip(reason, f"{source.name}, {entry.place}")
    for name in set(new_tags) & set(memory.tags):
        run.new_tags.setdefault(name, []).append(memory.id)
