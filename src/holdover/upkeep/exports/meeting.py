"""Judges an export's memories against the strangers: those that they have not stood beside before.

The memories of one store were reconciled when they were made, so an import into an empty store judges nothing.
"""

from holdover.capture.drafts import Draft
from holdover.capture.lifecycle import retire
from holdover.capture.merge import absorb, is_fuller, keep_wording
from holdover.capture.reconcile import candidates, find_related, settle
from holdover.memory import DORMANT, Memory
from holdover.sources.records import MemoryRecord
from holdover.upkeep.exports.arrival import BATCH_ROWS, Arrival
from holdover.upkeep.exports.places import Places
from holdover.upkeep.exports.versions import is_newer


class Meeting:
    def __init__(self, arrival: Arrival, places: Places) -> None:
        self._arrival, self._store = arrival, arrival.store
        self._space = arrival.space._replace(project=None)
        self._joined = places.joined()
        self._strangers: set[str] = set()
        self._projects = {*self._joined, *map(places.name, arrival.edited_projects)}  # where there are any
        self._seen = 0

    def is_due(self, project: str | None) -> bool:
        return bool(self._projects & {project, None})

    def is_expected(self) -> bool:
        return bool(self._projects)

    def look_around(self) -> None:
        """At what the store holds, and after that at what other processes have written meanwhile."""
        while changed := self._arrival.rows.changed_memories(self._seen, BATCH_ROWS):
            ids = [id for _, id in changed]
            records = {record.id: record for record in self._arrival.find(MemoryRecord, "key", ids)}
            for memory in self._store.memories.by_ids(ids):
                if self._is_a_stranger(memory, records.get(memory.id)):
                    self._add_stranger(memory)
            self._seen = changed[-1][0]

    def introduce(self, records: list[MemoryRecord]) -> None:
        """Those that have just been written or weighed against a copy here, in the same transaction."""
        by_id = {record.id: record for record in records}
        for memory in self._store.memories.by_ids(list(by_id)):
            if not by_id[memory.id].is_of(memory):  # edited by hand, or made up of both copies
                self._add_stranger(memory)
        for record in records if self._projects else ():
            memory = self._store.memories.get(record.id)
            if memory.status == "active" and self.is_due(memory.project):
                self._judge(Draft(memory, self._store.memories.encoded(memory.id)), record)
        self._seen = self._arrival.rows.last_change()

    def _is_a_stranger(self, memory: Memory, record: MemoryRecord | None) -> bool:
        return not record or not (record.is_of(memory) or is_newer(record, memory, self._store.now()))

    def _add_stranger(self, memory: Memory) -> None:
        if memory.origin != "summary" and memory.status in ("active", "archived"):
            self._strangers.add(memory.id)
            self._projects.add(memory.project)

    def _judge(self, new: Draft, record: MemoryRecord) -> None:
        space, memory = self._space, new.memory
        others = [other for other in candidates(space, new) if self._is_new_to(record, other)]
        if not others:
            return
        related = find_related(space, new, others)
        same = [other for other in related.same if other.project == memory.project]
        if twin := next((other for other in same if other.status == "active" or other.reason in DORMANT), None):
            self._arrival.skip("memory that was here already under another id (the two were merged)", record)
            if says_more := is_fuller(memory.content, twin.content):
                keep_wording(space, twin)
            merged = absorb(space, twin, memory, memory.content if says_more else None)
            settle(space, merged, related._replace(doubtful=[]))
        elif old := next((other for other in same if memory.said_at < other.updated_at), None):
            self._arrival.skip("memory that has been forgotten or done here (it was archived)", record)
            retire(space, memory, old.reason or "forgotten")
        else:
            settle(space, memory, related)

    def _is_new_to(self, record: MemoryRecord, other: Memory) -> bool:
        if other.id in self._strangers or record.id in self._strangers:
            return True
        theirs = self._arrival.find(MemoryRecord, "key", [other.id]) if other.project in self._joined else []
        return any(each.project != record.project for each in theirs)
