"""Imports Holdover's own JSON Lines, step by step. Each step is safe to repeat, and so to resume."""

from holdover.capture import files, intake
from holdover.errors import InputError
from holdover.sources.export_lines import is_export
from holdover.sources.inputs import Input
from holdover.sources.records import AuditRecord, FileRecord, ImportedRecord, MarkRecord, SpendRecord, entry_digest
from holdover.store.dump import dumping
from holdover.upkeep.exports.arrival import Arrival, arriving
from holdover.upkeep.exports.erasures import Erasures
from holdover.upkeep.exports.history import History
from holdover.upkeep.exports.memories import EXCLUDED, Memories
from holdover.upkeep.exports.places import Places
from holdover.upkeep.exports.versions import CLOCKS_DIFFER_BY
from holdover.upkeep.importing.run import Format, Run


def _check(run: Run, source: Input) -> None:
    with arriving(run, source, to_take=False):
        pass


def _take(run: Run, source: Input) -> None:
    with arriving(run, source, to_take=True) as arrival:
        places = Places(arrival)
        places.save()
        if not run.dry_run:
            _take_audit(arrival)
            _take_spend(arrival)
        erasures = Erasures(arrival, places)
        Memories(arrival, places, erasures).take()
        History(arrival, places, erasures).take()
        _take_files(arrival, places, erasures)
        erasures.take_over()
        if not run.dry_run:
            _take_marks(arrival, places, erasures)
            _take_imported(arrival)


def _take_audit(arrival: Arrival) -> None:
    """Before the memories, so that in a new store the trail stays in order."""
    with dumping(arrival.store, None) as dump:
        for entry in dump.rows("audit", AuditRecord.columns()):
            arrival.staged.remove_one("audit", entry_digest(entry))
    for batch in arrival.batches(AuditRecord):
        with arrival.writing():
            for record in batch:
                arrival.rows.add_audit(record.row())


def _take_spend(arrival: Arrival) -> None:
    for batch in arrival.batches(SpendRecord):
        with arrival.writing():
            for spent in batch:
                arrival.rows.raise_spend(spent.day.isoformat(), spent.tokens, spent.calls)


def _take_imported(arrival: Arrival) -> None:
    for batch in arrival.batches(ImportedRecord):
        with arrival.writing():
            for record in batch:
                arrival.rows.add(record.table, record.row())


def _take_marks(arrival: Arrival, places: Places, erasures: Erasures) -> None:
    """One whose memory is not here stays out: without it, the mark would say that nothing should be shown."""
    for batch in arrival.batches(MarkRecord):
        prompts = [erasures.from_turn(intake.turn_text(mark.content, arrival.space.settings)) for mark in batch]
        with arrival.writing():
            here = {"", *(each.id for each in arrival.store.memories.by_ids([mark.memory_id for mark in batch]))}
            for mark, prompt in zip(batch, prompts, strict=True):
                if mark.memory_id in here and not (places.is_excluded(mark.project) or places.was_erased(mark.project)):
                    arrival.rows.add(mark.table, mark.row() | {"project": places.name(mark.project), "content": prompt})
                else:
                    arrival.skip("marked prompt whose memory or project is not here")


def _take_files(arrival: Arrival, places: Places, erasures: Erasures) -> None:
    """A file that was deleted here has left a note of its version, or its copy in history as a blank turn."""
    store = arrival.store
    for record in arrival.all(FileRecord):
        project = places.name(record.project)
        version = files.version_key(project, record.path, record.updated_at.timestamp())
        if places.is_excluded(record.project):
            arrival.skip(EXCLUDED, record)
        elif arrival.rows.erased([version]) or store.turns.captured([record.turn_key or ""]):
            arrival.skip("memory-tool file that is here already, or has been changed or deleted here", record)
        elif not arrival.run.dry_run:
            at = min(record.updated_at, store.now() + CLOCKS_DIFFER_BY)
            try:
                files.put_file(arrival.space, files.File(project, record.path, erasures.from_turn(record.content), at))
            except InputError:
                arrival.skip("memory-tool file that has a folder's name, or that there is no room for", record)


EXPORT = Format("Holdover export", is_export, _check, _take)
