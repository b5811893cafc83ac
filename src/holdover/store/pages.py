"""Walks the memories from newest to oldest, at a cost that does not grow with how far along the walk is."""

from collections.abc import Collection
from typing import Any, NamedTuple, get_args

from holdover.memory import MemoryType, Status, Tier
from holdover.store.database import Table, listed

# As `tier_of` has them, from columns that the index of age holds.
_HOT = "(coalesce(last_used_at, 0) >= :hot_since AND used_count >= :hot_uses)"
_LATELY = "(said_at >= :warm_since OR coalesce(last_used_at, 0) >= :warm_since)"
_TIERS = {"hot": _HOT, "warm": f"NOT {_HOT} AND {_LATELY}", "cold": f"NOT {_HOT} AND NOT {_LATELY}"}


class Place(NamedTuple):
    """Neither part ever changes, so a memory cannot move past a reader who is between pages."""

    created_at: float
    id: str


class TierBounds(NamedTuple):
    hot_since: float
    hot_uses: int
    warm_since: float


class Sieve(NamedTuple):
    """None does not filter."""

    status: Status | None
    projects: Collection[str] | None
    type: MemoryType | None
    tier: Tier | None
    bounds: TierBounds


class Pages(Table):
    def after(self, place: Place, sieve: Sieve, limit: int) -> list[Place]:
        """A status at a time, so that each is read in order straight off the index."""
        tail, found = "ORDER BY created_at DESC, id DESC LIMIT :limit", []
        for status in [sieve.status] if sieve.status else get_args(Status):
            found += self._sifted("status = :status", place, sieve, tail, status=status, limit=limit)
        return sorted(found, reverse=True)[:limit]

    def among(self, ids: Collection[str], place: Place, sieve: Sieve) -> list[Place]:
        """For a few memories, which a walk might take long to meet."""
        marks, values = listed(ids, "id")
        return sorted(self._sifted(f"id IN ({marks})", place, sieve, "", **values), reverse=True)

    def count(self, place: Place, sieve: Sieve) -> int:
        """Of one status."""
        return int(self._select("count(*)", "status = :status", place, sieve, "", status=sieve.status)[0][0])

    def _sifted(self, lead: str, place: Place, sieve: Sieve, tail: str, **values: Any) -> list[Place]:
        return list(map(Place._make, self._select("created_at, id", lead, place, sieve, tail, **values)))

    def _select(self, columns: str, lead: str, place: Place, sieve: Sieve, tail: str, **values: Any) -> list[Any]:
        tests = ["(created_at, id) < (:created_at, :id)"]
        tests += [_TIERS[sieve.tier]] if sieve.tier else []
        for column, wanted in {
            "status": sieve.status and [sieve.status],
            "type": sieve.type and [sieve.type],
            "project": sieve.projects,
        }.items():
            if wanted is not None:
                marks, items = listed(wanted, column)
                tests.append(f"CASE WHEN {column} IN ({marks}) THEN 1 END = 1")  # so that no other index is chosen
                values |= items
        sql = f"SELECT {columns} FROM memories WHERE user_id = :user AND {lead} AND {' AND '.join(tests)} {tail}"
        return self._rows(sql, **place._asdict(), **sieve.bounds._asdict(), **values)
