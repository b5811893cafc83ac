"""Takes a transcript's turns into the store. Reading the same lines twice changes nothing."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from holdover.errors import InputError
from holdover.memory import Observed, Turn
from holdover.sources.claude_code import Said, Transcript
from holdover.store.database import to_time
from holdover.store.sessions import Session
from holdover.upkeep.projects import is_excluded_folder
from holdover.workspace import Workspace

BATCH_TURNS = 200
_IN_EXCLUDED = "turn in an excluded folder"
_MOST_FILES = 200
_MOST_TODOS = 50
_MOST_PROMPTS = 200
_LONGEST_ITEM = 500


def take_in(
    space: Workspace, transcript: Transcript, session: Session, *, leave_unanswered: bool = False, hasty: bool = False
) -> Iterator[Observed]:
    """Yields after each batch is stored, when the transcript's offset is safe to save."""
    space = space._replace(project=session.project or None)
    said = transcript.read(leave_unanswered=leave_unanswered)
    while batch := list(islice(said, BATCH_TURNS)):
        yield take_batch(space, batch, session, transcript.skipped, hasty=hasty)


def take_batch(
    space: Workspace, batch: list[Said], session: Session, skipped: Counter[str], *, hasty: bool = False
) -> Observed:
    from holdover.capture.observe import observe, pass_over  # most readings find nothing, and skip this import

    turns = list(turns_of(space, batch, session, skipped))
    if session.paused:
        pass_over(space, turns)
        return Observed(0, [])
    # The turns' vectors wait for the `embed` job, so that what was said is remembered at once.
    return observe(space, turns, embed=False, hasty=hasty)


def work_of(space: Workspace, transcript: Transcript, session: Session) -> dict[str, object]:
    """The files changed and the todos left open, where they differ from what is saved."""
    if (
        session.paused
        or not space.settings.history
        or (transcript.files, transcript.todos) == (session.files, session.todos)
    ):
        return {}
    from holdover.capture.intake import clean
    from holdover.store.erasing import Erasing
    from holdover.text.redact import PRIVATE

    # They are not tied to a turn, so they could repeat any prompt that was private, paused, excluded or erased.
    prompts = space.store.turns.latest(session.project, session.id, _MOST_PROMPTS, role="user")
    is_erased = space.store.table(Erasing).is_noted(session.id)
    if (
        is_erased
        or transcript.skipped[_IN_EXCLUDED]
        or any(not prompt.content or PRIVATE in prompt.content for prompt in prompts)
    ):
        return {"todos": {}}
    roots = [each.folder for each in space.store.checkouts.all() if each.project == session.project]
    files = [path for path in transcript.files[-_MOST_FILES:] if not _is_excluded_file(space, path)]
    files = list(dict.fromkeys(clean(_relative(path[:_LONGEST_ITEM], roots)) for path in reversed(files)))[::-1]
    todos = islice(transcript.todos.items(), _MOST_TODOS)
    return {"files": files, "todos": {clean(key[:_LONGEST_ITEM]): clean(todo[:_LONGEST_ITEM]) for key, todo in todos}}


def turns_of(space: Workspace, batch: list[Said], session: Session, skipped: Counter[str]) -> Iterator[Turn]:
    from holdover.capture import intake

    is_excluded = cache(lambda folder: folder is not None and is_excluded_folder(space.settings, Path(folder)))
    at = to_time(session.seen_at)
    for said in batch:
        try:
            at = intake.moment(said.at)
        except InputError:
            skipped["unreadable time (the turn was kept)"] += 1
        if is_excluded(said.folder):
            skipped[_IN_EXCLUDED] += 1
        elif content := intake.turn_text(said.text, space.settings):
            # A fork copies records into a new session, so the record's id alone says which turn this is.
            turn_id = (
                intake.label(said.id[:100].strip() or "-", "id")
                if said.id
                else intake.digest(session.id, said.at, content)
            )
            attended = said.attended if session.attended is None else session.attended
            yield Turn(
                turn_id, said.role, content, at, session.id, space.project, intake.digest(turn_id), None, attended
            )


def _is_excluded_file(space: Workspace, path: str) -> bool:
    return Path(path).is_absolute() and is_excluded_folder(space.settings, Path(path).parent)


def _relative(path: str, roots: list[str]) -> str:
    inside = [str(Path(path).relative_to(root)) for root in roots if Path(path).is_relative_to(root)]
    return min(inside, key=len, default=path)
