"""A journal's own side of its shared budgets: what each run was allowed, and what it used.

An attempt belongs to the run that started it, and to the UTC day on which it did, whenever and by
whomever it is settled. Admission asks here before each attempt, and so does `verify`.
"""

from functools import lru_cache
from typing import ClassVar

from msgspec import Struct

from ...journal.events import AllowanceChanged, BudgetJoined, DayUse, Mark, RunStarted
from ...journal.prices import DAY_MS
from ..formatting import timestamp
from .fold import EventContext, Fold, Handlers
from .ledger import Entry, EntryChange

UNUSED = DayUse()


def utc_day(at: int) -> str:
    """Such as "2026-03-31", for Unix time in milliseconds."""
    return _date_of(at // DAY_MS)


@lru_cache(maxsize=8)
def _date_of(days_since_1970: int) -> str:
    return timestamp(days_since_1970 * DAY_MS).partition("T")[0]


class Membership(Struct):
    """One run under a budget."""

    joined: BudgetJoined
    day: str = ""
    allowance: int = 0
    """For that day. There is none for any other."""
    days: dict[str, DayUse] = {}
    granted_at: Mark | None = None
    """Of its last grant."""

    def used(self, day: str) -> int:
        return self.days.get(day, UNUSED).total

    def spare(self, day: str) -> int:
        """It is below zero after a cost above its hold."""
        allowance = self.allowance if day == self.day else 0
        return allowance - self.used(day)


class Allowances(Fold):
    by_run: dict[int, Membership] = {}
    current: Membership | None = None
    """That of the last run."""
    named: BudgetJoined | None = None
    """The last budget to be joined, unless something was bought outside it since."""

    def __post_init__(self) -> None:
        # Once saved and loaded, the two would be separate objects.
        if self.current is not None:
            self.current = next(reversed(self.by_run.values()))

    @property
    def has_holds(self) -> bool:
        return any(use.held for each in self.by_run.values() for use in each.days.values())

    def _run_started(self, _event: RunStarted, _: EventContext) -> None:
        self.current = None

    def _joined(self, event: BudgetJoined, context: EventContext) -> None:
        self.current = Membership(event)
        self.by_run[context.ledger.run] = self.current
        self.named = event

    def _allowance_changed(self, event: AllowanceChanged, _: EventContext) -> None:
        assert self.current is not None
        self.current.day = event.day
        self.current.allowance = event.usd
        self.current.granted_at = event.granted_at or self.current.granted_at

    def _entry_changed(self, change: EntryChange, context: EventContext) -> None:
        entry = change.after
        if not self.by_run or context.ledger.endpoints[entry.endpoint].simulated:
            return
        membership = self.by_run.get(entry.run)
        if membership is None:
            if change.before is None:
                self.named = None
            return
        day = utc_day(entry.at)
        use = membership.days.get(day, UNUSED)
        old = _use_of(change.before) if change.before else UNUSED
        new = _use_of(entry)
        membership.days[day] = DayUse(
            settled=use.settled + new.settled - old.settled,
            unknown=use.unknown + new.unknown - old.unknown,
            held=use.held + new.held - old.held,
        )

    HANDLERS: ClassVar[Handlers] = {
        RunStarted: _run_started,
        BudgetJoined: _joined,
        AllowanceChanged: _allowance_changed,
        EntryChange: _entry_changed,
    }


def _use_of(entry: Entry) -> DayUse:
    if entry.outcome == "open":
        return DayUse(held=entry.committed)
    if entry.outcome == "unknown":
        return DayUse(unknown=entry.committed)
    return DayUse(settled=entry.committed)
