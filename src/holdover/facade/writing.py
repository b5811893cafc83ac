"""The methods that change memories and tags."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from holdover.capture import lifecycle
from holdover.facade.opened import Opened
from holdover.memory import (
    Memory,
    MemoryType,
    Observed,
    PairKind,
    Scope,
    Tag,
    one_of,
)
from holdover.upkeep import schedule

if TYPE_CHECKING:
    from holdover.capture.trust import ModelWrites


class Writing(Opened):
    def remember(
        self,
        content: str,
        *,
        type: MemoryType | None = None,
        tags: Iterable[str] | None = None,
        importance: int | None = None,
        confidence: float | None = None,
        scope: Scope | None = None,
        at: datetime | str | None = None,
    ) -> Memory:
        """Returns the memory that now holds the statement: a new one, or the one that it merged into."""
        from holdover.capture import edit

        given = {"type": type, "tags": tags, "importance": importance, "confidence": confidence, "scope": scope}
        memory = edit.remember(self._space, edit.new_draft(self._space, content, "person", at, **given))
        schedule.run_if_due(self._space)
        return memory

    def observe(
        self, messages: Iterable[Mapping[str, Any]], session: str = "default", *, capture: bool = True
    ) -> Observed:
        """Store a conversation and capture from it. Repeating it changes nothing."""
        from holdover.capture import intake, observe

        turns = intake.turns(
            messages, intake.label(session, "The session"), self.project, self._store.now(), self.settings
        )
        observed = observe.observe(self._space, list(turns), capture=capture)
        schedule.run_if_due(self._space)
        return observed

    def revise(
        self,
        memory_id: str,
        content: str | None = None,
        *,
        type: MemoryType | None = None,
        tags: Iterable[str] | None = None,
        importance: int | None = None,
        scope: Scope | None = None,
    ) -> Memory:
        """The memory keeps its id, and its earlier wording joins its history."""
        from holdover.capture import edit, sharing

        with sharing.carrying_over(self._space, memory_id):
            return edit.revise(
                self._space, memory_id, content=content, type=type, tags=tags, importance=importance, scope=scope
            )

    def forget(self, memory_id: str) -> Memory:
        """Hide it. `restore` undoes this."""
        return lifecycle.forget(self._space, memory_id)

    def done(self, memory_id: str) -> Memory:
        """Close a todo."""
        return lifecycle.finish(self._space, memory_id)

    def restore(self, memory_id: str) -> Memory:
        """Make it current again, retiring whatever replaced it."""
        from holdover.capture import edit

        return edit.restore(self._space, memory_id)

    def resolve(self, review_id: str, *, accept: bool, relation: PairKind | None = None) -> None:
        """Answer one of `reviews()`. `relation` answers a suspected duplicate as a conflict, or the reverse."""
        from holdover.capture.review import resolve

        resolve(self._space, review_id, accept, relation and one_of(relation, PairKind, "relation"))

    def as_model(self, session: str | None, prompt: str = "") -> ModelWrites:
        """The writes to offer a model as tools. `prompt` is the person's latest, if `observe` has not seen it."""
        from holdover.capture.trust import ModelWrites

        return ModelWrites(self._space, session, prompt)

    def tags(self) -> list[Tag]:
        from holdover.capture import tags

        return tags.listing(self._space)

    def approve_tags(self, *names: str) -> None:
        from holdover.capture import tags

        tags.approve(self._space, *names)

    def reject_tags(self, *names: str) -> None:
        """Take them off the whitelist, and off every memory."""
        from holdover.capture import tags

        tags.reject(self._space, *names)

    def merge_tags(self, *names: str, into: str) -> None:
        """They become aliases of `into`, which may be new: that is how a tag is renamed."""
        from holdover.capture import tags

        tags.merge(self._space, *names, into=into)
