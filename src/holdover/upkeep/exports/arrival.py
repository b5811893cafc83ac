"""One export on its way into a store: its records, checked and staged, and what all of its steps share."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from holdover.sources.export_lines import ExportLines
from holdover.sources.inputs import Input
from holdover.sources.records import KIND_OF, MemoryRecord, Record
from holdover.store.arrivals import Arrivals
from holdover.store.staging import Staged, Staging, staging
from holdover.upkeep.importing.run import Run

BATCH_ROWS = 200
_BATCH_CHARACTERS = 1_000_000
_READING = 0.1  # the share of the time that staging takes


class Arrival:
    def __init__(self, run: Run, source: Input, staged: Staging) -> None:
        self.run, self.source, self.staged = run, source, staged
        self.space, self.store = run.space, run.space.store
        self.rows = self.store.table(Arrivals)
        self.has_lost_lines = False
        self.edited_projects: set[str | None] = set()  # in which a memory was changed or added by hand
        self.samples: dict[str, dict[type[Record], Record]] = {}  # by project, its first record of each kind
        self._size = self._done = 0

    def stage(self, *, to_take: bool) -> None:
        """Raises `InputError` at the first fault."""
        lines = ExportLines(self.source, self.space.settings)
        for number, text, record, has_unknown_fields in lines:
            kind, key = KIND_OF[type(record)], record.identity()
            # To be checked, a record needs only what tells a repeated line from a rival one.
            body = text if to_take else str(hash(text.strip()))
            if not self.staged.add(number, kind, key, *record.links(), body):
                (first,) = self.staged.find(kind, "key", [key or ""])
                if first.body.strip() != body.strip():
                    raise self.source.error(f"line {number}", f"the {kind} {key} is also on line {first.line}")
            elif to_take:
                self._note(record, number, has_unknown_fields)
                self._size += len(text)
        if line := self.staged.chain():
            raise self.source.error(f"line {line}", 'the "replaced_by" links of this memory go round in a circle')
        self.has_lost_lines = not lines.is_as_long_as_written

    def find[Kind: Record](self, model: type[Kind], column: str, wanted: Sequence[str]) -> list[Kind]:
        return [parsed(model, each) for each in self.staged.find(KIND_OF[model], column, wanted)]

    def all[Kind: Record](self, model: type[Kind]) -> Iterator[Kind]:
        return (parsed(model, each) for each in self.staged.of_kind(KIND_OF[model]))

    def batches[Kind: Record](
        self,
        model: type[Kind],
        staged: Iterable[Staged] | None = None,
        most_rows: Callable[[], int] = lambda: BATCH_ROWS,
    ) -> Iterator[list[Kind]]:
        """Each is small enough to write without holding up a hook."""
        batch, size = [], 0
        for each in self.staged.of_kind(KIND_OF[model]) if staged is None else staged:
            batch.append(parsed(model, each))
            size += len(each.body)
            if len(batch) >= most_rows() or size >= _BATCH_CHARACTERS:
                yield batch
                self._advance(size)
                batch, size = [], 0
        if batch:
            yield batch
            self._advance(size)

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext() if self.run.dry_run else self.run.writing()

    def skip(self, reason: str, record: Record | None = None) -> None:
        place = None
        if record and reason not in self.run.places and (key := record.identity()):
            place = self.place(self.staged.find(KIND_OF[type(record)], "key", [key])[0].line)
        self.run.skip(reason, place)

    def place(self, line: int | None) -> str:
        return f"{self.source.name}, line {line}"

    def _note(self, record: Record, number: int, has_unknown_fields: bool) -> None:
        if project := getattr(record, "project", None):
            self.samples.setdefault(project, {}).setdefault(type(record), record)
        if isinstance(record, MemoryRecord) and record.is_edited():
            self.edited_projects.add(record.project)
        if has_unknown_fields:
            self.run.skip("unknown field (the record was kept)", self.place(number))
        if not number % BATCH_ROWS:
            self.run.advance(_READING * self.source.share_read)

    def _advance(self, size: int) -> None:
        self._done += size
        self.run.advance(_READING + (1 - _READING) * min(1, self._done / self._size))


def parsed[Kind: Record](model: type[Kind], staged: Staged) -> Kind:
    return model.model_validate(json.loads(staged.body))


@contextmanager
def arriving(run: Run, source: Input, *, to_take: bool) -> Iterator[Arrival]:
    with staging() as staged:
        arrival = Arrival(run, source, staged)
        arrival.stage(to_take=to_take)
        yield arrival
