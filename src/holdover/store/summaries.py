"""The links from memories to the summaries that they are part of. `Memories` drops a summary that is out of date."""

from collections.abc import Sequence

from holdover.store.database import Table, listed


class Summaries(Table):
    def link(self, summary_id: str, source_ids: Sequence[str]) -> None:
        for source_id in source_ids:
            self._update("memories", "id", source_id, {"summarised_by": summary_id})

    def of(self, source_ids: Sequence[str]) -> dict[str, str]:
        """The summary's id, for each of them that is part of one."""
        marks, values = listed(source_ids)
        rows = self._rows(f"SELECT id, summarised_by FROM memories WHERE user_id = :user AND id IN ({marks})", **values)
        return {source_id: summary_id for source_id, summary_id in rows if summary_id}

    def ids(self) -> list[str]:
        sql = "SELECT DISTINCT summarised_by FROM memories WHERE user_id = :user AND summarised_by IS NOT NULL"
        return [summary_id for (summary_id,) in self._rows(sql)]
