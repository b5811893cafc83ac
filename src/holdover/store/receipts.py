"""Which requests have been carried out, so that one that is sent again is not. It holds digests and ids, never text."""

from holdover.store.database import Table

KEPT_DAYS = 7


class Receipts(Table):
    def find(self, digest: str) -> tuple[str, str] | None:
        """The request's fingerprint, and the id of the memory that it returned, or ''."""
        sql = "SELECT fingerprint, memory_id FROM receipts WHERE user_id = :user AND digest = :digest AND at > :oldest"
        return next(iter(self._rows(sql, digest=digest, oldest=self._oldest())), None)

    def add(self, digest: str, fingerprint: str, memory_id: str) -> None:
        self._rows("DELETE FROM receipts WHERE user_id = :user AND at <= :oldest", oldest=self._oldest())
        values = {"digest": digest, "fingerprint": fingerprint, "memory_id": memory_id, "at": self._now()}
        self._insert("receipts", values, "ON CONFLICT DO NOTHING")

    def _oldest(self) -> float:
        return self._now() - KEPT_DAYS * 86_400
