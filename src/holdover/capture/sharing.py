"""Gives the team a copy of a memory, and takes it back once the original no longer says that.

The copy has the original's id, and none of its history or sources. Nothing here writes to another member's store.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched

from holdover import teams
from holdover.capture import membership
from holdover.errors import InputError, NotFoundError
from holdover.memory import DORMANT, Memory
from holdover.store import Store
from holdover.store.teams import Copies
from holdover.teams import SHARED, TeamSpace
from holdover.workspace import Workspace

_CONFIDENCE = 0.8  # the same for all, so that only the time settles a conflict between members
_PAGE = 500


def share(space: Workspace, memory_id: str, *, sensitive: bool) -> Memory:
    """Returns the team's copy, which is superseded if a member has shared something later that contradicts it."""
    memory = teams.own(space, memory_id)
    if refusal := _refusal(space, memory, sensitive):
        raise InputError(refusal)
    team = membership.require(space._replace(project=memory.project))
    copy = _publish(space, team, memory)
    _record(space, "share", [memory.id])
    withdraw_stale(space)  # another process may have changed it meanwhile, and found no copy yet
    return team.outward(copy)


def unshare(space: Workspace, memory_id: str) -> Memory:
    """Undoes `share`, so what the copy had replaced stands again. An owner may do this to anyone's."""
    team, copy = _find(space, memory_id)
    with team.space.store.writing():
        if copy.author != space.store.user:
            membership.require_owner(team, space.store.user, "unshare what another member shared")
        for copy in team.space.store.memories.by_ids([copy.id]):  # noqa: B020 - as it is now
            _delete(team.space.store, copy)
            for earlier in team.space.store.memories.by_ids(copy.replaces) if copy.status == "active" else ():
                team.space.store.memories.update(earlier.id, status="active", reason=None)
                _settle(team.space, earlier.id)
    _record(space, "unshare", [copy.id])
    team.space.store.database.scrub()
    return team.outward(copy)


@contextmanager
def carrying_over(space: Workspace, memory_id: str) -> Iterator[None]:
    """Around the person's own edit, which their team is given too. No one else's edit is passed on."""
    before = teams.own(space, memory_id)
    joined = teams.of(space._replace(project=before.project))
    copies = [(team, copy) for team in joined for copy in team.space.store.memories.by_ids([before.id])]
    yield
    for team, copy in copies:
        memory = space.store.memories.get(before.id)
        is_as_meant = memory.content == copy.content or memory.content != before.content  # capture may have added words
        is_in_place = copy.author == space.store.user and copy.status == "active" and memory.project == team.project
        if is_as_meant and is_in_place and not _refusal(space, memory, copy.sensitive):
            share(space, memory.id, sensitive=copy.sensitive)


def withdraw_stale(space: Workspace) -> None:
    """Destroys each copy whose original is erased, forgotten, done, replaced, or changed to say something else."""
    for team in teams.ever_joined(space):
        store = team.space.store
        for ids in batched(store.table(Copies).ids(space.store.user), _PAGE, strict=False):
            originals = {memory.id: memory for memory in space.store.memories.by_ids(ids)}
            copies = store.memories.by_ids(ids)
            if stale := [copy for copy in copies if not _still_says(space, team, originals.get(copy.id), copy)]:
                _withdraw(store, stale)
                _record(space, "unshare", [copy.id for copy in stale])


def was_shared(space: Workspace, memory_id: str) -> bool:
    if not teams.has_any(space):
        return False
    return any(entry.action == "share" for entry in space.store.audit.entries(memory_id, 10_000))


def _refusal(space: Workspace, memory: Memory, sensitive: bool) -> str:
    if memory.status != "active" or memory.has_expired(space.store.now()):
        return f"{memory.short_id} is not in effect, so it cannot be shared. `holdover restore` brings it back."
    if memory.origin == "summary":
        return f"{memory.short_id} is a summary of other memories. Share those, one by one."
    if not memory.project:
        return f"{memory.short_id} is personal. To share it, first move it to the project: `edit --scope project`."
    if memory.sensitive and not sensitive:
        return (
            f"{memory.short_id} is about health or money. To share it all the same, add --sensitive (sensitive=True)."
        )
    return ""


def _publish(space: Workspace, team: TeamSpace, memory: Memory) -> Memory:
    from holdover.capture.reconcile import reconciling

    store, now, encoded = team.space.store, space.store.now(), space.store.memories.encoded(memory.id)
    copy = Memory(
        memory.id, memory.type, memory.content, memory.tags, SHARED, "active", memory.importance, _CONFIDENCE, "person",
        now, now, memory.said_at, expires_at=memory.expires_at, sensitive=memory.sensitive, author=space.store.user,
    )  # fmt: skip
    with reconciling(team.space):
        if not team.includes(space.store.user):
            raise NotFoundError("You have just been removed from the team.")
        if not (held := store.memories.by_ids([copy.id])):
            store.memories.add(copy, encoded)
        elif held[0].author == copy.author:
            fields = ("type", "content", "tags", "status", "reason", "replaced_by", "importance", "said_at")
            changes = {name: getattr(copy, name) for name in (*fields, "expires_at", "sensitive")}
            store.memories.update(copy.id, encoded, **changes)
        else:  # an import keeps ids
            raise InputError(f"{held[0].author} has already shared a memory with the id {copy.short_id}.")
        store.audit.record("share", [copy.id])
        _settle(team.space, copy.id)
        return store.memories.get(copy.id)


def _settle(space: Workspace, copy_id: str) -> None:
    """Of two that conflict, the one said later stands. None is merged, or erasing one member's would cut another's."""
    from holdover.capture.drafts import Draft
    from holdover.capture.reconcile import find_related, settle

    copy = space.store.memories.get(copy_id)
    related = find_related(space, Draft(copy, space.store.memories.encoded(copy_id)))
    settle(space, copy, related._replace(doubtful=[]))


def _still_says(space: Workspace, team: TeamSpace, original: Memory | None, copy: Memory) -> bool:
    """A merge that only adds detail leaves the copy true, and so does upkeep's archiving."""
    while original and original.reason == "reworded" and original.replaced_by:
        original = space.store.memories.get(original.replaced_by)
    if not original or not (original.status == "active" or original.reason in DORMANT):
        return False
    if not original.project or team.project not in ("", original.project) or original.sensitive > copy.sensitive:
        return False
    if original.content == copy.content:
        return True
    from holdover.capture.judge import covers

    return "[erased]" not in original.content and covers(original.content, copy.content)


def _withdraw(store: Store, copies: list[Memory]) -> None:
    contents = {copy.id: copy.content for copy in copies}
    with store.writing():
        for copy_id, content in contents.items():
            for copy in store.memories.by_ids([copy_id]):
                if copy.content == content:  # or it has been shared anew since it was read
                    _delete(store, copy)
    store.database.scrub()


def _delete(store: Store, copy: Memory) -> None:
    for earlier in copy.replaces:
        store.memories.update(earlier, replaced_by=copy.replaced_by)
    store.memories.delete(copy.id)
    store.audit.record("unshare", [copy.id])


def _find(space: Workspace, memory_id: str) -> tuple[TeamSpace, Memory]:
    user = space.store.user
    for team in teams.ever_joined(space):
        try:
            copy = team.space.store.memories.get(memory_id)
        except NotFoundError:
            continue
        if copy.author == user or team.includes(user):
            return team, copy
    raise NotFoundError(f"No shared memory has the id {str(memory_id)[:40]!r}.")


def _record(space: Workspace, action: str, memory_ids: list[str]) -> None:
    with space.store.writing():
        space.store.audit.record(action, memory_ids)
