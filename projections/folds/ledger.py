"""The ledger: one entry for each attempt.

    started -> open -> settled | void | unknown      (completed)
                    -> unknown                       (abandoned)
    open | unknown  -> settled                       (reconciled)

An entry that is open or unknown counts at its hold, so the bill is never above the ledger's total,
unless that hold was no bound.
"""

from collections.abc import Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from ...journal.design import Design, FrozenEndpoint
from ...journal.events import (
    AttemptAbandoned,
    AttemptCompleted,
    AttemptStarted,
    EndpointFrozen,
    JournalCreated,
    Reconciled,
    Record,
    RevisionFrozen,
    RunStarted,
    UnitWritten,
)
from .entries import Entries
from .entry import Entry as Entry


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
    entries: Entries = field(default_factory=Entries)
    endpoints: dict[str, FrozenEndpoint] = {}
    """By digest."""
    calls_tried: set[str] = set()
    """Those that have had no reply. One that has is never tried again."""
    served: dict[str, dict[str, int]] = {}
    """By endpoint, each name that it answered under, with the earliest attempt that had it."""
    run: int = 0
    """With `revision`, what the next attempt is booked to."""
    revision: int = 0
    rounds: dict[int, str] = {}
    """By revision, for those that are rounds."""
    last_reconciled: int = 0
    """The position of the last event to change the cost of an attempt that had ended."""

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
                entry = self.entries[event.attempt]
                return self._update(entry, replace(entry, outcome="unknown"))
            case Reconciled():
                self.last_reconciled = record.position
                entry = self.entries[event.attempt]
                usage = event.usage or entry.usage
                settled = replace(entry, outcome="settled", cost=event.cost, usage=usage)
                return self._update(entry, settled)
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
        self.entries.add(entry)
        return EntryChange(None, entry)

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
        if event.reply is not None:
            self.calls_tried.discard(entry.call)
        if name := event.served_model:
            earliest = self.served.setdefault(entry.endpoint, {})
            earliest[name] = min(earliest.get(name, entry.attempt), entry.attempt)
        return self._update(started, entry)

    def _update(self, before: Entry, after: Entry) -> EntryChange:
        self.entries[after.attempt] = after
        return EntryChange(before, after)

    def endpoint_of(self, entry: Entry) -> FrozenEndpoint:
        """To read its reply with. A priced model's `max_usd` is not frozen, but is in its holds."""
        endpoint = self.endpoints[entry.endpoint]
        if entry.hold_basis == "max_usd":
            return replace(endpoint, max_usd=entry.hold)
        return endpoint

    def open_entries(self) -> list[Entry]:
        return [entry for entry in self.entries.irregular() if entry.outcome == "open"]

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
