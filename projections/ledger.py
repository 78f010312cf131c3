"""The ledger: one entry for each attempt.

    started -> open -> settled | void | unknown      (completed)
                    -> unknown                       (abandoned)
    open | unknown  -> settled                       (reconciled)

An entry that is open or unknown counts at its hold, so the bill is never above the ledger's total.
"""

from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..journal.events import (
    AttemptAbandoned,
    AttemptCompleted,
    AttemptStarted,
    JournalCreated,
    Outcome,
    Purpose,
    Reconciled,
    Record,
    RevisionFrozen,
    RunStarted,
    UnitWritten,
)
from ..journal.revision import FrozenEndpoint
from ..journal.usage import Usage


class Entry(Struct, frozen=True, gc=False):
    attempt: int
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
    served_model: str | None = None
    completed: int | None = None
    """The position of its completion."""

    @property
    def committed(self) -> int:
        """What it counts for against a dollar limit."""
        if self.outcome == "void":
            return 0
        return (self.cost if self.outcome == "settled" else self.hold) or 0

    @property
    def unpriced(self) -> bool:
        return self.outcome != "void" and (self.cost if self.outcome == "settled" else self.hold) is None

    @property
    def overran(self) -> bool:
        return self.cost is not None and self.hold is not None and self.cost > self.hold


Change = tuple[Entry | None, Entry]
"""An entry before and after an event."""


class Ledger:
    def __init__(self) -> None:
        self.journal_id = ""
        self.entries: dict[int, Entry] = {}
        self.endpoints: dict[str, FrozenEndpoint] = {}
        self._calls: set[str] = set()
        self._run = self._revision = 0

    def apply(self, record: Record) -> Change | None:
        before = None
        match event := record.event:
            case AttemptStarted():
                after = Entry(
                    record.position,
                    record.at,
                    self._run,
                    self._revision,
                    event.call,
                    event.purpose,
                    event.endpoint,
                    event.hold,
                    event.hold_tokens,
                    event.call in self._calls,
                )
                self._calls.add(event.call)
            case AttemptCompleted():
                before = self.entries[event.attempt]
                after = replace(
                    before,
                    outcome=event.outcome,
                    cost=event.cost,
                    usage=event.usage,
                    credits=event.credits,
                    ms=event.ms,
                    served_model=event.served_model,
                    completed=record.position,
                )
            case UnitWritten():  # The commonest of the rest.
                return None
            case AttemptAbandoned():
                # The provider may have finished and billed it, so the hold is never released.
                before = self.entries[event.attempt]
                after = replace(before, outcome="unknown")
            case Reconciled():
                before = self.entries[event.attempt]
                after = replace(before, outcome="settled", cost=event.cost, usage=event.usage or before.usage)
            case RunStarted():
                self._run, self._revision = event.run, event.revision
                return None
            case RevisionFrozen():
                self.endpoints |= event.endpoints
                return None
            case JournalCreated():
                self.journal_id = event.id
                return None
            case _:
                return None
        self.entries[after.attempt] = after
        return before, after

    def attempt_id(self, attempt: int) -> str:
        return f"{self.journal_id}-{attempt}"

    def find(self, attempt_id: str) -> Entry | None:
        prefix, _, number = attempt_id.rpartition("-")
        return self.entries.get(int(number)) if prefix == self.journal_id and number.isdecimal() else None
