"""The memories table."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, get_args

from holdover.errors import InputError, NotFoundError
from holdover.memory import PINNED, Memory, MemoryType, Status
from holdover.store.database import listed, to_time
from holdover.store.searchable import Encoded, SearchableTable

VITAL = 1  # the one trait that a memory can have
_LEAST_ID_PREFIX = 4
_NO_LIMIT = 2**62
_SUMMARISED = ("status", "content", "project", "type", "sensitive", "importance", "expires_at")
_STATEMENTS = "FROM memories WHERE user_id = :user AND origin <> 'summary'"  # a summary only repeats others
_COLUMNS = [name for name in Memory._fields if name not in ("replaces", "summarises")]
_TIMES = [name for name in _COLUMNS if name.endswith("_at")]
_LINKED = (
    "(SELECT string_agg(other.id, ' ') FROM memories other WHERE other.user_id = :user AND other.{} = memories.id)"
)
_SELECT = (
    f"SELECT {', '.join(_COLUMNS)}, {_LINKED.format('replaced_by')}, {_LINKED.format('summarised_by')} "
    "FROM memories WHERE user_id = :user"
)


class Memories(SearchableTable):
    _name, _key = "memories", "id"
    _facet_columns = (
        "CASE origin WHEN 'summary' THEN origin ELSE status END",
        "coalesce(reason, '')",
        "type",
        "tags",
        "project",
    )
    _session_columns = ("''",)
    _number_columns = f"0, said_at, CASE WHEN sensitive = 1 OR importance = {PINNED} THEN {VITAL} ELSE 0 END"

    was_edited = False  # since `Store.writing` last looked

    def add(self, memory: Memory, encoded: Encoded) -> None:
        values = {name: getattr(memory, name) for name in _COLUMNS}
        self._insert("memories", self._changed(values | encoded._asdict()))

    def update(self, memory_id: str, encoded: Encoded | None = None, **changes: Any) -> Memory:
        if any(name in changes for name in _SUMMARISED):
            self._drop_summary_of(memory_id, changes)
        values = {"updated_at": self._clock()} | changes | (encoded._asdict() if encoded else {})
        self._update("memories", "id", memory_id, self._changed(values))
        return self.get(memory_id)

    def get(self, memory_id: str) -> Memory:
        """By its id, or by the start of it."""
        prefix = str(memory_id).strip().lower()
        found = []
        if len(prefix) >= _LEAST_ID_PREFIX and prefix.isascii() and prefix.isalnum():
            found = self._select("AND id >= :low AND id < :high ORDER BY id LIMIT 2", low=prefix, high=f"{prefix}z")
        if not found:
            raise NotFoundError(f"No memory has the id {prefix[:40]!r}.")
        if len(found) > 1:
            raise InputError(f"{prefix!r} starts both {found[0].id} and {found[1].id}. Give more of the id.")
        return found[0]

    def by_ids(self, ids: Sequence[str]) -> list[Memory]:
        """In the order asked for, less any that have been erased."""
        marks, values = listed(ids)
        found = {memory.id: memory for memory in self._select(f"AND id IN ({marks})", **values)}
        return [found[memory_id] for memory_id in ids if memory_id in found]

    def encoded(self, memory_id: str) -> Encoded:
        sql = f"SELECT {', '.join(Encoded._fields)} FROM memories WHERE user_id = :user AND id = :id"
        return Encoded._make(self._rows(sql, id=memory_id)[0])

    def vectors(self, ids: Sequence[str], embedder: str | None) -> dict[str, bytes | None]:
        """Only those that this embedder made."""
        marks, values = listed(ids)
        rows = self._rows(
            f"SELECT id, vector, embedder FROM memories WHERE user_id = :user AND id IN ({marks})", **values
        )
        return {memory_id: vector for memory_id, vector, made_by in rows if made_by == embedder}

    def active_tags(self) -> list[list[str]]:
        rows = self._rows(f"SELECT tags {_STATEMENTS} AND status = 'active' AND tags <> '[]'")
        return [json.loads(tags) for (tags,) in rows]

    def tagged(self, tag: str) -> list[str]:
        spelled = json.dumps(tag, ensure_ascii=False)
        rows = (row for page in self.pages("id, tags", "AND tags <> '[]'") for row in page)
        return [memory_id for _, memory_id, tags in rows if spelled in tags and tag in json.loads(tags)]

    def listing(
        self, projects: Iterable[str] | None, status: Status | None, type: MemoryType | None, limit: int | None
    ) -> list[Memory]:
        """Newest first. `None` does not filter."""
        # Naming every status and type lets the database read just the newest of each off its index.
        filters = {"status": [status] if status else get_args(Status), "type": [type] if type else get_args(MemoryType)}
        where, values = "", {"limit": _NO_LIMIT if limit is None else limit}
        for column, wanted in (filters | ({} if projects is None else {"project": list(projects)})).items():
            marks, items = listed(wanted, column)
            where, values = f"{where} AND {column} IN ({marks})", values | items
        return self._select(f"{where} ORDER BY said_at DESC LIMIT :limit", **values)

    def leading(self, project: str, type: MemoryType, limit: int) -> list[str]:
        """The ids of the most important and of the newest active memories of one project and type."""
        select = (
            "SELECT id FROM memories "
            "WHERE user_id = :user AND status = 'active' AND project = :project AND type = :type "
            "AND origin <> 'summary'"
        )
        return [
            memory_id
            for order in ("importance DESC, said_at DESC", "said_at DESC")
            for (memory_id,) in self._rows(
                f"{select} ORDER BY {order} LIMIT :limit", project=project, type=type, limit=limit
            )
        ]

    def hot(self, projects: Iterable[str], since: datetime, least_uses: int, limit: int) -> list[Memory]:
        """The most used first."""
        marks, values = listed(projects)
        # The `||` keeps the planner on the index of use, which holds few rows.
        where = (
            f"AND last_used_at >= :since AND used_count >= :uses AND status || '' = 'active' AND project IN ({marks})"
        )
        tail = f"{where} ORDER BY used_count DESC, last_used_at DESC LIMIT :limit"
        return self._select(tail, since=since.timestamp(), uses=least_uses, limit=limit, **values)

    def current_of(self, memory: Memory) -> Memory:
        """The end of its correction chain."""
        while memory.replaced_by:
            memory = self.get(memory.replaced_by)
        return memory

    def chain(self, memory: Memory) -> list[Memory]:
        """Every statement and wording in its correction chain, oldest first."""
        chain = [self.current_of(memory)]
        for link in chain:
            chain += self.by_ids(link.replaces)
        chain.reverse()  # of two said at one time, the replaced one comes first
        return sorted(chain, key=lambda link: link.said_at)

    def retired_copies(self, memory: Memory) -> list[Memory]:
        where = "AND status IN ('pending', 'superseded', 'archived') AND project = :project AND content = :content"
        return self._select(where, project=memory.project or "", content=memory.content)

    def counts(self) -> list[tuple[str, Status, int]]:
        return self._rows(f"SELECT project, status, count(*) {_STATEMENTS} GROUP BY status, project")

    def add_source(self, memory_id: str, turn_key: str) -> None:
        self._insert("sources", {"memory_id": memory_id, "turn_key": turn_key}, "ON CONFLICT DO NOTHING")

    def sources(self, memory_id: str) -> list[str]:
        """The keys of the turns that said it."""
        rows = self._rows("SELECT turn_key FROM sources WHERE user_id = :user AND memory_id = :id", id=memory_id)
        return [key for (key,) in rows]

    def from_turn(self, turn_key: str) -> list[Memory]:
        said = "SELECT memory_id FROM sources WHERE user_id = :user AND turn_key = :key"
        return self._select(f"AND id IN ({said})", key=turn_key)

    def delete(self, memory_id: str) -> None:
        self._drop_summary_of(memory_id)
        self._rows("DELETE FROM memories WHERE user_id = :user AND id = :id", id=memory_id)
        self._insert("erased", {"id": memory_id}, "ON CONFLICT DO NOTHING")  # so that no import brings it back
        for table in ("sources", "unjudged", "waiting_tags", "checked", "tidied"):
            self._rows(f"DELETE FROM {table} WHERE user_id = :user AND memory_id = :id", id=memory_id)
        self._advance("removals")

    def drop_summary(self, summary_id: str) -> None:
        """It can be made again, so nothing of it is kept. No index has read it as a memory."""
        self._update("memories", "summarised_by", summary_id, {"summarised_by": None})
        self._rows("DELETE FROM memories WHERE user_id = :user AND id = :id", id=summary_id)
        for table in ("shown", "checked", "tidied"):
            self._rows(f"DELETE FROM {table} WHERE user_id = :user AND memory_id = :id", id=summary_id)

    def _drop_summary_of(self, memory_id: str, changes: dict[str, Any] | None = None) -> None:
        """Every write comes through here, so no summary outlives a change to what it says."""
        self.was_edited = True
        sql = "SELECT summarised_by FROM memories WHERE user_id = :user AND id = :id"
        if summary_id := self._value(sql, id=memory_id):
            source = self.get(memory_id)
            if changes is None or any(changes.get(name, was := getattr(source, name)) != was for name in _SUMMARISED):
                self.drop_summary(summary_id)

    def _select(self, tail: str, **values: Any) -> list[Memory]:
        return [_to_memory(row) for row in self._rows(f"{_SELECT} {tail}", **values)]


def _to_memory(row: tuple[Any, ...]) -> Memory:
    values = dict(zip(Memory._fields, row, strict=True))
    for name in _TIMES:
        values[name] = None if values[name] is None else to_time(values[name])
    for name in ("sensitive", "unconfirmed"):
        values[name] = bool(values[name])
    for name in ("replaces", "summarises"):
        values[name] = tuple(values[name].split()) if values[name] else ()
    values["tags"], values["project"] = json.loads(values["tags"]), values["project"] or None
    return Memory._make(values.values())
