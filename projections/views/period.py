"""A span of whole days, in UTC. An attempt belongs to the day on which it started."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import TypeVar

from msgspec import UNSET, Struct
from msgspec.structs import replace

from ...journal.events import Record, UnitWritten
from ...journal.prices import DAY_MS
from ..folds.entries import Entries
from ..folds.ledger import Ledger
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

    def noted_in(self, spend: AnySpend) -> AnySpend:
        since = self.since.isoformat() if self.since else UNSET
        until = self.until.isoformat() if self.until else UNSET
        return replace(spend, since=since, until=until)


class WorkInPeriod:
    """Unmetered code leaves no attempts, so only its units say whether it ran in a period."""

    def __init__(self, period: Period) -> None:
        self._period = period
        self.was_seen = period.is_all_time

    def watching(self, records: Iterable[Record]) -> Iterable[Record]:
        return records if self.was_seen else self._watch(records)

    def _watch(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if not self.was_seen and isinstance(record.event, UnitWritten):
                self.was_seen = self._period.includes(record.at)
            yield record
