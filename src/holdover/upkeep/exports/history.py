"""Takes in an export's sessions and turns. What is here already stays as it is, so a blank turn stays blank."""

from holdover.capture import intake
from holdover.memory import Turn
from holdover.sources.records import SessionRecord, TurnRecord
from holdover.upkeep.exports.arrival import Arrival
from holdover.upkeep.exports.erasures import Erasures
from holdover.upkeep.exports.memories import EXCLUDED
from holdover.upkeep.exports.places import Places


class History:
    def __init__(self, arrival: Arrival, places: Places, erasures: Erasures) -> None:
        self._arrival, self._places, self._erasures = arrival, places, erasures
        self._keeps_text = arrival.space.settings.history

    def take(self) -> None:
        if not self._arrival.run.dry_run:
            for sessions in self._arrival.batches(SessionRecord):
                self._take_sessions(sessions)
        for turns in self._arrival.batches(TurnRecord):
            self._take_turns(turns)

    def _take_sessions(self, sessions: list[SessionRecord]) -> None:
        arrival = self._arrival
        with arrival.writing():
            erased = arrival.rows.erased([session.id for session in sessions])
            for session in sessions:
                if session.id in erased or self._places.is_excluded(session.project):
                    continue
                # Were it live, the file could have any transcript on this machine read.
                row = session.row() | {"project": self._places.name(session.project), "live": False}
                if not self._keeps_text or session.id in self._erasures.sessions:
                    row |= {"files": [], "todos": {}}
                arrival.rows.add(session.table, row)

    def _take_turns(self, records: list[TurnRecord]) -> None:
        arrival, store = self._arrival, self._arrival.store
        new = self._new(records)
        arrival.run.projects.update(turn.project for turn, _ in new if turn.content)
        if arrival.run.dry_run:
            arrival.run.turns += sum(bool(turn.content) for turn, _ in new)
            return
        encodings = arrival.space._replace(model="none").encode([turn.content for turn, _ in new])
        with arrival.writing():
            for (turn, is_captured), encoded in zip(new, encodings, strict=True):
                if store.turns.add(turn, encoded if turn.content else None):
                    arrival.run.turns += bool(turn.content)
                    if is_captured:
                        store.turns.claim_for_capture(turn.key)

    def _new(self, records: list[TurnRecord]) -> list[tuple[Turn, bool]]:
        """Each with whether capture has seen it."""
        arrival, places, new = self._arrival, self._places, []
        keys = list({key for record in records for key in (record.key, places.key(record))})
        here, erased = arrival.store.turns.captured(keys), arrival.rows.erased(keys)
        for record in records:
            is_erased, key = self._erasures.takes_turn(record), places.key(record)
            if places.is_excluded(record.project):
                arrival.skip(EXCLUDED, record)
            elif {record.key, key} & erased:
                arrival.skip("turn that has been erased here", record)
            elif record.key in here or key in here:
                arrival.skip("turn that is here already", record)
            else:
                content, project = self._text(record, is_erased), places.name(record.project)
                turn = Turn(record.id, record.role, content, record.at, record.session, project, key, record.name)
                new.append((turn._replace(attended=record.attended), record.captured or is_erased))
        return new

    def _text(self, record: TurnRecord, is_erased: bool) -> str:
        if record.kept and (is_erased or not self._keeps_text):
            reason = "turn that has been erased here" if is_erased else "turn whose text is not kept, as history is off"
            self._arrival.skip(reason, record)
        elif record.kept:
            text = record.content if self._arrival.run.dry_run else intake.clean(record.content)
            return self._erasures.from_turn(text)
        return ""
