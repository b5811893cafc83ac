"""Finds what is wrong, and names the fix for each."""

from typing import NamedTuple

from holdover.text.lines import counted
from holdover.upkeep.status import status
from holdover.workspace import Workspace


class Finding(NamedTuple):
    is_fault: bool  # otherwise it is only worth knowing
    problem: str
    fix: str


def findings(space: Workspace) -> list[Finding]:
    state = status(space)
    found = [Finding(True, failure, "Nothing is lost. `holdover work` tries again now.") for failure in state.failures]
    if state.model == "missing":
        problem = "The embedding model is not downloaded, so capture and search go by words alone."
        found.append(Finding(False, problem, "`holdover work` fetches it."))
    if state.llm.unread and state.llm.provider == "off":
        problem = f"A language model was to read {counted(state.llm.unread, 'prompt')}, and none is on."
        found.append(Finding(False, problem, "`holdover config llm PROVIDER` turns one on."))
    if state.reviews:
        found.append(
            Finding(False, f"Waiting for you: {counted(state.reviews, 'question')}.", "Run `holdover review`.")
        )
    return found
