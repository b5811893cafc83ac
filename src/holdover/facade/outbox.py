"""All that a server's client stores: its folders and sessions, and the turns that the server does not have yet."""

import zlib

from holdover.facade import Holdover
from holdover.settings import Reserved, store_folder
from holdover.store.outbox import WaitingTurns
from holdover.upkeep import outbox
from holdover.upkeep.relay import Clone, Parcel

# It reads, redacts and keeps. All else is the server's work.
_ONLY_KEEPING = {
    "history": True, "capture": False, "embedding": False, "rerank": False, "llm": "off", "upkeep": False,
    "backup_days": 0, "database": "",
}  # fmt: skip


class Outbox(Holdover):
    """An encrypted file for each server, so that nothing meant for one goes to another."""

    def __init__(self, server: str, interface: str, lock_seconds: float) -> None:
        user = Reserved(f"outbox-{zlib.crc32(server.encode()):08x}")
        given = _ONLY_KEEPING | {"lock_seconds": lock_seconds}
        super().__init__(store_folder(), user, model="none", interface=interface, **given)  # type: ignore[arg-type]

    def clone(self, project: str | None) -> Clone | None:
        return outbox.clone_of(self._space, project) if project else None

    def local_names(self, project: str) -> list[str]:
        """What a project of the server's is called here."""
        return [each.project for each in self._store.checkouts.all() if each.remote == project]

    def waiting(self) -> int:
        return self._store.table(WaitingTurns).count()

    def next_parcel(self) -> Parcel | None:
        return outbox.next_parcel(self._space)

    def drop(self, parcel: Parcel) -> None:
        outbox.drop(self._space, parcel)

    def has_private_prompt(self, session: str, latest: str) -> bool:
        return outbox.has_private_prompt(self._space, session, latest)

    def scrub(self) -> None:
        """After an erasure: a session's todos may repeat the words."""
        with self._store.writing():
            self._store.table(WaitingTurns).drop_todos()
        self._store.database.scrub()

    def marks(self, session: str) -> set[str]:
        """What the hooks of one session, in their several processes, have noted for each other."""
        return self._store.sessions.shown(session)

    def mark(self, session: str, *names: str) -> None:
        """In place of its earlier marks."""
        with self._store.if_writable(), self._store.writing(bookkeeping=True):
            self._store.sessions.clear_shown(session)
            self._store.sessions.mark_shown(session, names)
