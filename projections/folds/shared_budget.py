"""What a shared budget's own journal adds up to.

On each day, a member counts for its allowance or for what it has reported, whichever is more. So a
run that crashes before it reports still counts for all that it can have spent. Totals are kept by
day, and a period is a set of days, so `per` can be edited at any time.
"""

from collections.abc import Generator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from ...journal.events import (
    AllowanceGranted,
    BudgetSet,
    DayUse,
    JournalCreated,
    Leaving,
    Mark,
    MemberJoined,
    MemberLeft,
    Per,
    Record,
    UseReported,
)
from ...journal.prices import DAY_MS
from .allowances import UNUSED, utc_day


def period_of(day: str, per: Per | None) -> str:
    """Such as "2026-03". Each of its days starts with it, as all days start with ""."""
    if per is None:
        return ""
    return day if per == "day" else day.rpartition("-")[0]


class Member(Struct):
    joined: MemberJoined
    day: str = ""
    allowance: int = 0
    """For that day."""
    in_flight: int = 0
    days: dict[str, DayUse] = {}
    as_of: Mark | None = None
    """Of its last report."""
    left: Leaving | None = None
    has_told_all: bool = False
    """Its reports cover every attempt that it sent, since it ended or was settled."""

    @property
    def spare(self) -> int:
        """Of its allowance, as far as it has said."""
        return max(self.allowance - self.days.get(self.day, UNUSED).total, 0)

    def counts_for(self, day: str) -> int:
        used = self.days.get(day, UNUSED).total
        return used + self.spare if day == self.day else used

    def may_hand_back(self, period: str) -> int:
        """Soon, if it is alive."""
        return self.spare + self.in_flight if self.day.startswith(period) else 0


class SharedBudget(Struct):
    id: str = ""
    name: str = ""
    head: Record | None = None
    latest_day: str = ""
    """For which an allowance was granted."""
    terms: BudgetSet | None = None
    members: dict[str, Member] = {}
    unended: dict[str, Member] = {}
    """Those that have not left, and so are running or have crashed."""
    by_day: dict[str, int] = {}
    """What all the members count for."""

    def __post_init__(self) -> None:
        # Once saved and loaded, these would be apart from the same ones in `members`.
        self.unended = {name: self.members[name] for name in self.unended}

    def apply(self, record: Record) -> None:
        self.head = record
        event = record.event
        match event:
            case JournalCreated():
                self.id = event.id
                self.name = event.name
            case BudgetSet():
                self.terms = event
            case MemberJoined():
                self.members[event.member] = self.unended[event.member] = Member(event)
            case AllowanceGranted():
                self.latest_day = max(self.latest_day, event.day)
                with self._recounting(event.member, event.day) as member:
                    member.day = event.day
                    member.allowance = event.usd
            case UseReported():
                with self._recounting(event.member, *event.days) as member:
                    member.days |= event.days
                    member.allowance = min(event.allowance, member.allowance)
                    member.in_flight = event.in_flight
                    member.as_of = event.as_of
            case MemberLeft():
                self._leave(event)
            case _:
                pass

    def time_at(self, wall_clock: int) -> int:
        """A clock that was set back over midnight must not bring the day before back."""
        midnight = wall_clock - wall_clock % DAY_MS + DAY_MS
        return midnight if self.latest_day == utc_day(midnight) else wall_clock

    def counted(self, period: str) -> int:
        return sum(usd for day, usd in self.by_day.items() if day.startswith(period))

    def room(self, terms: BudgetSet, day: str) -> int:
        """In the period of that day. It is below zero if the budget was lowered, or overrun."""
        return terms.usd - self.counted(period_of(day, terms.per))

    def fits(self, grant: AllowanceGranted) -> bool:
        if self.terms is None or grant.member not in self.unended:
            return False
        more = grant.usd - self.members[grant.member].counts_for(grant.day)
        return more <= max(self.room(self.terms, grant.day), 0)

    def _leave(self, event: MemberLeft) -> None:
        with self._recounting(event.member) as member:
            if event.how == "written_off" and member.day:
                use = member.days.get(member.day, UNUSED)
                member.days[member.day] = replace(use, held=use.held + member.spare)
                for day, use in member.days.items():
                    member.days[day] = DayUse(use.settled, use.unknown + use.held)
            member.allowance = 0
            member.in_flight = 0
            member.left = event.how
            member.has_told_all |= event.how != "written_off"
        self.unended.pop(event.member, None)

    @contextmanager
    def _recounting(self, name: str, *days: str) -> Generator[Member]:
        """For a change to a member on these days, or on the day of its allowance."""
        member = self.members[name]
        before = {day: member.counts_for(day) for day in (member.day, *days) if day}
        yield member
        for day, usd in before.items():
            self.by_day[day] = self.by_day.get(day, 0) + member.counts_for(day) - usd
