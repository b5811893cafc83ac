"""The state of one client's server: the open store, the session in progress, and the work done between prompts."""

import os
import threading
from pathlib import Path
from typing import Any

from holdover import Holdover, HoldoverError
from holdover.capture.trust import ModelWrites
from holdover.interfaces.claude_code import hooks
from holdover.interfaces.opening import open_memory
from holdover.interfaces.worker import start_worker
from holdover.logs import log, log_to_file
from holdover.models import loader
from holdover.settings import NESTED, Settings, load_settings, store_folder
from holdover.sources.wrappers import spoken


class Host:
    """The store is opened on first use, and tried again after a failure: a server must start even if it is broken."""

    def __init__(self, user: str | None, project: str | Path | None) -> None:
        self._user, self._project = user, project
        self._memory: Holdover | None = None
        self._settings: Settings | None = None
        self._lock = threading.Lock()
        self._event: hooks.Event | None = None
        self._last_notice = ""
        self._active = threading.Event()

    def memory(self) -> Holdover:
        """As the model's tools see it."""
        self._active.set()
        if event := self._event:
            return hooks.view_for(self._open(), event).during(event.session)
        return self._open().in_project(self._project)

    def writes(self) -> ModelWrites:
        memory = self.memory()
        if self._event is None:
            return memory.as_model(None)
        memory.sessions.catch_up(self._event.session)
        return memory.as_model(self._event.session, spoken(self._event.prompt))  # the file may lag behind the prompt

    def hook(self, payload: dict[str, Any]) -> str:
        if os.environ.get(NESTED):
            return ""
        try:
            event = hooks.Event.parse(payload)
            if event.name != "PreCompact":  # which comes in the middle of a turn, whose prompt still stands
                self._event = event
            result = hooks.answer(self._open(), event, in_server=True)
        except Exception as error:  # noqa: BLE001 - the edge: a failure here must not cost the person their prompt
            result = hooks.failure(error, self._memory.home if self._memory else None)
        self._active.set()
        if result.notice == self._last_notice:  # a lasting fault is told once, not at every turn
            result = result._replace(notice="")
        self._last_notice = result.notice or self._last_notice
        return result.as_json(str(payload.get("hook_event_name")))

    def keep_house(self) -> None:
        """For a background thread: warm up, run jobs after each turn, and let the model go when long idle."""
        idle_seconds = None
        while True:
            try:
                memory = self._open()
                if idle_seconds is None:
                    idle_seconds = 60 * memory.settings.model_idle_minutes
                    memory.in_project(self._project).warm_up()
                memory.work(llm=False, daily=False)
                if memory.has_slow_work():  # which must outlive this session, and never hold up a prompt
                    start_worker(memory)
                loader.return_freed_memory()
            except HoldoverError as error:
                log.warning("Background work is waiting. %s", error)
            if not self._active.wait(idle_seconds):
                loader.release()
                self._active.wait()
            self._active.clear()

    def _open(self) -> Holdover:
        """Opened again when the settings change: an exclusion must take effect in sessions that are running."""
        with self._lock:
            settings = load_settings()
            if self._memory is None or settings != self._settings:
                log_to_file(store_folder())
                self._memory = open_memory(self._user, None, "local", "mcp", lock_seconds=hooks.LOCK_SECONDS)
                self._settings = settings
                log_to_file(self._memory.home, self._memory.settings.log_level)
            return self._memory
