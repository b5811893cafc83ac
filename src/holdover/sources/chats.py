"""What the readers of chat exports share."""

from collections.abc import Mapping

from holdover.errors import InputError

_UUID_CHARACTERS = 32


def branch(parents: Mapping[str, str], leaf: str) -> list[str]:
    """The messages from the first down to `leaf`, or if that is unknown, to the last that has no answer."""
    if leaf not in parents:
        answered = set(parents.values())
        leaf = next((key for key in reversed(list(parents)) if key not in answered), next(iter(parents), ""))
    path: dict[str, None] = {}
    while leaf in parents:
        if leaf in path:
            raise InputError("its messages answer one another in a circle")
        path[leaf], leaf = None, parents[leaf]
    return list(reversed(path))


def message_id(conversation: str, given: object) -> str:
    """A conversation that branches off another repeats its UUIDs. Any other id is unique only within its own."""
    return str(given) if len(str(given)) >= _UUID_CHARACTERS else f"{conversation[:60]}:{given}"
