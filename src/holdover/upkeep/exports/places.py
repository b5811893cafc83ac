"""Which project here each project of an export is. As with folders, that goes by the repository and not the name."""

from collections import Counter
from itertools import count

from holdover.capture.intake import turn_key
from holdover.sources.records import CheckoutRecord, MemoryRecord, SessionRecord, TurnRecord
from holdover.sources.repository import main_folder
from holdover.store.checkouts import Checkout
from holdover.upkeep.exports.arrival import Arrival
from holdover.upkeep.projects import is_excluded, is_excluded_folder


class Places:
    def __init__(self, arrival: Arrival) -> None:
        self._arrival = arrival
        self._checkouts: dict[str, list[Checkout]] = {name: [] for name in arrival.samples}
        for record in arrival.all(CheckoutRecord):
            self._checkouts.setdefault(record.project, []).append(Checkout(**record.row()))
        self._known = arrival.store.checkouts.all()
        self._here = arrival.rows.projects() | {each.project for each in self._known}
        self._names: dict[str, str] = {}
        for name in self._checkouts:
            self._names[name] = arrival.space.project or self._name_here(name)
        self._excluded = set(filter(self._is_excluded, self._names))

    def name(self, project: str | None) -> str | None:
        return self._names[project] if project else None

    def is_excluded(self, project: str | None) -> bool:
        return project in self._excluded

    def joined(self) -> set[str]:
        """The projects here that take in more than one of the export's."""
        return {name for name, number in Counter(self._names.values()).items() if number > 1}

    def key(self, turn: TurnRecord) -> str:
        """A caller's turn is known by its project too, and must still be known when it is observed again."""
        name = self.name(turn.project)
        is_rekeyed = name != turn.project and turn.key == turn_key(turn.project, turn.session, turn.id)
        return turn_key(name, turn.session, turn.id) if is_rekeyed else turn.key

    def save(self) -> None:
        """First of all, so that an import that is run again comes to the same names."""
        arrival = self._arrival
        if arrival.space.project or arrival.run.dry_run:
            return
        for name, checkouts in self._checkouts.items():
            if checkouts and not self.is_excluded(name) and not self.was_erased(name):
                with arrival.writing():
                    for checkout in checkouts:
                        arrival.rows.add("checkouts", checkout._replace(project=self._names[name])._asdict())

    def _name_here(self, name: str) -> str:
        theirs = self._checkouts[name]
        kin = [
            (kinship, known.project == name, known.project)
            for known in self._known
            for checkout in theirs
            if (kinship := _kinship(known, checkout)) and not (kinship == 1 and self._is_set_apart(known, name))
        ]
        if kin:
            return max(kin)[-1]
        if name not in self._here:
            return self._renamed(name) or name
        if not theirs or all(known.project != name for known in self._known):
            return name
        taken = {*self._here, *self._checkouts, *self._names.values()}
        return next(free for number in count(2) if (free := f"{name}-{number}") not in taken)

    def _is_set_apart(self, known: Checkout, name: str) -> bool:
        """Two clones of one remote that the export has as two projects stay two."""
        return any(
            known.project == other or any(_kinship(known, each) == 2 for each in checkouts)
            for other, checkouts in self._checkouts.items()
            if other != name and any(_kinship(known, each) for each in checkouts)
        )

    def _renamed(self, name: str) -> str | None:
        """A project with no folder that has been renamed since is found by what it holds."""
        arrival = self._arrival
        samples = arrival.samples.get(name, {})
        if isinstance(turn := samples.get(TurnRecord), TurnRecord):
            for other in sorted(self._here):
                key = turn_key(other, turn.session, turn.id)
                if arrival.rows.time_of_turn(key) == turn.at.timestamp() and not arrival.find(TurnRecord, "key", [key]):
                    return other
        if isinstance(record := samples.get(MemoryRecord), MemoryRecord):
            return next((memory.project for memory in arrival.store.memories.by_ids([record.id])), None)
        return None

    def was_erased(self, name: str | None) -> bool:
        """Then the names of its folders, and its marked prompts, must not return either."""
        if not name:
            return False
        samples = self._arrival.samples.get(name, {}).values()
        ids = [record.id for record in samples if isinstance(record, MemoryRecord | SessionRecord)]
        return self._names[name] not in self._here and bool(self._arrival.rows.erased(ids))

    def _is_excluded(self, name: str) -> bool:
        store, settings = self._arrival.store, self._arrival.space.settings
        return any(is_excluded(store, settings, each) for each in (name, self._names[name])) or any(
            is_excluded_folder(settings, main_folder(checkout)) for checkout in self._checkouts[name]
        )


def _kinship(known: Checkout, other: Checkout) -> int:
    """2 for the same folder, 1 for a clone or a copy. The folders may be another machine's, so none is looked at."""
    if (known.folder, known.stamp) == (other.folder, other.stamp):
        return 2
    if known.remote or other.remote:
        return int(known.remote == other.remote)
    return int(bool(known.lineage) and known.lineage == other.lineage)
