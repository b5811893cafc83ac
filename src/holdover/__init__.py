"""Long-term memory for Claude."""

from typing import TYPE_CHECKING

from holdover.errors import (
    ExcludedError,
    ForbiddenError,
    HoldoverError,
    InputError,
    ModelError,
    NotFoundError,
    ServerError,
    SettingsError,
    StoreError,
    StoreKeyError,
)
from holdover.memory import Context, Hit, Memory, Observed, Review, Tag, Turn

if TYPE_CHECKING:
    from holdover.facade import Holdover, Rescue

__version__ = "0.4.0"

__all__ = [
    "Context",
    "ExcludedError",
    "ForbiddenError",
    "Hit",
    "Holdover",
    "HoldoverError",
    "InputError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Observed",
    "Rescue",
    "Review",
    "ServerError",
    "SettingsError",
    "StoreError",
    "StoreKeyError",
    "Tag",
    "Turn",
]


def __getattr__(name: str) -> object:
    """Loaded on first use, so that a hook can still report an installation that has lost a dependency."""
    if name not in ("Holdover", "Rescue"):
        raise AttributeError(f"module 'holdover' has no attribute {name!r}")
    from holdover import facade

    return getattr(facade, name)
