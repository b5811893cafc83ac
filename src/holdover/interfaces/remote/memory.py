"""The library's everyday verbs, carried out by the server. The commands and the tools use it in place of `Holdover`."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from holdover import Context, Hit, Memory, NotFoundError, Turn
from holdover.capture.trust import Outcome
from holdover.interfaces.remote.calls import PAGE, segment
from holdover.interfaces.remote.records import from_plain
from holdover.interfaces.remote.upkeep import RemoteUpkeep
from holdover.memory import AuditEntry, Tier
from holdover.recall.known import disguised
from holdover.recall.lookup import checked_limit
from holdover.recall.why import Explanation
from holdover.teams import Team
from holdover.upkeep.projects import ProjectGiven

if TYPE_CHECKING:
    from holdover.upkeep.exports.writing import Destination


class Remote(RemoteUpkeep):
    def remember(self, content: str, **given: Any) -> Memory:
        return self._call(Memory, "POST", "/memories", given | {"content": content})

    def revise(self, memory_id: str, content: str | None = None, **given: Any) -> Memory:
        return self._call(Memory, "PATCH", _about(memory_id), given | {"content": content})

    def forget(self, memory_id: str) -> Memory:
        return self._call(Memory, "POST", _about(memory_id, "/forget"))

    def done(self, memory_id: str) -> Memory:
        return self._call(Memory, "POST", _about(memory_id, "/done"))

    def restore(self, memory_id: str) -> Memory:
        return self._call(Memory, "POST", _about(memory_id, "/restore"))

    def erase(self, memory_id: str) -> None:
        """Words that the server has not had yet would bring it back."""
        self.sessions.catch_up_fully()
        self.deliver()
        self._send("DELETE", _about(memory_id))
        self.outbox.scrub()

    def as_model(self, session: str | None, prompt: str = "") -> RemoteWrites:
        self.deliver()  # the server judges a write by the person's turns
        return RemoteWrites(self, session, prompt)

    def recall(self, query: str, limit: int = 5, **filters: Any) -> list[Hit]:
        return self._call(list[Hit], "POST", "/recall", filters | {"query": query, "limit": limit})

    def search_history(self, query: str, limit: int = 5, **filters: Any) -> list[Hit]:
        return self._call(list[Hit], "POST", "/search-history", filters | {"query": query, "limit": limit})

    def why(self, query: str, memory_id: str | None = None, *, known: str = "", **given: Any) -> Explanation:
        asked = {"query": query, "memory_id": memory_id, "known": disguised(known)}
        return self._call(Explanation, "POST", "/why", given | asked)

    def brief(self, *, last_session: bool = True) -> Context:
        return self._call(Context, "POST", "/brief", {"last_session": last_session})

    def memories(self, status: str | None = "active", *, limit: int | None = None, **filters: Any) -> list[Memory]:
        limit = None if limit is None else checked_limit(limit, 10**9)
        return _newest_first(islice(self._pages(Memory, "/memories", status=status or "all", **filters), limit))

    def get(self, memory_id: str) -> Memory:
        return self._call(Memory, "GET", _about(memory_id))

    def get_many(self, memory_ids: Iterable[str]) -> list[Memory]:
        found = []
        for memory_id in memory_ids:
            with suppress(NotFoundError):
                found.append(self.get(memory_id))
        return found

    def expand(self, summary_id: str) -> list[Memory]:
        return self._call(list[Memory], "GET", _about(summary_id, "/expand"))

    def tier(self, memory: Memory) -> Tier:
        return self.outbox.tier(memory)

    def history(self, memory_id: str) -> list[Memory]:
        return self._call(list[Memory], "GET", _about(memory_id, "/history"))

    def sources(self, memory_id: str) -> list[Turn]:
        return self._call(list[Turn], "GET", _about(memory_id, "/sources"))

    def around(self, turn: Turn, turns: int = 2) -> list[Turn]:
        return self._call(list[Turn], "GET", f"/turns/{segment(turn.key)}/around", turns=turns)

    def audit(self, memory_id: str | None = None, limit: int = 100) -> list[AuditEntry]:
        return list(islice(self._pages(AuditEntry, "/audit", memory_id=memory_id), limit))

    def is_empty(self) -> bool:
        found = self.status()
        return not (found.turns or any(found.memories.values()) or self.teams(all_projects=True))

    def export(self, to: Destination, *, format: str | None = None, project: ProjectGiven = None) -> dict[str, int]:
        """Only the active memories are counted."""
        from holdover.upkeep.exports.writing import format_of, writer_to

        self.deliver()
        name = self.in_project(project).project
        held = [each for each in self.memories(all_projects=True) if each.origin != "summary"]
        with writer_to(to) as write:
            for chunk in self.connection.download("/export", {"format": format or format_of(to), "project": name}):
                write(chunk)
        return {"memory": sum(name in (None, each.project) for each in held)}

    def share(self, memory_id: str, *, sensitive: bool = False) -> Memory:
        return self._call(Memory, "POST", _about(memory_id, "/share"), {"sensitive": sensitive})

    def unshare(self, memory_id: str) -> Memory:
        return self._call(Memory, "POST", _about(memory_id, "/unshare"))

    def shared(self) -> list[Memory]:
        return _newest_first(self._pages(Memory, "/team/memories"))

    def was_shared(self, memory_id: str) -> bool:
        return any(entry.action == "share" for entry in self.audit(memory_id, PAGE))

    def teams(self, *, all_projects: bool = False) -> list[Team]:
        return self._call(list[Team], "GET", "/teams", all_projects=all_projects)

    def create_team(self) -> Team:
        return self._call(Team, "POST", "/team")

    def add_member(self, name: str, *, role: str | None = None) -> Team:
        return self._call(Team, "POST", "/team/members", {"member": name, "role": role})

    def join_team(self, team_id: str) -> Team:
        return self._call(Team, "POST", "/team/join", {"team": team_id})

    def remove_member(self, name: str) -> None:
        self._send("DELETE", "/team/members", member=name)

    def leave_team(self) -> None:
        self._send("POST", "/team/leave")


class RemoteWrites:
    """The model's writes. The server lets one take effect only if the person's words support it."""

    def __init__(self, remote: Remote, session: str | None, prompt: str) -> None:
        self._remote, self._said = remote, {"session": session, "prompt": prompt}

    def remember(self, content: str, type: str | None = None) -> Outcome:
        return self._propose("remember", content=content, type=type)

    def revise(self, memory_id: str, content: str) -> Outcome:
        return self._propose("revise", memory_id=memory_id, content=content)

    def forget(self, memory_id: str) -> Outcome:
        return self._propose("forget", memory_id=memory_id)

    def finish(self, memory_id: str) -> Outcome:
        return self._propose("done", memory_id=memory_id)

    def _propose(self, verb: str, **given: str | None) -> Outcome:
        body = self._remote.without_secrets(self._said | given | {"verb": verb})
        return from_plain(Outcome, self._remote.relay("write", self._remote.outbox.project, body))


def _about(memory_id: str, tail: str = "") -> str:
    return f"/memories/{segment(memory_id)}{tail}"


def _newest_first(memories: Iterable[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda memory: memory.said_at, reverse=True)
