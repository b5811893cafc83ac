"""Takes in an export's memories. The store is whole after each batch: no link leads nowhere, no question is missing."""

from holdover.capture import intake
from holdover.capture.drafts import Draft
from holdover.capture.lifecycle import close_reviews
from holdover.capture.merge import keep_wording
from holdover.capture.tags import terms_of
from holdover.memory import Memory
from holdover.sources.records import MemoryRecord
from holdover.store.searchable import Encoded
from holdover.store.summaries import Summaries
from holdover.text.redact import REDACTED
from holdover.upkeep.exports.arrival import BATCH_ROWS, Arrival
from holdover.upkeep.exports.belongings import Belongings
from holdover.upkeep.exports.erasures import Erasures
from holdover.upkeep.exports.meeting import Meeting
from holdover.upkeep.exports.places import Places
from holdover.upkeep.exports.versions import CLOCKS_DIFFER_BY, changes_from, is_newer, more_use

EXCLUDED = "record of an excluded project"

_JUDGED_AT_ONCE = 8
_UNSEARCHED = Encoded(b"", None, None)
_FIELDS = [name for name in MemoryRecord.columns() if name in Memory._fields]


class Memories:
    def __init__(self, arrival: Arrival, places: Places, erasures: Erasures) -> None:
        self._arrival, self._places, self._erasures = arrival, places, erasures
        self._store, self._run = arrival.store, arrival.run
        self._meeting = Meeting(arrival, places)
        self._belongings = Belongings(arrival, places)
        self._summaries: list[str] = []

    def take(self) -> None:
        arrival, meeting = self._arrival, self._meeting
        self._belongings.take_tags()
        meeting.look_around()
        order = arrival.staged.successors_first()
        for batch in arrival.batches(
            MemoryRecord, order, lambda: _JUDGED_AT_ONCE if meeting.is_expected() else BATCH_ROWS
        ):
            self._take_batch([record for record in batch if self._is_wanted(record)])
        for id in self._summaries:
            self._take_summary(*arrival.find(MemoryRecord, "key", [id]))
        self._belongings.report_strays()

    def _is_wanted(self, record: MemoryRecord) -> bool:
        if self._places.is_excluded(record.project):
            self._arrival.skip(EXCLUDED, record)
            return False
        if record.origin == "summary":  # it waits for its sources
            self._summaries.append(record.id)
        return record.origin != "summary"

    def _take_batch(self, records: list[MemoryRecord]) -> None:
        """What is slow is done before the transaction, which then looks again at what is here."""
        arrival, here = self._arrival, self._here(records)
        drafts = self._drafts([record for record in records if self._is_needed(record, here.get(record.id))])
        self._run.projects.update(new.memory.project for new in drafts.values())
        if self._run.dry_run:
            self._run.changed += sum(id in here for id in drafts)
            self._run.memories += sum(id not in here for id in drafts)
            return
        if self._meeting.is_expected():
            self._store.memory_index.catch_up()
        with arrival.writing():
            self._meeting.look_around()
            here, erased = self._here(records), arrival.rows.erased(list(drafts))
            wanted = [record for record in records if record.id in drafts and record.id not in erased]
            written = [record for record in wanted if self._write(record, drafts[record.id], here.get(record.id))]
            for record in records:
                if record.id in here and (use := more_use(record, here[record.id])):
                    arrival.rows.set_use(record.id, use)
            self._belongings.attach(written, list(here))
            self._meeting.introduce(wanted)

    def _here(self, records: list[MemoryRecord]) -> dict[str, Memory]:
        return {memory.id: memory for memory in self._store.memories.by_ids([record.id for record in records])}

    def _is_needed(self, record: MemoryRecord, here: Memory | None) -> bool:
        if here is None:
            reason = "memory that has been erased here" if self._erasures.takes_memory(record) else None
        elif is_newer(record, here, self._store.now()):
            reason = None
        elif (record.updated_at, record.content, record.status) == (here.updated_at, here.content, here.status):
            reason = "memory that is here already"
        else:
            reason = "memory whose copy here is at least as new"
        if reason:
            self._arrival.skip(reason, record)
        return not reason

    def _drafts(self, records: list[MemoryRecord]) -> dict[str, Draft]:
        """Vectors are made now only for those that are to be judged. The rest wait for the `embed` job."""
        if self._run.dry_run:
            return {record.id: Draft(self._memory(record), _UNSEARCHED) for record in records}
        memories = list(map(self._memory, records))
        judged = [memory for memory in memories if memory.status == "active" and self._meeting.is_due(memory.project)]
        vectors = self._arrival.space.encode([memory.content for memory in judged])
        encoded = dict(zip((memory.id for memory in judged), vectors, strict=True))
        return {
            memory.id: Draft(
                memory,
                _UNSEARCHED
                if memory.reason == "reworded"
                else encoded.get(memory.id, Encoded(b""))._replace(terms=terms_of(memory)),
            )
            for memory in memories
        }

    def _memory(self, record: MemoryRecord) -> Memory:
        memory, now = Memory(**{name: getattr(record, name) for name in _FIELDS}), self._store.now()
        latest = now + CLOCKS_DIFFER_BY  # a statement from the future could never be corrected
        return memory._replace(
            content=self._erasures.from_memory(intake.clean(record.content)) or REDACTED,
            project=self._places.name(record.project),
            tags=self._belongings.tags_here(record.tags),
            said_at=now if record.said_at > latest else record.said_at,
            updated_at=now if record.updated_at > latest else record.updated_at,
        )

    def _write(self, record: MemoryRecord, new: Draft, here: Memory | None) -> bool:
        memory = new.memory._replace(replaced_by=self._successor(record))
        if here is None:
            self._store.memories.add(memory, new.encoded)
            self._run.memories += 1
            return True
        if not is_newer(record, here, self._store.now()) or self._leads_to(memory.replaced_by, here):
            return False
        self._update(here, new._replace(memory=memory))
        self._run.changed += 1
        return True

    def _update(self, here: Memory, new: Draft) -> None:
        space, store = self._arrival.space, self._store
        changes = changes_from(new.memory, here)
        after = here._replace(**changes)
        if after.content != here.content and not self._brings_wording_of(here):
            keep_wording(space, here)
        if after.status != here.status or after.content != here.content:
            close_reviews(space, here)
        encoded = new.encoded if after.content != here.content else store.memories.encoded(here.id)
        if after.reason != "reworded":
            encoded = encoded._replace(terms=terms_of(after), embedder=encoded.embedder or "")
        store.memories.update(here.id, encoded, **changes)
        store.sessions.show_again(here.id)
        store.audit.record("revise", [here.id])

    def _brings_wording_of(self, here: Memory) -> bool:
        earlier = self._arrival.find(MemoryRecord, "link", [here.id])
        return any(record.reason == "reworded" and record.content == here.content for record in earlier)

    def _successor(self, record: MemoryRecord) -> str | None:
        if not record.replaced_by:
            return None
        if not (found := self._store.memories.by_ids([record.replaced_by])):
            self._arrival.skip("link to a memory that is missing (the link was dropped)", record)
            return None
        # If that has been merged into a twin here, its history follows it.
        theirs = self._arrival.find(MemoryRecord, "key", [record.replaced_by]) if found[0].reason == "reworded" else []
        was_merged = any(each.reason != "reworded" for each in theirs) and found[0].replaced_by != record.id
        return found[0].replaced_by if was_merged else found[0].id

    def _leads_to(self, start: str | None, memory: Memory) -> bool:
        """Each store may have let the other's memory replace its own."""
        while start and start != memory.id:
            start = self._store.memories.get(start).replaced_by
        return bool(start)

    def _take_summary(self, record: MemoryRecord) -> None:
        """Only if every source is here as it was when summarised. Tidying makes the others again."""
        arrival, links = self._arrival, self._store.table(Summaries)
        sources = arrival.find(MemoryRecord, "other", [record.id])
        ids = [source.id for source in sources]
        with arrival.writing():
            here = self._here([record, *sources])
            if record.id in here:
                return arrival.skip("memory that is here already", record)
            is_whole = bool(sources) and not (arrival.has_lost_lines or record.is_edited() or links.of(ids))
            if not is_whole or arrival.rows.erased(ids) or not all(self._stands(each, here) for each in sources):
                return arrival.skip("summary whose sources have changed (tidying makes it again)", record)
            self._run.memories += 1
            if not self._run.dry_run:
                self._store.memories.add(self._memory(record)._replace(replaced_by=None), _UNSEARCHED)
                links.link(record.id, ids)
                self._belongings.attach([record], [])
        return None

    def _stands(self, source: MemoryRecord, here: dict[str, Memory]) -> bool:
        if not (memory := here.get(source.id)):
            return self._run.dry_run
        said = source.content, source.status, self._places.name(source.project)
        return not source.is_edited() and said == (memory.content, memory.status, memory.project)
