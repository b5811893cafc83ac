"""The methods that keep the active memories few and sharp."""

from typing import TYPE_CHECKING

from holdover.errors import InputError
from holdover.facade.opened import Opened

if TYPE_CHECKING:
    from holdover.upkeep.tidy.past import Undone
    from holdover.upkeep.tidy.report import TidyReport


class Tidying(Opened):
    def tidy(self, *, dry_run: bool = False, llm: bool | None = None) -> TidyReport:
        """In all of the user's projects. `llm` forces or skips the weekly pass. A dry run calls no language model."""
        from holdover.upkeep.tidy import run

        if llm and not self.settings.has_llm:
            raise InputError("No language model is on. `holdover config llm PROVIDER` turns one on.")
        return run.dry_run(self._space) if dry_run else run.tidy(self._space, llm)

    def undo_tidy(self, run: str | None = None) -> Undone:
        """By default, the latest run that changed a memory."""
        from holdover.upkeep.tidy import past

        return past.undo(self._space, run)

    def tidy_reports(self) -> list[TidyReport]:
        """The runs on record, newest first and without their changes."""
        from holdover.upkeep.tidy import past

        return past.reports(self._space)

    def tidy_report(self, run: str) -> TidyReport:
        from holdover.upkeep.tidy import past

        return past.report(self._space, run)
