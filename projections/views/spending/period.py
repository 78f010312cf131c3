"""A span of whole days, in UTC. An attempt belongs to the day on which it started."""

from datetime import date
from typing import TypeVar

from msgspec import UNSET, Struct
from msgspec.structs import replace

from ....journal.prices import DAY_MS
from ...folds.entries import Entries
from ...folds.ledger import Ledger
from ...folds.state import State
from .spend import Spend

AnySpend = TypeVar("AnySpend", bound=Spend)

_FIRST_DAY_OF_1970 = date(1970, 1, 1).toordinal()


class Period(Struct, frozen=True):
    """Both ends are included."""

    since: date | None = None
    until: date | None = None

    @property
    def is_all_time(self) -> bool:
        return self.since is None and self.until is None

    def includes(self, at: int) -> bool:
        day = date.fromordinal(_FIRST_DAY_OF_1970 + at // DAY_MS)
        return (self.since or date.min) <= day <= (self.until or date.max)

    def part_of(self, ledger: Ledger) -> Ledger:
        if self.is_all_time:
            return ledger
        entries = Entries.of(entry for entry in ledger.entries.values() if self.includes(entry.at))
        return replace(ledger, entries=entries)

    def unmetered_in(self, state: State) -> list[str]:
        """The names of the unmetered arms and graders, unless no work was done in the period."""
        days = state.subtotals.days_with_units
        if self.is_all_time or any(self.includes(day * DAY_MS) for day in days):
            return state.own_code.names()
        return []

    def noted_in(self, spend: AnySpend) -> AnySpend:
        since = self.since.isoformat() if self.since else UNSET
        until = self.until.isoformat() if self.until else UNSET
        return replace(spend, since=since, until=until)
