"""Carries out one planned change, and takes one back. Call these in a transaction."""

from collections import defaultdict
from typing import Any, get_args

from holdover.capture.merge import absorb
from holdover.capture.summaries import extracted, summarise
from holdover.memory import DORMANT, Memory, Review
from holdover.store.database import to_row
from holdover.store.summaries import Summaries
from holdover.store.tidyings import Tidied, Tidyings
from holdover.upkeep.tidy.report import Archiving, Planned
from holdover.workspace import Workspace

Undo = dict[str, Any]

_MERGED_FIELDS = (
    "tags", "importance", "confidence", "said_at", "updated_at", "last_used_at", "expires_at", "sensitive",
    "unconfirmed",
)  # fmt: skip


class Steps:
    def __init__(self, space: Workspace) -> None:
        self._space, self._store = space, space.store
        self._questions: dict[str, list[Review]] = defaultdict(list)
        for question in space.store.reviews.all():
            for memory_id in question.memory_ids:
                self._questions[memory_id].append(question)

    def carry_out(self, change: Planned) -> Tidied | None:
        """Nothing, if a memory has been changed or used since the plan was made."""
        memories = self._store.memories.by_ids([memory.id for memory in change.memories])
        is_archiving = change.action in get_args(Archiving)
        if [_essence(each, is_archiving) for each in memories] != [
            _essence(each, is_archiving) for each in change.memories
        ]:
            return None
        first, undo = memories[0], Undo()
        match change.action:
            case "merged":
                undo = self._merge(first, memories[1])
            case "summarised":
                summarise(self._space, memories)
            case "rewritten":
                self._store.memories.update(first.id, content=change.wording)
            case "stale":
                self._store.reviews.add("stale", first.id)
            case _ if is_archiving:
                undo = self._archive(first, "capacity" if change.action == "capacity" else "aged")
        return Tidied(change.action, [memory.id for memory in memories], undo)

    def take_back(self, change: Tidied) -> bool:
        """False if what has happened to a memory since then must stand."""
        store = self._store
        if len(memories := store.memories.by_ids(change.memory_ids)) < len(change.memory_ids):
            return False
        first = memories[0]
        match change.action:
            case "merged":
                return self._separate(first, memories[1], change.undo)
            case "summarised":
                for summary_id in store.table(Summaries).of([first.id]).values():
                    store.memories.drop_summary(summary_id)
            case "rewritten":
                store.memories.update(first.id, content=extracted(store.memories.by_ids(first.summarises)))
            case "stale":
                for question in self._questions[first.id]:
                    if question.kind == "stale":
                        store.reviews.close(question.id)
            case _ if first.reason in DORMANT:
                store.memories.update(first.id, status="active", reason=None, updated_at=change.undo["updated_at"])
                self._ask_again(change.undo)
            case _:
                return first.status == "active"
        return True

    def _archive(self, memory: Memory, reason: str) -> Undo:
        """A question stays open for as long as one of its memories is in use."""
        store = self._store
        store.memories.update(memory.id, status="archived", reason=reason)
        moot = [
            question
            for question in self._questions[memory.id]
            if all(each.status == "archived" for each in store.memories.by_ids(question.memory_ids))
        ]
        for question in moot:
            store.reviews.close(question.id)
        return {"updated_at": memory.updated_at.timestamp()} | _noting(moot)

    def _merge(self, kept: Memory, absorbed: Memory) -> Undo:
        memories = self._store.memories
        new_sources = sorted(set(memories.sources(absorbed.id)) - set(memories.sources(kept.id)))
        merged = absorb(self._space, kept, absorbed)
        return _noting(self._questions[absorbed.id]) | {
            "kept": to_row({name: getattr(kept, name) for name in _MERGED_FIELDS}) | {"tags": kept.tags},
            "merged_at": merged.updated_at.timestamp(),
            "updated_at": absorbed.updated_at.timestamp(),
            "replaces": absorbed.replaces,
            "sources": new_sources,
        }

    def _separate(self, kept: Memory, absorbed: Memory, undo: Undo) -> bool:
        from holdover.capture.tags import terms_of

        store = self._store
        if absorbed.replaced_by != kept.id or abs(kept.updated_at.timestamp() - undo["merged_at"]) > 1e-5:
            return False
        counts = {name: getattr(kept, name) - getattr(absorbed, name) for name in ("shown_count", "used_count")}
        terms = terms_of(kept._replace(tags=undo["kept"]["tags"]))
        store.memories.update(kept.id, None, terms=terms, **undo["kept"], **counts)
        store.memories.update(
            absorbed.id, status="active", reason=None, replaced_by=None, updated_at=undo["updated_at"]
        )
        for replaced in store.memories.by_ids(undo["replaces"]):
            store.memories.update(replaced.id, replaced_by=absorbed.id)
        store.table(Tidyings).remove_sources(kept.id, undo["sources"])
        for memory in (kept, absorbed):
            store.reviews.mark_checked(memory.id)
        self._ask_again(undo)
        return True

    def _ask_again(self, undo: Undo) -> None:
        for kind, *ids in undo["questions"]:
            if len([each for each in self._store.memories.by_ids(ids) if each.status != "superseded"]) == len(ids):
                self._store.reviews.add(kind, *ids)


def _essence(memory: Memory, is_archiving: bool) -> tuple[object, ...]:
    standing = (memory.importance, memory.type, memory.said_at, memory.last_used_at) if is_archiving else ()
    return memory.id, memory.status, memory.project, memory.content, *standing


def _noting(questions: list[Review]) -> Undo:
    return {"questions": [[question.kind, *question.memory_ids] for question in questions]}
