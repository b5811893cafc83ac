"""The evaluation set that a person builds by marking the right answers to prompts. Each project has its own."""

from collections.abc import Iterable

from holdover.capture import intake
from holdover.errors import InputError
from holdover.sources.questions import MOST_QUESTIONS
from holdover.store.marks import Mark, Marks
from holdover.workspace import Workspace


def listing(space: Workspace) -> list[Mark]:
    return space.store.table(Marks).all(space.project)


def find(space: Workspace, prompt: str) -> Mark | None:
    kept = intake.turn_text(prompt, space.settings)
    return next((each for each in listing(space) if each.prompt == kept), None)


def mark(space: Workspace, prompt: str, memory_ids: Iterable[str] | None) -> None:
    """No ids say that nothing should be shown, and `None` takes the prompt out of the set."""
    store, marks = space.store, space.store.table(Marks)
    if not (kept := intake.turn_text(prompt, space.settings)):
        raise InputError("The prompt is empty.")
    with store.writing():
        marks.remove(space.project, kept)
        if memory_ids is None:
            marks.remove(space.project, prompt)  # as it was listed: cleaning a cut prompt again would change it
            return
        if len(listing(space)) >= MOST_QUESTIONS:
            raise InputError(f"An evaluation set holds at most {MOST_QUESTIONS:,} prompts. Remove some first.")
        memories = [store.memories.get(memory_id) for memory_id in memory_ids]
        if outside := [each for each in memories if each.project not in (None, space.project)]:
            raise InputError(f"{outside[0].short_id} is in another project, so this one is never given it.")
        # A summary may be dropped at any time, so its sources are marked in its place.
        marks.add(space.project, kept, sorted({key for each in memories for key in each.summarises or [each.id]}))
