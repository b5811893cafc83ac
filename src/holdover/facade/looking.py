"""The methods for a person who is looking the memory over, as the page does."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from holdover.facade.safekeeping import Safekeeping
from holdover.memory import PairKind, Turn, one_of

if TYPE_CHECKING:
    from holdover.recall.browsing import Entry, Life
    from holdover.recall.paging import Page
    from holdover.recall.past_sessions import Exchange, PastSession
    from holdover.recall.preview import Preview
    from holdover.store.backups import Backup
    from holdover.store.marks import Mark
    from holdover.upkeep.overview import Outline, Pulse, Trends


class Looking(Safekeeping):
    def pulse(self) -> Pulse:
        """Cheap enough to ask for every second."""
        from holdover.upkeep.overview import pulse

        return pulse(self._space)

    def outline(self) -> Outline:
        from holdover.upkeep.overview import outline

        return outline(self._space)

    def trends(self, days: int = 30) -> Trends:
        from holdover.upkeep.overview import trends

        return trends(self._space, days)

    def browse(self, query: str = "", cursor: str | None = None, limit: int = 50, **filters: Any) -> Page[Entry]:
        """As `page`, or with a `query` the nearest memories under the same filters. It revives none."""
        from holdover.recall.browsing import browse
        from holdover.recall.paging import Wanted

        return browse(self._space, query, Wanted(**filters), cursor, limit)

    def life(self, memory_id: str) -> Life:
        from holdover.recall.browsing import life

        return life(self._space, memory_id)

    def preview(self, prompt: str) -> Preview:
        """What `context` would give at a session's start, and what it would cut. It changes nothing."""
        from holdover.recall.preview import preview

        return preview(self._space, prompt)

    def marked_prompts(self) -> list[Mark]:
        """This project's evaluation set."""
        from holdover.upkeep import marks

        return marks.listing(self._space)

    def marked_prompt(self, prompt: str) -> Mark | None:
        from holdover.upkeep import marks

        return marks.find(self._space, prompt)

    def mark_prompt(self, prompt: str, memory_ids: Iterable[str] | None) -> None:
        """Say which memories a prompt should be given, which may be none. `None` takes it out of the set."""
        from holdover.upkeep import marks

        marks.mark(self._space, prompt, memory_ids)

    def answer(self, review_id: str, *, accept: bool, relation: PairKind | None = None) -> str:
        """As `resolve`, and returns the id that `undo_answer` takes."""
        from holdover.capture.answers import answer

        return answer(self._space, review_id, accept, relation and one_of(relation, PairKind, "relation"))

    def undo_answer(self, answer_id: str) -> None:
        """Within a day, unless one of its memories has changed since."""
        from holdover.capture.answers import take_back

        take_back(self._space, answer_id)

    def past_sessions(self, skip: int = 0, limit: int = 50, *, all_projects: bool = False) -> Page[PastSession]:
        from holdover.recall import past_sessions

        return past_sessions.listing(self._space, all_projects, skip, limit)

    def session_turns(self, session: str, after: int = 0, limit: int = 50) -> Page[Turn]:
        from holdover.recall import past_sessions

        return past_sessions.turns(self._space, session, after, limit)

    def session_memories(self, session: str) -> Exchange:
        """What it was given, and what it taught."""
        from holdover.recall import past_sessions

        return past_sessions.exchange(self._space, session)

    def back_up_sparingly(self) -> Backup:
        """For a server's clients, who must not be able to fill its disk."""
        from holdover.upkeep.asked_backups import back_up

        return back_up(self._place(), self._store.now)
