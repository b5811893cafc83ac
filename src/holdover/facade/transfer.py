"""The methods that bring things in, and take them out."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from holdover.facade.opened import Opened

if TYPE_CHECKING:
    from holdover.upkeep.importing import ImportReport
    from holdover.upkeep.importing.files import Importable, Imported


class Transfer(Opened):
    def import_from(
        self,
        *sources: Importable,
        dry_run: bool = False,
        progress: Callable[[int, int], None] | None = None,
        conversations_only: bool = False,
    ) -> Imported:
        """Files, folders, archives or binary streams, in any format that Holdover reads. It is safe to repeat."""
        from holdover.upkeep.importing.files import import_from

        return import_from(self._space, sources, dry_run, progress, conversations_only)

    def import_transcripts(
        self, path: str | os.PathLike[str], progress: Callable[[int, int], None] | None = None
    ) -> ImportReport:
        """Claude Code sessions, from a file or a folder. They are searchable by keyword at once; `work` embeds them."""
        from holdover.upkeep.importing import import_transcripts

        return import_transcripts(self._space, Path(path).expanduser(), progress)
