"""The methods that a server needs, whose callers read in pages and may send a write twice."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from holdover.errors import NotFoundError
from holdover.facade.opened import Opened
from holdover.memory import Memory, Turn

if TYPE_CHECKING:
    from holdover.capture.once import Attempt
    from holdover.recall.paging import Page


class Serving(Opened):
    def page(self, cursor: str | None = None, limit: int = 50, **filters: Any) -> Page[Memory]:
        """Memories, the last stored first. The filters are `status`, `type`, `tags`, `tier` and `all_projects`."""
        from holdover.recall.paging import Wanted, page

        return page(self._space, Wanted(**filters), cursor, limit)

    def turn(self, key: str) -> Turn:
        for turn in self._store.turns.by_keys([key]):
            return turn
        raise NotFoundError(f"No turn in the history has the key {key[:40]!r}.")

    def once(self, attempt: Attempt | None, write: Callable[[], Memory | None]) -> Memory | None:
        """Call `write`, unless this attempt has already succeeded."""
        from holdover.capture.once import once

        return once(self._space, attempt, write)

    def remember_once(self, attempt: Attempt | None, content: str, at: Any = None, **given: Any) -> Memory | None:
        from holdover.capture import edit, once

        return once.remember_once(self._space, attempt, edit.new_draft(self._space, content, "person", at, **given))
