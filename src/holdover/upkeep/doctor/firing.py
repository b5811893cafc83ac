"""Whether the hooks really fire: the client's recent sessions against what the store knows, and the log."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from holdover import logs
from holdover.capture import intake
from holdover.errors import InputError
from holdover.sources.claude_code import Transcript
from holdover.store.erasing import Erasing
from holdover.store.vitals import Vitals
from holdover.text.lines import counted, one_line
from holdover.upkeep.doctor.findings import Check, Finding, fault, note, when
from holdover.upkeep.projects import is_excluded, is_excluded_folder
from holdover.workspace import Workspace

_RECENT, _IDLE = timedelta(days=7), timedelta(minutes=30)
_SESSIONS_JUDGED, _MOST_LOOKED_AT = 3, 200
_FAILED = " ERROR A hook failed: "


class Hooked(NamedTuple):
    """Claude Code has had the hooks since then, and keeps its transcripts there."""

    since: datetime
    transcripts: Path


def hooks(space: Workspace, home: Path, hooked: Hooked | None) -> Check:
    last = space.store.table(Vitals).last_session()
    found = [*(_missed(space, hooked) if hooked else ()), *_failures(home, last, space.store.now())]
    return Check("Hooks", f"last fired {when(last)}" if last else "have not fired yet", found)


def _missed(space: Workspace, hooked: Hooked) -> Iterator[Finding]:
    store = space.store
    # A restored store does not know the sessions that came after its backup.
    restores = [entry.at for entry in store.audit.entries(None, 1, action="restore backup")]
    since = max(hooked.since, store.now() - _RECENT, *restores)
    files = list(islice(_sessions(space, hooked.transcripts, since), _SESSIONS_JUDGED))
    known = [file for file in files if store.sessions.get(file.stem)]
    if files and not known:
        sessions = "session" if len(files) == 1 else f"{len(files)} sessions"
        yield fault(
            f"The hooks are installed, but did not fire in Claude Code's last {sessions}.",
            "Run `holdover install`, and start a new session. If that fails, `/hooks` in it shows what is in force.",
        )
    elif len(known) > 1 and all(_is_left_unread(space, file) for file in known):
        yield note(
            "Sessions start, but their turns are not read as they end: Holdover's server may not be connecting.",
            "Look at `/mcp` in a session. `holdover import` reads what was missed.",
        )


def _sessions(space: Workspace, folder: Path, since: datetime) -> Iterator[Path]:
    """Those that the hooks should have followed, newest first. A script's run may be told to skip them."""
    files = sorted(filter(Path.is_file, folder.glob("*/*.jsonl")), key=_modified, reverse=True)
    for file in files[:_MOST_LOOKED_AT]:
        if _modified(file) < since:
            return
        with suppress(InputError):  # which `import` reports
            first = next(Transcript(file).read(), None)
            is_new = first and first.attended and intake.moment(first.at) > since
            if is_new and first and not _is_left_out(space, file.stem, first.folder):
                yield file


def _is_left_out(space: Workspace, session: str, folder: str | None) -> bool:
    store, settings = space.store, space.settings
    if store.table(Erasing).is_noted(session) or not folder or is_excluded_folder(settings, Path(folder)):
        return True
    projects = {each.project for each in store.checkouts.all() if Path(folder).is_relative_to(each.folder)}
    return any(is_excluded(store, settings, project) for project in projects)


def _is_left_unread(space: Workspace, file: Path) -> bool:
    record = space.store.sessions.get(file.stem)
    return bool(record and not record.read_to and space.store.now() - _modified(file) > _IDLE)


def _failures(home: Path, last_fired: datetime | None, now: datetime) -> Iterator[Finding]:
    """An error that Holdover foresaw is checked afresh elsewhere. A crash is a fault until a hook gets through."""
    failures = [(_logged_at(entry), entry) for entry in logs.entries(home) if _FAILED in entry.partition("\n")[0]]
    if recent := [(at, entry) for at, entry in failures if now - at < _RECENT]:
        at, entry = recent[-1]
        cause = one_line(entry.partition(_FAILED)[2].partition("\n")[0].partition(" `holdover doctor`")[0], 200)
        yield Finding(
            logs.has_traceback(entry) and not (last_fired and last_fired > at + timedelta(seconds=10)),
            f"A hook failed {counted(len(recent), 'time')} this week, last at {when(at)}: {cause}",
            f"If it happens again, see {logs.log_file(home)}. A later session reads what was missed.",
        )


def _logged_at(entry: str) -> datetime:
    return datetime.fromisoformat(entry.partition(",")[0]).astimezone()


def _modified(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime).astimezone()
