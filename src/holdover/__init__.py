"""Long-term memory for Claude."""

from holdover.errors import (
    ExcludedError,
    HoldoverError,
    InputError,
    ModelError,
    NotFoundError,
    SettingsError,
    StoreError,
    StoreKeyError,
)
from holdover.holdover import Holdover
from holdover.memory import Context, Hit, Memory, Observed, Review, Turn

__version__ = "0.1.0"

__all__ = [
    "Context",
    "ExcludedError",
    "Hit",
    "Holdover",
    "HoldoverError",
    "InputError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Observed",
    "Review",
    "SettingsError",
    "StoreError",
    "StoreKeyError",
    "Turn",
]
