"""Opening and closing a store, and the project that it is seen from."""

import copy
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from holdover import teams
from holdover.memory import one_of
from holdover.settings import Settings, database_url, load_settings, store_folder
from holdover.store import Store
from holdover.store.database import Clock
from holdover.store.jobs import job_kinds
from holdover.store.opening import open_database
from holdover.upkeep import projects
from holdover.upkeep.projects import ProjectGiven
from holdover.workspace import ModelUse, Workspace


class Opened:
    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        user: str | None = None,
        project: ProjectGiven = None,
        *,
        key: str | None = None,
        model: ModelUse = "fetch",
        interface: str = "library",
        clock: Clock = lambda: datetime.now(UTC),
        **settings: object,
    ) -> None:
        given = load_settings(settings if user is None else settings | {"user": user})
        self.settings: Settings = (
            given if settings.get("database") else given._replace(database=database_url(store, given))
        )
        self.home = store_folder(store)
        model = one_of(model, ModelUse, "model")
        database = open_database(self.home, self.settings, key)
        self._store = Store(database, self.settings.user, clock, interface, self.settings.hnsw_rows)
        try:
            self._space = Workspace(
                self._store, self.settings, projects.resolve(self._store, self.settings, project), model
            )
        except BaseException:
            self.close()
            raise
        self._store.after_edit = self._withdraw_stale_shares

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @property
    def project(self) -> str | None:
        return self._space.project

    @property
    def file(self) -> Path:
        return self._store.database.path

    def users_with_work(self) -> list[str]:
        """Those whose `work` has something to do: on PostgreSQL among all users, and on SQLite only this one."""
        return self._store.jobs.users_due(job_kinds(self.settings.has_llm))

    def in_project(self, project: ProjectGiven) -> Self:
        """The same open store, seen from another project."""
        return self._seen_as(self._space._replace(project=projects.resolve(self._store, self.settings, project)))

    def during(self, session: str) -> Self:
        """The same, for calls that are made on behalf of a Claude Code session, which may be paused."""
        return self._seen_as(self._space.during(session))

    def _withdraw_stale_shares(self) -> None:
        if teams.has_any(self._space):
            from holdover.capture.sharing import withdraw_stale

            withdraw_stale(self._space)

    def _seen_as(self, space: Workspace) -> Self:
        view = copy.copy(self)
        view._space = space
        return view
