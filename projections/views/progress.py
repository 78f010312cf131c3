"""A run while it is going: what it has done, what it has spent, and how long is left."""

from collections.abc import Mapping

from msgspec import Struct

from ...journal.events import (
    AttemptAbandoned,
    AttemptCompleted,
    AttemptStarted,
    Record,
    Role,
    UnitWritten,
)
from ...journal.money import Usd, to_usd
from ..folds.state import State
from ..folds.units import cause_of


class ProgressUpdate(Struct, frozen=True, kw_only=True):
    calls: dict[Role, tuple[int, int]]
    """Finished and planned, in this run."""
    units: int
    settled_usd: Usd
    unknown_usd: Usd
    held_usd: Usd
    limit_usd: Usd | None
    share_of_limit: float | None
    unpriced: bool
    in_flight: int
    retries: int
    ungraded: int
    seconds_left: float | None


class RunProgress:
    """Made before a run starts, and given each of its records after the state has had it."""

    def __init__(self, state: State, planned: Mapping[Role, int]) -> None:
        self._state, self._planned = state, planned
        entries = state.ledger.entries.values()
        self._settled = self._settled_before = sum([entry.cost or 0 for entry in entries])
        self._open = {
            entry.attempt: entry.hold or 0 for entry in entries if entry.outcome == "open"
        }
        self._finished: dict[Role, int] = dict.fromkeys(planned, 0)
        self._unpriced = False
        self._units = self._retries = self._ungraded = 0

    @property
    def settled_in_run(self) -> Usd:
        return to_usd(self._settled - self._settled_before)

    def apply(self, record: Record) -> None:
        match event := record.event:
            case AttemptStarted():
                self._open[record.position] = event.hold or 0
                self._unpriced |= event.hold is None
                self._retries += self._state.ledger.entries[record.position].retry
            case AttemptCompleted():
                del self._open[event.attempt]
                self._settled += event.cost or 0
                self._finished[self._state.ledger.entries[event.attempt].purpose.role] += (
                    event.reply is not None
                )
            case AttemptAbandoned():
                del self._open[event.attempt]
            case UnitWritten():
                self._units += 1
                self._ungraded += cause_of(event.unit) is not None
            case _:
                pass

    def update(self, seconds: float) -> ProgressUpdate:
        """`seconds` is how long the run has been going."""
        budget = self._state.budget
        used, held, limit = budget.used().usd, sum(self._open.values()), budget.lifetime_usd
        calls: dict[Role, tuple[int, int]] = {
            role: (done, max(done, self._planned[role])) for role, done in self._finished.items()
        }
        done, planned = (sum(each[part] for each in calls.values()) for part in (0, 1))
        return ProgressUpdate(
            calls={role: counts for role, counts in calls.items() if counts[1]},
            units=self._units,
            settled_usd=to_usd(self._settled),
            unknown_usd=to_usd(used - held - self._settled),
            held_usd=to_usd(held),
            limit_usd=to_usd(limit),
            share_of_limit=used / limit if limit else None,
            unpriced=self._unpriced,
            in_flight=len(self._open),
            retries=self._retries,
            ungraded=self._ungraded,
            seconds_left=seconds * (planned - done) / done if done else None,
        )
