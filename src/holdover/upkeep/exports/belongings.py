"""What comes with an export's memories: their sources, marks and open questions, and the tags."""

from holdover.sources.records import (
    KIND_OF,
    CheckedRecord,
    MemoryRecord,
    ReviewRecord,
    SourceRecord,
    TagRecord,
    TurnRecord,
    WaitingTagRecord,
)
from holdover.upkeep.exports.arrival import Arrival
from holdover.upkeep.exports.places import Places


class Belongings:
    def __init__(self, arrival: Arrival, places: Places) -> None:
        self._arrival, self._places, self._store = arrival, places, arrival.store
        self._meanings: dict[str, str] = {}  # of the tags that this store has ruled on, and the export's has not

    def take_tags(self) -> None:
        """Where both stores have ruled on a name, this one's ruling stands."""
        arrival, ours = self._arrival, self._store.tags.meanings()
        self._meanings = dict(ours)
        for batch in arrival.batches(TagRecord):
            with arrival.writing():
                for tag in batch:
                    if ours.get(tag.name) == tag.meaning:
                        self._meanings.pop(tag.name, None)
                    elif not arrival.run.dry_run:
                        arrival.rows.add("tags", {"name": tag.name, "meaning": ours.get(tag.meaning, tag.meaning)})

    def tags_here(self, tags: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, (self._meanings.get(tag, tag) for tag in tags))))

    def attach(self, written: list[MemoryRecord], known: list[str]) -> None:
        """Questions come only with a memory that is written, or a repeat would ask again what has been answered."""
        arrival, ids = self._arrival, [record.id for record in written]
        self._attach_sources(arrival.find(SourceRecord, "link", ids + known))
        for mark in arrival.find(CheckedRecord, "link", ids + known):
            self._store.reviews.mark_checked(mark.memory_id)
        for tag in arrival.find(WaitingTagRecord, "link", ids):
            if tag.name not in self._meanings:
                arrival.rows.add(tag.table, tag.row())
        reviews = arrival.find(ReviewRecord, "link", ids) + arrival.find(ReviewRecord, "other", ids)
        asked_about = {review.last_id for review in reviews if self._ask(review)}
        for record in written:
            if record.status == "pending" and record.id not in asked_about:  # or it would wait for good
                self._store.reviews.add("model_remember", record.id)

    def report_strays(self) -> None:
        arrival = self._arrival
        for model in (SourceRecord, CheckedRecord, WaitingTagRecord, ReviewRecord):
            count, line = arrival.staged.orphans(KIND_OF[model])
            arrival.run.skip("record about a memory that is not in the file", arrival.place(line), count)

    def _attach_sources(self, sources: list[SourceRecord]) -> None:
        """The turns themselves come later. Until then a source is like one whose turn was never kept."""
        keys = [source.turn_key for source in sources]
        keys_here = {key: key for key in self._store.turns.captured(keys)}
        keys_here |= {turn.key: self._places.key(turn) for turn in self._arrival.find(TurnRecord, "key", keys)}
        for source in sources:
            if key := keys_here.get(source.turn_key):
                self._store.memories.add_source(source.memory_id, key)
            else:
                self._arrival.run.skip("link to a turn that is missing (the link was dropped)", source.memory_id)

    def _ask(self, review: ReviewRecord) -> bool:
        """Whether it is asked, or will be when its other memory arrives."""
        arrival, ids = self._arrival, list({review.first_id, review.last_id})
        here = {memory.id: memory for memory in self._store.memories.by_ids(ids)}
        theirs = arrival.find(MemoryRecord, "key", ids)
        # What has been reworded or put away here is no longer what the question was about.
        if any(each.id in here and here[each.id].updated_at > each.updated_at for each in theirs):
            return False
        if len(here) == len(ids):
            arrival.rows.add(review.table, review.row())
            return True
        coming = [each for each in theirs if not self._places.is_excluded(each.project)]
        return len(coming) == len(ids) and not arrival.rows.erased(ids)
