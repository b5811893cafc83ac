"""Imports Holdover's own JSON Lines, step by step. Each step is safe to repeat, and so to resume."""

from holdover.capture import files
from holdover.errors import InputError
from holdover.sources.export_lines import is_export
from holdover.sources.inputs import Input
from holdover.sources.records import AuditRecord, FileRecord, ImportedRecord, SpendRecord, entry_digest
from holdover.store.dump import dumping
from holdover.store.imported import ImportedEntries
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
            arrival.store.table(ImportedEntries).add(record.key for record in batch)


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
