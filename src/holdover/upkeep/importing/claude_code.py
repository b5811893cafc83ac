"""Imports past Claude Code sessions. Their files may still be growing, so a broken line is passed over."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from holdover.capture.intake import label
from holdover.errors import ExcludedError, InputError
from holdover.sources.claude_code import Transcript
from holdover.sources.inputs import Input, of_file
from holdover.sources.json_records import has_keys
from holdover.upkeep.importing.conversations import take_turns
from holdover.upkeep.importing.run import Format, Run
from holdover.upkeep.projects import require_included
from holdover.upkeep.transcripts import work_of
from holdover.workspace import Workspace

Progress = Callable[[int, int], None]

_OWN_KIND = re.compile(r'"type"\s*:\s*"(?:file-history-snapshot|queue-operation|permission-mode|\w+-title)"')


class ImportReport(NamedTuple):
    files: int
    turns: int
    memories: int
    skipped: dict[str, int]  # by reason
    errors: list[str]  # one for each file that could not be read


def import_transcripts(space: Workspace, path: Path, progress: Progress | None) -> ImportReport:
    """Each session goes to the project that it ran in, unless the workspace names one."""
    files, run, errors = _transcripts_in(path), Run(space), []
    for done, file in enumerate(files, 1):
        try:
            _check(run, source := of_file(file))
            _take(run, source)
        except InputError as error:
            if file == path:
                raise
            errors.append(str(error))
        if progress:
            progress(done, len(files))
    run.finish()
    return ImportReport(len(files), run.turns, run.memories, dict(run.skipped), errors)


def _transcripts_in(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    files = [file for file in path.rglob("*") if file.name.lower().endswith((".jsonl", ".jsonl.gz")) and file.is_file()]
    if not files:
        raise InputError(f"{path} holds no Claude Code transcripts (.jsonl or .jsonl.gz).")
    return sorted(files, key=lambda file: (file.stat().st_mtime, file))


def _recognises(source: Input) -> bool:
    keys = r'"(?:parentUuid|leafUuid)"\s*:'
    is_marked = re.search(keys, source.start) or _OWN_KIND.search(source.start)
    is_lines = source.place.suffix.lower() == ".jsonl" or has_keys(source, "type|parentUuid")
    return bool(is_lines and is_marked) or has_keys(source, "sessionId", "cwd", "message")


def _transcript(source: Input) -> Transcript:
    return Transcript(Path(source.name), opener=source.open)


def _check(run: Run, source: Input) -> None:
    if source.name.lower().endswith(".gz") and not source.is_packed:
        raise InputError(f"Cannot read {source.name}: it is not a gzipped file.")
    if source.is_packed or not source.path:  # damage, or too great a size, shows only on the way
        with source.open() as file, suppress(EOFError):
            while file.read1():
                pass
    session_id, _ = (transcript := _transcript(source)).start()
    if session_id:
        label(session_id, f"The session id in {source.name}")
    # With no folder there is no project. That is usual for a file of summaries, which has nothing to import.
    elif any(transcript.read()):
        raise InputError(f"{source.name} does not say which session and folder it is from (sessionId and cwd).")
    elif transcript.skipped and not transcript.records:
        raise InputError(f"{source.name} is not a Claude Code transcript: it has none of their records, one a line.")


def _take(run: Run, source: Input) -> None:
    space, transcript = run.space, _transcript(source)
    try:
        session_id, folder = transcript.start()
        if session_id is None or folder is None:
            list(transcript.read())  # for what it passes over
        else:
            require_included(space.settings, Path(folder))
            _take_session(run, transcript, label(session_id, "id"), Path(folder))
    except ExcludedError:
        run.skip("session in an excluded project", source.name)
    for reason, count in transcript.skipped.items():
        run.skip(reason, source.name, count)


def _take_session(run: Run, transcript: Transcript, session_id: str, folder: Path) -> None:
    store = run.space.store
    known = store.sessions.get(session_id)
    project = run.project_of((known and known.project) or folder) or ""
    session = known._replace(project=project) if known else store.sessions.blank(session_id, project)
    # Not for a file that added nothing, such as a subagent's, which carries its parent's id.
    added = take_turns(run, transcript.read(), session, transcript.skipped)
    if added and not run.dry_run and (work := work_of(run.space, transcript, session)):
        with store.writing():
            store.sessions.save(session_id, project, **work)


TRANSCRIPTS = Format("Claude Code session", _recognises, _check, _take, is_of_conversations=True)
