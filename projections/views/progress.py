"""A run while it is going: what it has done, what it has spent, and how long is left."""

from collections import Counter
from collections.abc import Callable, Mapping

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


class AwaitedBatch(Struct, frozen=True, kw_only=True):
    id: str | None
    """None while it is being looked for."""
    model: str
    calls: int
    finished: int
    """As the provider last said. Anthropic says 0 until the end."""
    sent: int
    """Unix time in milliseconds."""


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
    unmetered: bool = False
    """Some of the experiment's own code may be spending what is not seen."""
    in_flight: int
    retries: int
    ungraded: int
    seconds_left: float | None
    batches: tuple[AwaitedBatch, ...] = ()


class RunProgress:
    """Made before a run starts, and given each of its records after the state has had it.

    It keeps running totals, so that an update does not have to go through the ledger. Its counts
    are of this run, and its dollars are of the whole journal, as the lifetime limit is.
    """

    def __init__(self, state: State, planned: Mapping[Role, int], unmetered: bool = False) -> None:
        """`unmetered` is what the plan knew."""
        self._unmetered = unmetered
        self._state = state
        self._planned = planned
        self._settled_before = sum(each.cost for each in state.subtotals.by_kind.values())
        self._settled = self._settled_before
        self._holds = {entry.attempt: entry.hold or 0 for entry in state.ledger.open_entries()}
        """By attempt, for those that are open."""
        self._finished: Counter[Role] = Counter(dict.fromkeys(planned, 0))
        self._unpriced = False
        self._units = 0
        self._retries = 0
        self._ungraded = 0
        self._has_batches = bool(state.batches.open)
        self.finished_in_batch: Callable[[str], int] = lambda _label: 0
        """It is no part of the journal, so the run provides it."""

    @property
    def batches(self) -> tuple[AwaitedBatch, ...]:
        return tuple(
            AwaitedBatch(
                id=batch.id,
                model=self._state.ledger.endpoints[batch.endpoint].model,
                calls=len(batch.attempts),
                finished=self.finished_in_batch(batch.label),
                sent=batch.sent,
            )
            for batch in self._state.batches.open.values()
            if batch.sending
        )

    @property
    def settled_in_run(self) -> Usd:
        return to_usd(self._settled - self._settled_before)

    def apply(self, record: Record) -> None:
        event = record.event
        match event:
            case AttemptStarted():
                self._holds[record.position] = event.hold or 0
                if event.batch:
                    self._has_batches = True
                if event.hold is None:
                    self._unpriced = True
                if self._state.ledger.entries[record.position].retry:
                    self._retries += 1
            case AttemptCompleted():
                del self._holds[event.attempt]
                self._settled += event.cost or 0
                if event.reply is not None:
                    role = self._state.ledger.entries[event.attempt].purpose.role
                    self._finished[role] += 1
            case AttemptAbandoned():
                del self._holds[event.attempt]
            case UnitWritten():
                self._units += 1
                if cause_of(event.unit) is not None:
                    self._ungraded += 1
            case _:
                pass

    def update(self, seconds: float) -> ProgressUpdate:
        """`seconds` is how long the run has been going."""
        calls: dict[Role, tuple[int, int]] = {}
        calls_left = 0
        for role, finished in self._finished.items():
            # A run can make more calls than its plan foresaw.
            planned = max(finished, self._planned.get(role, 0))
            calls_left += planned - finished
            if planned:
                calls[role] = (finished, planned)
        all_finished = self._finished.total()

        used = self._state.budget.used().usd
        limit = self._state.budget.lifetime_usd
        held = sum(self._holds.values())
        has_a_pace = all_finished > 0 and not self._has_batches
        return ProgressUpdate(
            calls=calls,
            units=self._units,
            settled_usd=to_usd(self._settled),
            unknown_usd=to_usd(used - held - self._settled),
            held_usd=to_usd(held),
            limit_usd=to_usd(limit),
            share_of_limit=used / limit if limit else None,
            unpriced=self._unpriced,
            unmetered=self._unmetered or bool(self._state.own_code.unmetered()),
            in_flight=len(self._holds) - len(self._state.batches.waiting),
            retries=self._retries,
            ungraded=self._ungraded,
            seconds_left=seconds * calls_left / all_finished if has_a_pace else None,
            batches=self.batches,
        )
