"""What has been erased here since an export was made, and must not come back with it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import batched

from holdover.capture.erase import eraser
from holdover.sources.records import ErasedRecord, MemoryRecord, SourceRecord, TurnRecord
from holdover.store.dump import dumping
from holdover.text.prose import sentences
from holdover.upkeep.exports.arrival import BATCH_ROWS, Arrival
from holdover.upkeep.exports.places import Places


class Erasures:
    """The store keeps only the ids of what it has erased. The export supplies the words and the turns behind them."""

    def __init__(self, arrival: Arrival, places: Places) -> None:
        self._arrival, self._places = arrival, places
        self._ids: set[str] = set()
        self._statements: set[tuple[str | None, str]] = set()
        self._quotes: set[str] = set()
        self._prompts: set[str] = set()  # turn keys, as the export has them
        self._answering: set[tuple[str | None, str]] = set()
        self.sessions: set[str | None] = set()
        settings = arrival.space.settings  # with some of which a turn is blank though no one erased it
        self._blanks_tell = settings.history and not settings.history_days and not arrival.store.turns.is_empty()
        with dumping(arrival.store, None) as dump:
            for rows in batched(dump.rows("erased", ["id"]), BATCH_ROWS, strict=False):
                for record in arrival.find(MemoryRecord, "key", [row["id"] for row in rows]):
                    self._add(record)

    def takes_memory(self, record: MemoryRecord) -> bool:
        """For one that is not here. As in an erasure, copies and earlier wordings go with a memory."""
        is_a_wording = record.reason == "reworded" and record.replaced_by in self._ids
        is_a_copy = (record.project, record.content) in self._statements
        if record.id not in self._ids and (is_a_wording or is_a_copy or self._lost_its_turns(record)):
            self._add(record)
        return record.id in self._ids

    def takes_turn(self, turn: TurnRecord) -> bool:
        """The prompt that said an erased memory, and the replies to it. Ask of every turn, in order."""
        thread = turn.project, turn.session
        if turn.key in self._prompts:
            self._answering.add(thread)
        elif turn.role == "user":
            self._answering.discard(thread)
        return thread in self._answering

    @cached_property
    def from_turn(self) -> Callable[[str], str]:
        """Takes their words out of a text. Ask for it once the memories are in."""
        return eraser((project or "", content) for project, content in self._statements)

    def from_memory(self, text: str) -> str:
        """A merge may have put an erased statement beside another."""
        return self._from_merged(text) if self._quotes and len(sentences(text)) > 1 else text

    @cached_property
    def _from_merged(self) -> Callable[[str], str]:
        return eraser(("", quote) for quote in self._quotes)

    def take_over(self) -> None:
        """The export's own list. A file cannot erase: what is still here stays, and the person is told."""
        arrival = self._arrival
        for batch in arrival.batches(ErasedRecord):
            with arrival.writing():
                ids = [record.id for record in batch]
                here = {memory.id for memory in arrival.store.memories.by_ids(ids)}
                for id in ids:
                    if id in here:
                        arrival.run.skip("erasure of a memory that is still here (`holdover erase` does that)", id)
                    elif not arrival.run.dry_run:
                        arrival.rows.add("erased", {"id": id})

    def _add(self, record: MemoryRecord) -> None:
        self._ids.add(record.id)
        self._statements.add((record.project, record.content))
        if record.reason != "reworded":  # an earlier wording is often the start of a statement that still stands
            self._quotes.add(record.content)
        self._prompts.update(self._said_in(record))
        self.sessions.add(record.source_session)

    def _said_in(self, record: MemoryRecord) -> Sequence[str]:
        return [source.turn_key for source in self._arrival.find(SourceRecord, "link", [record.id])]

    def _lost_its_turns(self, record: MemoryRecord) -> bool:
        """Two stores that read one transcript give its memories different ids. The blank turn is what is left here."""
        store = self._arrival.store
        if not self._blanks_tell or not (said := self._said_in(record)):
            return False
        turns = [turn for turn in self._arrival.find(TurnRecord, "key", said) if turn.kept]
        keys = list(map(self._places.key, turns))
        are_blank = len(store.turns.captured(keys)) == len(said) and not store.turns.by_keys(keys)
        return are_blank and not any(map(store.memories.from_turn, keys))
