"""The one fork in search: on PostgreSQL, a large table's rows are nominated by its HNSW index, not by a scan."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdover.store.index.arrays import Mask, Scores, Slots
from holdover.store.index.vectors import Probe, Vectors
from holdover.store.neighbours import Graph

# The index knows only the user. A filter that keeps less than this of their rows would throw most of its answer away.
_LEAST_SHARE = 0.5


class ByChange(NamedTuple):
    slots: Slots
    changes: NDArray[np.int64]  # ascending


class GraphProbe(Probe):
    def __init__(self, vectors: Vectors, direction: Scores, graph: Graph, embedder: str, rows: ByChange) -> None:
        super().__init__(vectors, direction, len(rows.slots))
        self._graph, self._embedder, self._rows = graph, embedder, rows

    def _nominated(self, among: Mask, count: int) -> Slots:
        """The scan stands in for whatever the index cannot give: rows that it has yet to take, or too few."""
        if (share := np.count_nonzero(among) / len(among)) < _LEAST_SHARE:
            return super()._nominated(among, count)
        found = self._graph.nearest(self._embedder, self.direction > 0, int(count / share))
        slots, changes = self._rows
        places = changes.searchsorted(found.changes).clip(max=len(changes) - 1)
        indexed = slots[places[changes[places] == found.changes]]  # another server may be ahead of this one
        if len(indexed := indexed[among[indexed]]) < count // 2:
            return super()._nominated(among, count)
        later = slots[changes.searchsorted(found.read_to, "right") :]
        if len(later := later[among[later]]) > count:
            later = super()._nominated(np.isin(np.arange(len(among)), later), count)
        return np.union1d(indexed, later)
