"""Recall before each call to the Messages API, and capture after it."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, Self

import anthropic
import httpx2
from anthropic import APIRequest, APIResponse, AsyncAPIResponse, AsyncCallNext, CallNext
from anyio import to_thread

from holdover.errors import InputError, StoreError
from holdover.facade import Holdover
from holdover.facade.people import People
from holdover.interfaces.anthropic import replies, requests
from holdover.interfaces.anthropic.background import EXIT_SECONDS, Background
from holdover.interfaces.anthropic.call import Call
from holdover.interfaces.anthropic.caller import HEADER, Caller, from_header, named, project_name
from holdover.interfaces.anthropic.lanes import logged
from holdover.interfaces.anthropic.tool import AsyncMemoryTool, MemoryTool
from holdover.logs import log
from holdover.settings import load_settings
from holdover.sources import messages_api
from holdover.upkeep.projects import ProjectGiven

_FIRST_WAIT = 3  # times the usual one, until a call has loaded the model
_TOOL_SECONDS = 30
_NOT_SETTINGS = ("key", "model", "clock", "most_users", "most_rows")


class MemoryMiddleware(anthropic.Middleware):
    """For `Anthropic(middleware=[...])` or its async twin. Clients, threads and tasks may share one.

    With a `user`, calls are that user's unless `for_user` names another. Without one, a call that names no one gets no
    memory and leaves none. A call waits `wait` seconds for recall at most. `options` are those of `Holdover`.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        user: str | None = None,
        project: ProjectGiven = None,
        *,
        wait: float = 2.0,
        **options: Any,
    ) -> None:
        # A mistake in the arguments is told now. Later it could only be logged.
        load_settings({name: value for name, value in options.items() if name not in _NOT_SETTINGS})
        if not isinstance(wait, int | float) or not 0 < wait <= 600:
            raise InputError("`wait` must be a number of seconds above 0, and at most 600.")
        self._default = None if user is None else named(user, None, None, True)
        self._project, self._wait, self._is_warm = project_name(project), wait, False
        self._background = Background(People(store, interface="anthropic", **options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def handle(self, request: APIRequest, call_next: CallNext) -> APIResponse[Any]:
        if not (call := logged(partial(self._begin, request))):
            return call_next(requests.to_send(request, {}))
        try:
            response = call_next(sent := requests.to_send(request, call.notes()))
            if response.status_code == 400 and requests.has_signed_thinking(sent):
                response.read()
                if requests.refuses_thinking(response.http_response):
                    response = call_next(requests.dropping_thinking(sent))
        except BaseException:
            call.end()
            raise
        self._follow(call, response.http_response)
        call.wait_for_record()
        return response

    async def handle_async(self, request: APIRequest, call_next: AsyncCallNext) -> AsyncAPIResponse[Any]:
        if not (call := logged(partial(self._begin, request))):
            return await call_next(requests.to_send(request, {}))
        try:
            notes = await to_thread.run_sync(call.notes, abandon_on_cancel=True)
            response = await call_next(sent := requests.to_send(request, notes))
            if response.status_code == 400 and requests.has_signed_thinking(sent):
                await response.read()
                if requests.refuses_thinking(response.http_response):
                    response = await call_next(requests.dropping_thinking(sent))
        except BaseException:
            call.end()
            raise
        self._follow(call, response.http_response)
        if not call.recorded.is_set():
            await to_thread.run_sync(call.wait_for_record)
        return response

    @contextmanager
    def open(self, user: str | None = None, project: ProjectGiven = None) -> Iterator[Holdover]:
        """A user's memory, to list, change or erase, until the block ends. It blocks."""
        caller = self._named(user, None, project)
        self._background.calls.catch_up(caller.user, self._wait)  # so that it knows of the latest calls
        with self._background.people.open(caller.user, caller.project) as memory:
            yield memory

    def tool(self, user: str | None = None, *, session: str | None = None, project: ProjectGiven = None) -> MemoryTool:
        """Anthropic's memory tool, on one user's files."""
        return MemoryTool(partial(self._open_for_tool, self._named(user, session, project)), session=session)

    def async_tool(
        self, user: str | None = None, *, session: str | None = None, project: ProjectGiven = None
    ) -> AsyncMemoryTool:
        return AsyncMemoryTool(partial(self._open_for_tool, self._named(user, session, project)), session=session)

    def flush(self, seconds: float = 60) -> bool:
        """Blocks until the calls that have ended are captured. Returns whether they were in time."""
        return self._background.flush(seconds)

    def close(self, seconds: float = EXIT_SECONDS) -> None:
        """Finishes capture and closes the stores, as the program's exit also does."""
        self._background.close(seconds)

    def _named(self, user: str | None, session: str | None, project: ProjectGiven) -> Caller:
        if user is None:
            if not self._default:
                raise InputError("Name the user: this middleware has none of its own.")
            user = self._default.user
        return named(user, session, self._project if project is None else project, True)

    def _open_for_tool(self, caller: Caller) -> AbstractContextManager[Holdover]:
        """Only once the prompt that led to the command is on record, as it may have held private text."""
        if not self._background.calls.catch_up(caller.user, _TOOL_SECONDS):
            raise StoreError("The store is too far behind the conversation.")
        return self._background.people.open(caller.user, caller.project)

    def _begin(self, request: APIRequest) -> Call | None:
        if not requests.is_message(request):
            return None
        given = requests.header(request, HEADER)
        if not (caller := self._default if given is None else from_header(given)):
            log.warning("A call named no user, so it has no memory. Give it extra_headers=for_user(...).")
            return None
        talk = messages_api.conversation(requests.body_of(request), is_retry=request.retries_taken > 0)
        caller = caller._replace(project=self._project) if caller.project is None else caller
        return Call(self._background, caller, talk, self._wait * (1 if self._is_warm else _FIRST_WAIT))

    def _follow(self, call: Call, response: httpx2.Response) -> None:
        self._is_warm = True
        if response.is_success:
            logged(partial(replies.watch, response, call.end))
        else:
            call.end()
