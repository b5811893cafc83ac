"""A server's client: its outbox, its connection, and the project in view."""

import copy
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

from holdover.errors import ExcludedError, HoldoverError
from holdover.facade.outbox import Outbox
from holdover.interfaces.opening import only_on_the_server
from holdover.interfaces.remote.address import address_of
from holdover.interfaces.remote.connection import PATIENT_SECONDS, Connection
from holdover.settings import Settings, given_settings
from holdover.upkeep.projects import ProjectGiven
from holdover.upkeep.relay import PREFERENCES
from holdover.upkeep.sessions import Sessions

if TYPE_CHECKING:
    from holdover.upkeep.importing.files import Importable, Imported

_CATCH_UP_SECONDS = 2


class Client:
    def __init__(self, settings: Settings, interface: str) -> None:
        self.connection = Connection(address_of(settings))
        self.outbox = Outbox(self.connection.address, interface, settings.lock_seconds)
        self.settings = settings._replace(embedding=False, rerank=False, llm="off")  # the models are the server's
        self.home = self.outbox.home
        self.prompts: dict[str, str] = {}  # each session's latest, which its transcript may not hold yet
        self._preferences = {name: getattr(settings, name) for name in PREFERENCES if name in given_settings()}
        self._project: str | None = None
        self._withheld = ""  # why no text may be sent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> NoReturn:
        """Whatever else the library has must never quietly act on the outbox instead."""
        if name.startswith("_"):
            raise AttributeError(name)
        raise only_on_the_server(self.settings)

    def close(self) -> None:
        self.connection.close()
        self.outbox.close()

    @property
    def file(self) -> Path:
        return self.outbox.file

    @property
    def sessions(self) -> Sessions:
        return self.outbox.sessions

    @property
    def project(self) -> str | None:
        """As the server names it."""
        if self.outbox.project and not self._project:
            self._project = self.relay("project", self.outbox.project, {})["project"]
        return self._project

    def in_project(self, project: ProjectGiven) -> Self:
        view = copy.copy(self)
        view.outbox, view._project = self.outbox.in_project(project), None
        return view

    def during(self, session: str) -> Self:
        """For the model's tools, whose arguments may repeat whatever the person has just said."""
        view = copy.copy(self)
        if self.sessions.is_paused(session):
            view._withheld = "The user has paused memory for this session."
        elif self.outbox.has_private_prompt(session, self.prompts.get(session, "")):
            view._withheld = "The user has just marked text as private, so nothing is sent to the team's server."
        return view

    def is_excluded(self, project: str) -> bool:
        names = [project, project.rpartition("/")[2], *self.outbox.local_names(project)]
        return any(map(self.outbox.is_excluded, names))

    def redacted(self, text: str) -> str:
        """Every text that is not in the outbox leaves the machine through here."""
        from holdover.capture.intake import clean

        if self._withheld:
            raise ExcludedError(self._withheld)
        return clean(text)

    def relay(self, route: str, project: str | None, body: Mapping[str, Any], seconds: float = PATIENT_SECONDS) -> Any:
        """`project` is as the outbox names it."""
        place = {"clone": self.outbox.clone(project), "preferences": self._preferences}
        return self.connection.request("POST", f"/relay/{route}", place | dict(body), seconds=seconds)

    def deliver(self, seconds: float = math.inf, each_seconds: float = PATIENT_SECONDS) -> bool:
        """Sends what waits, starting nothing after `seconds`. Returns whether that was all.

        A parcel is dropped only once the server has it, and the server knows a turn that it is sent again.
        """
        deadline = time.monotonic() + seconds
        while parcel := self.outbox.next_parcel():
            if time.monotonic() > deadline:
                return False
            self.relay("turns", parcel.turns[0].project, parcel._asdict(), each_seconds)
            self.outbox.drop(parcel)
        return True

    def catch_up(self) -> None:
        """So that a command sees what was said in an outage. One that needs the server reports it if it is away."""
        with suppress(HoldoverError):
            self.deliver(_CATCH_UP_SECONDS, self.settings.server_seconds)

    def import_from(self, *sources: Importable, **options: Any) -> Imported:
        """The turns wait in the outbox like any others, and the server captures from them."""
        return self.outbox.import_from(*sources, conversations_only=True, **options)

    def work(self, seconds: float = math.inf, **kinds: bool) -> bool:
        return self.outbox.work(seconds, **kinds) | (not self.deliver(seconds))

    def has_work(self) -> bool:
        return self.outbox.has_work() or bool(self.outbox.waiting())

    def has_slow_work(self) -> bool:
        return False

    def queue_embedding(self) -> bool:
        return False

    def retry_now(self) -> None:
        self.outbox.retry_now()

    def warm_up(self) -> None:
        """Reading turns takes these, and the first prompt need not wait for them."""
        import holdover.capture.observe  # noqa: F401
