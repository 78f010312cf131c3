"""The ledger's ended attempts, summed as finely as anything but a case or an attempt asks for.

So a total costs the same on any journal, and needs none of the ledger's rows.
"""

from decimal import Decimal
from typing import ClassVar

from msgspec import Struct, field
from msgspec.structs import replace

from ...journal.events import Purpose, UnitWritten
from ...journal.money import to_pico, to_usd
from ...journal.prices import DAY_MS
from ...journal.usage import Usage
from .fold import EventContext, Fold, Handlers
from .ledger import Entry, EntryChange


class Subtotal(Struct, gc=False):
    """Attempts that are alike in all that `_kind_of` names."""

    like: Entry
    """One that is like them all. Its amounts say only which are known."""
    attempts: int = 0
    cost: int = 0
    hold: int = 0
    credits: int = 0
    """In millionths of a millionth, as dollars are."""
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    def as_one_entry(self) -> Entry:
        usage = Usage(
            input=self.input,
            cache_read=self.cache_read,
            cache_write=self.cache_write,
            output=self.output,
            reasoning=self.reasoning,
        )
        entry = replace(self.like, credits=Decimal(to_usd(self.credits)), usage=usage)
        if entry.cost is not None:
            entry = replace(entry, cost=self.cost)
        if entry.hold is not None:
            entry = replace(entry, hold=self.hold)
        return entry

    def add(self, entry: Entry, sign: int) -> None:
        self.attempts += sign
        self.cost += sign * (entry.cost or 0)
        self.hold += sign * (entry.hold or 0)
        if entry.credits is not None:
            self.credits += sign * to_pico(entry.credits)
        if usage := entry.usage:
            self.input += sign * usage.input
            self.cache_read += sign * usage.cache_read
            self.cache_write += sign * usage.cache_write
            self.output += sign * usage.output
            self.reasoning += sign * usage.reasoning


class AboveHolds(Struct, gc=False):
    """What attempts have taken beyond their holds, in all."""

    usd: int = 0
    tokens: int = 0

    def add(self, entry: Entry, sign: int) -> None:
        if entry.outcome == "void":
            return
        self.usd += sign * max(entry.committed - (entry.hold or 0), 0)
        if entry.usage:
            self.tokens += sign * max(entry.usage.total - entry.hold_tokens, 0)


class Subtotals(Fold):
    by_kind: dict[str, Subtotal] = {}
    open: dict[int, Entry] = {}
    """The attempts that are in no subtotal yet."""
    overran: dict[int, Entry] = {}
    above_holds: AboveHolds = field(default_factory=AboveHolds)
    days_with_units: set[int] = set()
    """Counted from 1970. Unmetered code leaves no attempts, so only these say when it ran."""

    def _entry_changed(self, change: EntryChange, _: EventContext) -> None:
        entry = change.after
        if entry.outcome == "open":
            self.open[entry.attempt] = entry
            return
        if self.open.pop(entry.attempt, None) is None and change.before:
            self._count(change.before, -1)
            self.overran.pop(entry.attempt, None)
        self._count(entry, +1)
        if entry.overran:
            self.overran[entry.attempt] = entry

    def _count(self, entry: Entry, sign: int) -> None:
        kind = _kind_of(entry)
        subtotal = self.by_kind.get(kind)
        if subtotal is None:
            subtotal = self.by_kind[kind] = Subtotal(_without_particulars(entry))
        subtotal.add(entry, sign)
        self.above_holds.add(entry, sign)
        if not subtotal.attempts:
            del self.by_kind[kind]

    def _unit_written(self, _event: UnitWritten, context: EventContext) -> None:
        self.days_with_units.add(context.record.at // DAY_MS)

    HANDLERS: ClassVar[Handlers] = {EntryChange: _entry_changed, UnitWritten: _unit_written}


def _kind_of(entry: Entry) -> str:
    """Text and not a tuple, so that the fold can be saved as JSON."""
    purpose = entry.purpose
    who = entry.run, entry.revision, entry.endpoint, purpose.role, purpose.arm, purpose.grader
    how = entry.at // DAY_MS, entry.retry, entry.batch is None, entry.hold_basis
    result = entry.outcome, entry.cost is None, entry.hold is None
    return ascii(who + how + result)


def _without_particulars(entry: Entry) -> Entry:
    purpose = Purpose(entry.purpose.role, arm=entry.purpose.arm, grader=entry.purpose.grader)
    return replace(entry, call="", purpose=purpose, usage=None)
