"""A back end for Anthropic's memory tool, which keeps its files in a user's store."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types.beta import BetaCacheControlEphemeralParam
from anyio import to_thread
from pydantic import BaseModel

from holdover.capture.folder import Folder
from holdover.errors import HoldoverError, SettingsError, StoreError
from holdover.facade import Holdover, apps
from holdover.interfaces.anthropic import commands
from holdover.logs import log

Opener = Callable[[], AbstractContextManager[Holdover]]


class MemoryTool(BetaAbstractMemoryTool):
    """On the files of that memory's user and project. The prompts of `session` may bear out its notes."""

    def __init__(
        self,
        memory: Holdover | Opener,
        *,
        session: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._open: Opener = (lambda: nullcontext(memory)) if isinstance(memory, Holdover) else memory
        self._session = session

    def call(self, input: object) -> str:
        return self._run(lambda folder: commands.run(folder, input))

    def execute(self, command: BaseModel) -> str:
        return self.call(command.model_dump(warnings=False))

    view = create = str_replace = insert = delete = rename = execute

    def clear_all_memory(self) -> str:
        """The files only: memories and history stay."""
        return self._run(commands.clear)

    def _run(self, command: Callable[[Folder], str]) -> str:
        try:
            with self._open() as memory:
                return command(apps.folder(memory, self._session))
        except (StoreError, SettingsError) as error:  # whose words name the server's files
            log.error("The memory tool failed: %s", error)
            raise ToolError("Memory is not available at the moment.") from error
        except HoldoverError as error:
            raise ToolError(str(error)) from error


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """The same, run in a thread."""

    def __init__(
        self,
        memory: Holdover | Opener,
        *,
        session: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._tool = MemoryTool(memory, session=session)

    async def call(self, input: object) -> str:
        return await to_thread.run_sync(self._tool.call, input)

    async def execute(self, command: BaseModel) -> str:
        return await to_thread.run_sync(self._tool.execute, command)

    view = create = str_replace = insert = delete = rename = execute

    async def clear_all_memory(self) -> str:
        return await to_thread.run_sync(self._tool.clear_all_memory)
