"""The ledger: one entry for each attempt.

    started -> open -> settled | void | unknown      (completed)
                    -> unknown                       (abandoned)
    open | unknown  -> settled                       (reconciled)

An entry that is open or unknown counts at its hold, so the bill is never above the ledger's total,
unless that hold was no bound.
"""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import Design, FrozenEndpoint
from ...journal.events import (
    AttemptAbandoned,
    AttemptCompleted,
    AttemptStarted,
    EndpointFrozen,
    HoldBasis,
    JournalCreated,
    Outcome,
    Purpose,
    Reconciled,
    Record,
    RevisionFrozen,
    RunStarted,
    UnitWritten,
)
from ...journal.prices import DAY_MS
from ...journal.usage import Usage


class Entry(Struct, frozen=True, gc=False):
    attempt: int
    """The position of its start."""
    at: int
    run: int
    revision: int
    call: str
    purpose: Purpose
    endpoint: str
    hold: int | None
    hold_tokens: int
    retry: bool
    """An earlier attempt was made for the same call."""
    outcome: Outcome | Literal["open"] = "open"
    cost: int | None = None
    usage: Usage | None = None
    credits: Decimal | None = None
    ms: int = 0
    """It means nothing for an item of a batch; see `latency`."""
    served_model: str | None = None
    completed: int | None = None
    """The position of its completion."""
    hold_basis: HoldBasis = "bound"
    batch: str | None = None
    """The label of the batch that it went in."""
    collected_at: int | None = None
    """When its batch's result was saved."""

    @property
    def latency(self) -> int | None:
        """In milliseconds. No provider says how long an item of a batch took."""
        return self.ms if self.batch is None else None

    @property
    def billed_by(self) -> int:
        """The latest time that its provider may put on it. A batch runs for at most a day."""
        if self.batch is None:
            return self.at + self.ms
        expiry = self.at + DAY_MS
        return min(self.collected_at or expiry, expiry)

    @property
    def committed(self) -> int:
        """What it counts for against a dollar limit."""
        return self._cost_or_hold() or 0

    @property
    def unpriced(self) -> bool:
        return self._cost_or_hold() is None

    @property
    def overran(self) -> bool:
        """It was charged more than its hold."""
        return self.cost is not None and self.hold is not None and self.cost > self.hold

    def _cost_or_hold(self) -> int | None:
        if self.outcome == "settled":
            return self.cost
        if self.outcome == "void":
            return 0
        return self.hold


class EntryChange(Struct, frozen=True, gc=False):
    """What an event did to an entry."""

    before: Entry | None
    """None when the attempt has just started."""
    after: Entry


class Ledger(Struct):
    journal_id: str = ""
    journal_name: str = ""
    experiments: dict[int, str] = {}
    """By run, the name of the file that it ran. Several files can share a journal."""
    entries: dict[int, Entry] = {}
    """By attempt, in the order that they started."""
    endpoints: dict[str, FrozenEndpoint] = {}
    """By digest."""
    calls_tried: set[str] = set()
    run: int = 0
    """With `revision`, what the next attempt is booked to."""
    revision: int = 0
    rounds: dict[int, str] = {}
    """By revision, for those that are rounds."""

    def apply(self, record: Record) -> EntryChange | None:
        event = record.event
        # The commonest events come first, since `spend` does little else than run this.
        match event:
            case UnitWritten():
                pass
            case AttemptStarted():
                return self._start(event, record)
            case AttemptCompleted():
                return self._complete(event, record)
            case AttemptAbandoned():
                # The provider may have finished and billed it, so the hold is never released.
                return self._update(replace(self.entries[event.attempt], outcome="unknown"))
            case Reconciled():
                entry = self.entries[event.attempt]
                usage = event.usage or entry.usage
                return self._update(replace(entry, outcome="settled", cost=event.cost, usage=usage))
            case RunStarted():
                self.run = event.run
                self.revision = event.revision
                self.experiments[event.run] = event.experiment or self.journal_name
            case RevisionFrozen():
                self.endpoints |= event.endpoints
                if isinstance(event.design, Design) and event.design.round:
                    self.rounds[event.revision] = event.design.round
            case EndpointFrozen():
                self.endpoints[event.digest] = event.endpoint
            case JournalCreated():
                self.journal_id = event.id
                self.journal_name = event.name
            case _:
                pass
        return None

    def _start(self, event: AttemptStarted, record: Record) -> EntryChange:
        entry = Entry(
            attempt=record.position,
            at=record.at,
            run=self.run,
            revision=self.revision,
            call=event.call,
            purpose=event.purpose,
            endpoint=event.endpoint,
            hold=event.hold,
            hold_tokens=event.hold_tokens,
            retry=event.call in self.calls_tried,
            hold_basis=event.hold_basis,
            batch=event.batch,
        )
        self.calls_tried.add(event.call)
        return self._update(entry)

    def _complete(self, event: AttemptCompleted, record: Record) -> EntryChange:
        started = self.entries[event.attempt]
        entry = replace(
            started,
            outcome=event.outcome,
            cost=event.cost,
            usage=event.usage,
            credits=event.credits,
            ms=event.ms,
            served_model=event.served_model,
            completed=record.position,
            collected_at=record.at if started.batch else None,
        )
        return self._update(entry)

    def _update(self, entry: Entry) -> EntryChange:
        change = EntryChange(self.entries.get(entry.attempt), entry)
        self.entries[entry.attempt] = entry
        return change

    def endpoint_of(self, entry: Entry) -> FrozenEndpoint:
        """To read its reply with. A priced model's `max_usd` is not frozen, but is in its holds."""
        endpoint = self.endpoints[entry.endpoint]
        if entry.hold_basis == "max_usd":
            return replace(endpoint, max_usd=entry.hold)
        return endpoint

    def any_batched(self, attempts: Iterable[int]) -> bool:
        return any(self.entries[attempt].batch for attempt in attempts)

    def attempt_id(self, attempt: int) -> str:
        """The name that users and providers know an attempt by."""
        return f"{self.journal_id}-{attempt}"

    def find(self, attempt_id: str) -> Entry | None:
        journal_id, _, number = attempt_id.rpartition("-")
        if journal_id != self.journal_id or not number.isdecimal():
            return None
        return self.entries.get(int(number))
