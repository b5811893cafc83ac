"""Imports past Claude Code sessions."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from holdover.capture.intake import label
from holdover.capture.llm.batches import seal
from holdover.errors import ExcludedError, InputError
from holdover.sources.claude_code import Transcript
from holdover.upkeep.projects import of_folder, require_included, resolve
from holdover.upkeep.transcripts import take_in, work_of
from holdover.workspace import Workspace

Progress = Callable[[int, int], None]


class ImportReport(NamedTuple):
    files: int
    turns: int
    memories: int
    skipped: dict[str, int]  # by reason
    errors: list[str]  # one for each file that could not be read


def import_transcripts(space: Workspace, path: Path, progress: Progress | None) -> ImportReport:
    """Each session goes to the project that it ran in, unless the workspace names one."""
    files = _transcripts_in(path)
    added: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    errors = []
    for done, file in enumerate(files, 1):
        transcript = Transcript(file)
        try:
            _import(space, transcript, added)
            skipped += transcript.skipped
        except ExcludedError:
            skipped["session in an excluded project"] += 1
        except InputError as error:
            if file == path:
                raise
            errors.append(str(error))
        if progress:
            progress(done, len(files))
    if added["turns"] or added["memories"]:
        with space.store.writing():
            space.store.jobs.add("embed")
            space.store.audit.record("import")
    return ImportReport(len(files), added["turns"], added["memories"], dict(skipped), errors)


def _transcripts_in(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    files = [file for file in path.rglob("*") if file.name.lower().endswith((".jsonl", ".jsonl.gz")) and file.is_file()]
    if not files:
        raise InputError(f"{path} holds no Claude Code transcripts (.jsonl or .jsonl.gz).")
    return sorted(files, key=lambda file: (file.stat().st_mtime, file))


def _import(space: Workspace, transcript: Transcript, added: Counter[str]) -> None:
    store = space.store
    session_id, folder = transcript.start()
    if session_id is None or folder is None:
        _require_no_turns(transcript)
        return
    require_included(space.settings, Path(folder))
    session_id = label(session_id, f"The session id in {transcript.path}")
    known = store.sessions.get(session_id)
    name = space.project or (known.project if known else None)
    project = resolve(store, space.settings, name) or of_folder(store, space.settings, Path(folder))
    session = known._replace(project=project) if known else store.sessions.blank(session_id, project)
    turns_before = added["turns"]
    for batch in take_in(space, transcript, session):
        added.update(turns=batch.turns, memories=len(batch.memories))
    if space.settings.has_llm:
        seal(space, session_id)
    # Not for a file that added nothing, such as a subagent's, which carries its parent's id.
    if added["turns"] > turns_before and (work := work_of(space, transcript, session)):
        with store.writing():
            store.sessions.save(session_id, project, **work)


def _require_no_turns(transcript: Transcript) -> None:
    """With no folder there is no project. That is usual for a file of summaries, which has nothing to import."""
    if any(transcript.read()):
        raise InputError(f"{transcript.path} does not say which session and folder it is from (sessionId and cwd).")
    if transcript.skipped and not transcript.records:
        raise InputError(
            f"{transcript.path} is not a Claude Code transcript: it has none of their records, one a line."
        )
