"""The library's everyday verbs, carried out by the server. The commands and the tools use it in place of `Holdover`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any
from urllib.parse import quote

from holdover import Context, Hit, Memory, NotFoundError, Review, Tag, Turn
from holdover.capture.trust import Outcome
from holdover.errors import HoldoverError
from holdover.interfaces.remote.client import Client
from holdover.interfaces.remote.records import from_plain
from holdover.memory import AuditEntry, Project
from holdover.recall.known import disguised
from holdover.recall.lookup import checked_limit
from holdover.recall.why import Explanation
from holdover.teams import Team
from holdover.text.lines import counted
from holdover.upkeep.doctor import Finding
from holdover.upkeep.status import StoreStatus

_PAGE = 500
_TEXTS = ("content", "query", "prompt")


class Remote(Client):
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

    def history(self, memory_id: str) -> list[Memory]:
        return self._call(list[Memory], "GET", _about(memory_id, "/history"))

    def sources(self, memory_id: str) -> list[Turn]:
        return self._call(list[Turn], "GET", _about(memory_id, "/sources"))

    def around(self, turn: Turn, turns: int = 2) -> list[Turn]:
        return self._call(list[Turn], "GET", f"/turns/{_segment(turn.key)}/around", turns=turns)

    def audit(self, memory_id: str | None = None, limit: int = 100) -> list[AuditEntry]:
        return self._call(list[AuditEntry], "GET", "/audit", memory_id=memory_id, limit=limit)

    def reviews(self, *, spot_checks: bool = False) -> list[Review]:
        return list(self._pages(Review, "/reviews", spot_checks=spot_checks))

    def resolve(self, review_id: str, **answer: Any) -> None:
        self._send("POST", f"/reviews/{_segment(review_id)}", answer)

    def tags(self) -> list[Tag]:
        return self._call(list[Tag], "GET", "/tags")

    def approve_tags(self, *names: str) -> None:
        self._send("POST", "/tags/approve", {"names": names})

    def reject_tags(self, *names: str) -> None:
        self._send("POST", "/tags/reject", {"names": names})

    def merge_tags(self, *names: str, into: str) -> None:
        self._send("POST", "/tags/merge", {"names": names, "into": into})

    def projects(self) -> list[Project]:
        return [each._replace(folders=[]) for each in self._call(list[Project], "GET", "/projects")]

    def move_project(self, old: str, new: str) -> None:
        self._send("POST", "/projects/move", {"old": old, "new": new})

    def status(self) -> StoreStatus:
        found = self._call(StoreStatus, "GET", "/status")
        place = f"{self.connection.address}, as {found.user}"
        return found._replace(store=place, key_source="the server's", jobs=found.jobs + bool(self.outbox.waiting()))

    def is_empty(self) -> bool:
        found = self.status()
        return not (found.turns or any(found.memories.values()) or self.teams(all_projects=True))

    def doctor(self, **checks: Any) -> list[Finding]:
        try:
            found = self._call(list[Finding], "GET", "/doctor")
        except HoldoverError as error:
            found = [Finding(True, str(error), "Check the address, your token and the network.")]
        if waiting := self.outbox.waiting():
            problem = f"The server does not have {counted(waiting, 'turn')} yet, kept here encrypted."
            found.append(Finding(False, problem, "The next session sends them, or run `holdover work`."))
        return found

    def share(self, memory_id: str, *, sensitive: bool = False) -> Memory:
        return self._call(Memory, "POST", _about(memory_id, "/share"), {"sensitive": sensitive})

    def unshare(self, memory_id: str) -> Memory:
        return self._call(Memory, "POST", _about(memory_id, "/unshare"))

    def shared(self) -> list[Memory]:
        return _newest_first(self._pages(Memory, "/team/memories"))

    def was_shared(self, memory_id: str) -> bool:
        return any(entry.action == "share" for entry in self.audit(memory_id, _PAGE))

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

    def _call[Record](
        self, kind: type[Record], method: str, path: str, body: Mapping[str, Any] | None = None, /, **query: Any
    ) -> Record:
        return from_plain(kind, self._send(method, path, body, **query))

    def _send(self, method: str, path: str, body: Mapping[str, Any] | None = None, /, **query: Any) -> Any:
        sent = body and self.without_secrets(body)
        return self.connection.request(method, path, sent, query | {"project": self.project})

    def _pages[Record](self, kind: type[Record], path: str, /, **query: Any) -> Iterator[Record]:
        cursor = ""
        while cursor is not None:
            page = self._send("GET", path, limit=_PAGE, cursor=cursor or None, **query)
            yield from (from_plain(kind, item) for item in page["items"])
            cursor = page["next"]

    def without_secrets(self, body: Mapping[str, Any]) -> dict[str, Any]:
        sent = {name: value for name, value in body.items() if value is not None}
        sent |= {name: self.redacted(sent[name]) for name in _TEXTS if sent.get(name)}
        return sent | ({"tags": [self.redacted(tag) for tag in sent["tags"] if tag]} if "tags" in sent else {})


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
    return f"/memories/{_segment(memory_id)}{tail}"


def _segment(given: str) -> str:
    """The model chooses ids, and one must not be able to name another route."""
    if not (name := given.strip()).replace("-", "").isalnum():
        raise NotFoundError(f"Nothing has the id {name[:40]!r}.")
    return quote(name[:64])


def _newest_first(memories: Iterable[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda memory: memory.said_at, reverse=True)
