"""The method that takes everything out."""

from typing import TYPE_CHECKING

from holdover.facade.opened import Opened
from holdover.upkeep.projects import ProjectGiven

if TYPE_CHECKING:
    from holdover.upkeep.exports.writing import Destination, ExportFormat


class Exporting(Opened):
    def export(
        self, to: Destination, *, format: ExportFormat | None = None, project: ProjectGiven = None
    ) -> dict[str, int]:
        """Writes every project, or the one named, to a path or a binary file. Returns the number of records by kind.

        The format is JSON Lines, or Markdown for a path that ends in `.md`.
        """
        from holdover.upkeep.exports.writing import export

        return export(self._space, to, format, project)
