"""Where the last session in this project stopped. Read from history each time, so what is erased there is gone here."""

import re

from holdover.memory import Turn
from holdover.text.lines import one_line
from holdover.workspace import Workspace

_PROMPTS = 20
_SHORTEST_REQUEST_BYTES = 16  # "yes, go on" says nothing of what was asked
_REQUEST, _OUTCOME, _ITEM = 300, 400, 100
_FILES, _TODOS = 10, 6


def last_session_note(space: Workspace, session: str | None) -> list[str]:
    store = space.store
    if session and store.turns.latest(space.project, session, 1):
        return []  # resumed or compacted: it has a past of its own
    if not (prompts := _last_prompts(space)):
        return []
    lines = [f"Where the last session here stopped ({prompts[0].at.astimezone():%Y-%m-%d %H:%M}):"]
    # A prompt that said something since changed or forgotten would bring it back.
    sound = [turn for turn in prompts if all(each.status == "active" for each in store.memories.from_turn(turn.key))]
    if sound:
        request = next((turn for turn in sound if len(_typed(turn).encode()) >= _SHORTEST_REQUEST_BYTES), sound[0])
        lines.append(f"- The user asked: {one_line(_typed(request), _REQUEST)}")
        replies = store.turns.replies_to(sound[0]) if sound[0] is prompts[0] else []
        lines += [
            f"- The assistant ended with: {one_line(turn.content, _OUTCOME)}" for turn in replies[-1:] if turn.content
        ]
    if record := store.sessions.get(prompts[0].session):
        lines += _listed("Files changed", record.files[::-1], _FILES, ", ")
        lines += _listed("Open todos", list(record.todos.values()), _TODOS, "; ")
    return lines if len(lines) > 1 else []


def _last_prompts(space: Workspace) -> list[Turn]:
    """Newest first."""
    kinds = [True, False] if space.settings.capture_unattended else [True]
    found = [space.store.turns.latest_prompts(space.project, attended=kind, limit=_PROMPTS) for kind in kinds]
    prompts = sorted((turn for turns in found for turn in turns), key=lambda turn: turn.at, reverse=True)
    return [turn for turn in prompts if turn.session == prompts[0].session]


def _typed(prompt: Turn) -> str:
    """Without what was pasted: that is not the person's own, and would crowd out what is."""
    return re.sub(r"(?m)(?:^>.*\n?)+", "[pasted text] ", prompt.content)


def _listed(heading: str, items: list[str], most: int, separator: str) -> list[str]:
    shown = [one_line(item, _ITEM) for item in items[:most]] + [f"and {len(items) - most} more"] * (len(items) > most)
    return [f"- {heading}: {separator.join(shown)}"] if items else []
