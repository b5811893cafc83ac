"""Every error that Holdover raises on purpose. Each message names the cause and is fit to show a person."""


class HoldoverError(Exception):
    """The root of the tree."""


class InputError(HoldoverError, ValueError):
    """An argument or a file cannot be used. Nothing was changed."""


class NotFoundError(HoldoverError, LookupError):
    """No such memory, review, session or project."""


class ForbiddenError(HoldoverError):
    """Only an owner of the team, or the author of a shared memory, may do this."""


class ServerError(HoldoverError):
    """The team's server is unreachable, slow or failing, or refuses the token."""


class SettingsError(HoldoverError):
    """A setting is unknown or has a bad value."""


class ExcludedError(HoldoverError):
    """The settings exclude this project, or this session is paused."""


class StoreError(HoldoverError):
    """The store is locked, damaged, full, read-only or from a newer version."""


class StoreKeyError(StoreError):
    """The key is missing, or does not open the store."""


class ModelError(HoldoverError):
    """A local model cannot be fetched or loaded, or the embedding endpoint gave no vectors."""


class LlmError(HoldoverError):
    """The language model refused, did not answer, or gave nothing usable. The work stays queued."""

    def __init__(self, message: str, *, billed: bool = False) -> None:
        super().__init__(message)
        self.billed = billed  # whether the call may have cost tokens


class CapError(LlmError):
    """The call would pass today's token cap."""
