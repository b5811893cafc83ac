"""Reviews, tags, projects, tidying and the state of the store, on the server."""

from typing import Any

from holdover import HoldoverError, InputError, Review, Tag
from holdover.interfaces.remote.calls import Calls, segment
from holdover.memory import Project
from holdover.text.lines import counted
from holdover.upkeep.doctor.findings import Check, Finding, fault, note
from holdover.upkeep.status import StoreStatus
from holdover.upkeep.tidy.past import Undone
from holdover.upkeep.tidy.report import TidyReport


class RemoteUpkeep(Calls):
    def reviews(self, *, spot_checks: bool = False) -> list[Review]:
        return list(self._pages(Review, "/reviews", spot_checks=spot_checks))

    def resolve(self, review_id: str, **answer: Any) -> None:
        self._send("POST", f"/reviews/{segment(review_id)}", answer)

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

    def checkup(self) -> list[Check]:
        try:
            server = Check("Server", self.status().store, self._call(list[Finding], "GET", "/doctor"))
        except HoldoverError as error:
            problem = fault(str(error), "Check the address, the token and the network.")
            server = Check("Server", "cannot be used", [problem])
        waiting = counted(self.outbox.waiting(), "turn")
        late = note(f"The server does not have {waiting} yet.", "The next session sends them, or run `holdover work`.")
        return [server, Check("Outbox", waiting, [late] * bool(self.outbox.waiting()))]

    def tidy(self, *, dry_run: bool = False, llm: bool | None = None) -> TidyReport:
        if llm:
            raise InputError("A server asks its language model on its own schedule. Leave out --llm.")
        return self._call(TidyReport, "POST", "/tidy", {"dry_run": dry_run})

    def tidy_reports(self) -> list[TidyReport]:
        return self._call(list[TidyReport], "GET", "/tidy")

    def tidy_report(self, run: str) -> TidyReport:
        return self._call(TidyReport, "GET", f"/tidy/{segment(run)}")

    def undo_tidy(self, run: str | None = None) -> Undone:
        if run is None:
            raise InputError("Name the run to undo. `holdover tidy --log` lists them.")
        return self._call(Undone, "POST", f"/tidy/{segment(run)}/undo")
