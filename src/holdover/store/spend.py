"""The tokens spent on a language model, by the person's calendar day."""

from typing import NamedTuple

from holdover.store.database import Table


class Spent(NamedTuple):
    tokens: int
    calls: int


class Spend(Table):
    def reserve(self, tokens: int, cap: int) -> str | None:
        """Counts a call before it is made, so that no two processes can pass the cap together.

        Returns the day to `correct` it under, or none if it does not fit.
        """
        with self._database.transaction():
            if self.on(day := self.today()).tokens + tokens > cap:
                return None
            self._add(day, tokens, 1)
        return day

    def correct(self, day: str, tokens: int) -> None:
        with self._database.transaction():
            self._add(day, tokens, 0)

    def today(self) -> str:
        return self._clock().astimezone().date().isoformat()

    def on(self, period: str) -> Spent:
        """A day, or a month such as 2026-05."""
        sums = "SELECT coalesce(sum(tokens), 0), coalesce(sum(calls), 0) FROM spend"
        return Spent(*map(int, self._rows(f"{sums} WHERE user_id = :user AND day LIKE :days", days=f"{period}%")[0]))

    def _add(self, day: str, tokens: int, calls: int) -> None:
        add = "ON CONFLICT (user_id, day) DO UPDATE SET tokens = spend.tokens + :tokens, calls = spend.calls + :calls"
        self._insert("spend", {"day": day, "tokens": tokens, "calls": calls}, add)
