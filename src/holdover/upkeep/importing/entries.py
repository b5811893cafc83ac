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
from holdover.capture.tags import terms_of
from holdover.errors import ExcludedError, InputError
from holdover.memory import Memory, Reason, Status
from holdover.sources.found import Entry
from holdover.sources.inputs import Input
from holdover.upkeep.importing import ledger
from holdover.upkeep.importing.run import LOCK_SECONDS, Run

MOST_QUESTIONS = 20
MOST_PROPOSED_TAGS = 10

_BATCH, _AT_ONCE = 50, 17
# Judging takes most of the time. Past this many entries, each is compared only with the very nearest.
_MANY_ENTRIES, _FEW_CANDIDATES = 500, 6
_MOST_TAGS, _LONGEST_TAG, _LONGEST_SOURCE = 32, 60, 150
_KNOWN = "entry that was imported before"
_RETIRED: dict[str, tuple[Status, Reason | None]] = {
    "pending": ("pending", None),
    "done": ("archived", "done"),
    "forgotten": ("archived", "forgotten"),
    "replaced": ("superseded", "replaced"),
}


class _Waiting(NamedTuple):
    entry: Entry
    project: str | None
    keys: ledger.Keys


def take(run: Run, source: Input, entries: list[Entry]) -> Iterator[float]:
    """Oldest first, and what was replaced last, so that its successor is there. Yields the share that is done."""
    undated = min(source.modified or run.began, run.began)
    entries, closing = _distinct(run, source, entries), []
    entries.sort(key=lambda entry: (entry.standing == "replaced", entry.said_at or undated))
    for number, batch in enumerate(batched(entries, _BATCH, strict=False)):
        waiting = []
        for each in (each for entry in batch for each in _pieces(run, source, entry)):
            if not (reason := _reason_to_skip(run, each)):
                waiting.append(each)
            elif each.entry.standing in ("active", "pending"):
                run.skip(reason, f"{source.name}, {each.entry.place}")
            else:
                closing.append((each, reason))
        if run.dry_run:
            run.memories += len(waiting)
            run.projects.update(each.project for each in waiting)
        else:
            _store(run, source, ((each, _draft(run, source, each, undated)) for each in waiting))
        yield min(1, (number + 1) * _BATCH / len(entries))
    for (entry, _, keys), reason in closing:  # last, or its successor could be taken for what was forgotten
        if ledger.close(run, entry, keys, _source_name(source, entry)):
            run.changed += 1
        else:
            run.skip(reason, f"{source.name}, {entry.place}")


def propose_tags(run: Run) -> None:
    """Only the most used are put to the person. The others stay on their memories, off the whitelist."""
    store = run.space.store
    for name in sorted(run.new_tags, key=lambda name: -len(run.new_tags[name]))[:MOST_PROPOSED_TAGS]:
        for memory in store.memories.by_ids(run.new_tags[name][:1]):
            store.tags.propose(name, memory.id)


def _distinct(run: Run, source: Input, entries: list[Entry]) -> list[Entry]:
    """Of two that are the same but for their standing, the active one counts."""
    kept: dict[object, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.standing != "active"):
        if kept.setdefault((entry.home, entry.content, entry.created_at), entry) is not entry:
            run.skip(entry.passed_over or "entry that its file repeats", f"{source.name}, {entry.place}")
    return list(kept.values())


def _pieces(run: Run, source: Input, entry: Entry) -> Iterator[_Waiting]:
    place, settings = f"{source.name}, {entry.place}", run.space.settings
    try:
        project = run.project_of(entry.home)
    except ExcludedError:
        run.skip("entry of an excluded project", place)
        return
    text, longest = intake.clean(entry.content), settings.max_memory_characters
    for piece in [text] if len(text) <= longest else textwrap.wrap(text, longest, replace_whitespace=False):
        try:
            part = entry._replace(content=intake.statement(piece, settings))
        except InputError:
            run.skip("entry that holds only a secret or private text", place)
        else:
            yield _Waiting(part, project, ledger.keys_of(run, part, project))


def _reason_to_skip(run: Run, waiting: _Waiting) -> str:
    entry, _, keys = waiting
    if entry.passed_over or ledger.is_known(run, keys):
        return entry.passed_over or _KNOWN
    if ledger.was_removed(run, entry, keys):
        return "note that was erased or forgotten here under another heading"
    if run.dry_run:
        run.counted |= keys.whole
    return ""


def _source_name(source: Input, entry: Entry) -> str | None:
    return intake.clean(entry.source or source.place.name)[:_LONGEST_SOURCE] or None


def _draft(run: Run, source: Input, waiting: _Waiting, undated: datetime) -> Draft:
    entry, space = waiting.entry, run.space._replace(project=waiting.project)
    names = [name for name in map(intake.clean, entry.tags) if 0 < len(name) <= _LONGEST_TAG]
    new = draft(
        space,
        entry.content,
        "import",
        # One that was replaced was last updated by that, which is later than its successor was said.
        (entry.standing == "replaced" and entry.created_at) or entry.said_at or undated,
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
        source_session=_source_name(source, entry),
        created_at=min(entry.created_at or new.memory.said_at, new.memory.said_at),
        # Its days count from now, or an old one would be gone before anyone saw it.
        expires_at=entry.expires_at or expiry(space, entry.importance, run.began),
    )
    return Draft(memory, new.encoded._replace(terms=terms_of(memory)), new.waiting_tags)


def _store(run: Run, source: Input, drafts: Iterator[tuple[_Waiting, Draft]]) -> None:
    """Drafting is done between transactions, which leaves the lock free for others."""
    ready = deque(islice(drafts, _AT_ONCE))
    while ready:
        run.space.store.memory_index.catch_up()  # first, so that other writers do not wait for it
        with run.writing():
            began = time.monotonic()
            _store_once(run, source, *ready.popleft())
            while ready and time.monotonic() < began + LOCK_SECONDS:
                _store_once(run, source, *ready.popleft())
        ready += islice(drafts, _AT_ONCE - len(ready))


def _store_once(run: Run, source: Input, waiting: _Waiting, new: Draft) -> None:
    """An entry and the record of it are written together, so a killed import goes on where it stopped."""
    if ledger.is_known(run, waiting.keys):  # earlier in this batch, or by another process
        run.skip(_KNOWN, f"{source.name}, {waiting.entry.place}")
    else:
        memory = _reconcile(run, source, waiting, new)
        is_its_own = memory.id == new.memory.id and waiting.entry.standing in ("active", "pending")
        ledger.record(run, waiting.keys, memory, follows_source=is_its_own)


def _reconcile(run: Run, source: Input, waiting: _Waiting, new: Draft) -> Memory:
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
    return memory
