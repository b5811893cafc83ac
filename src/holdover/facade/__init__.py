"""The library's one entry point. It wires the parts together, and holds no logic.

The parts that need numpy or the model are imported by the methods that use them: a hook must load neither.
"""

from holdover.facade.exporting import Exporting
from holdover.facade.looking import Looking
from holdover.facade.reading import Reading
from holdover.facade.relaying import Relaying
from holdover.facade.rescue import Rescue
from holdover.facade.safekeeping import Safekeeping
from holdover.facade.serving import Serving
from holdover.facade.sharing import Sharing
from holdover.facade.tidying import Tidying
from holdover.facade.transfer import Transfer
from holdover.facade.upkeep import Upkeep
from holdover.facade.writing import Writing

__all__ = ["Holdover", "Rescue"]


class Holdover(
    Writing, Reading, Upkeep, Tidying, Looking, Safekeeping, Transfer, Exporting, Serving, Sharing, Relaying
):
    """One user's memory, seen from one project. Threads may share it, and processes may share its store.

    `store` is a folder, by default HOLDOVER_HOME or ~/.holdover. `project` is a name, or the `Path` of a folder;
    without one, only global memories are read and written. Any setting can be given by name.
    """
