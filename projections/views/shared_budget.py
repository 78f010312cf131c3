"""Where a shared budget stands, and who has used it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from datetime import date
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from ...journal.events import BudgetSet, MemberJoined, Per
from ...journal.money import Usd, to_usd
from ..folds.allowances import UNUSED
from ..folds.shared_budget import Member, SharedBudget, period_of
from .spending.period import Period

DIMENSIONS = ("experiment", "month", "day", "run")


class Circumstances(Struct, frozen=True):
    """What a budget's journal cannot show."""

    name: str
    terms: BudgetSet
    """As its file now has them."""
    today: str
    alive: Set[str]
    """The members whose processes are."""
    journal_of: Callable[[MemberJoined], str]


class BudgetUse(Struct, frozen=True, kw_only=True):
    settled_usd: Usd
    unknown_usd: Usd
    running_usd: Usd
    """What live runs hold: their open attempts, and the rest of their allowances."""
    crashed_usd: Usd
    """The same of runs that crashed, and have not been settled."""
    awaited_usd: Usd
    """The holds of batches and jobs that have outlasted their runs."""
    total_usd: Usd


class BudgetGroup(BudgetUse, frozen=True, kw_only=True, omit_defaults=True):
    experiment: str | None = None
    journal: str | None = None
    """It tells experiments of one name apart."""
    run: int | None = None
    month: str | None = None
    day: str | None = None


class Holder(Struct, frozen=True):
    experiment: str
    journal: str
    run: int
    day: str
    held_usd: Usd


class BudgetStatus(Struct, frozen=True, kw_only=True):
    budget: str
    limit_usd: Usd
    per: Per | None
    period: str | None
    remaining_usd: Usd
    over_usd: Usd
    """What is used or held beyond the limit, after it was lowered or a cost passed its hold."""
    has_journal: bool
    """If not, no run has used the budget, or else what they used has been lost."""
    used: BudgetUse
    """In this period, as `experiments` are."""
    experiments: list[BudgetGroup]
    running: list[Holder]
    crashed: list[Holder]
    """Those that still hold something, in any period."""


class BudgetSpend(Struct, frozen=True, kw_only=True):
    budget: str
    by: list[str]
    groups: list[BudgetGroup]
    total: BudgetUse


class _Row(Struct, frozen=True):
    """One member's day."""

    member: Member
    day: str
    is_alive: bool

    @property
    def held(self) -> int:
        use = self.member.days.get(self.day, UNUSED)
        return self.member.counts_for(self.day) - use.settled - use.unknown


def budget_status(budget: SharedBudget, seen: Circumstances) -> BudgetStatus:
    period = period_of(seen.today, seen.terms.per)
    all_rows = list(_rows(budget, seen))
    rows = [row for row in all_rows if row.day.startswith(period)]
    holding = [row for row in all_rows if row.held and not row.member.left]
    room = budget.room(seen.terms, seen.today)
    return BudgetStatus(
        budget=seen.name,
        limit_usd=to_usd(seen.terms.usd),
        per=seen.terms.per,
        period=period or None,
        remaining_usd=to_usd(max(room, 0)),
        over_usd=to_usd(max(-room, 0)),
        has_journal=budget.head is not None,
        used=_use(rows),
        experiments=_groups(rows, ["experiment"], seen),
        running=[_holder(row, seen) for row in holding if row.is_alive],
        crashed=[_holder(row, seen) for row in holding if not row.is_alive],
    )


def budget_spend(
    budget: SharedBudget,
    seen: Circumstances,
    by: Sequence[str],
    period: Period,
) -> BudgetSpend:
    first = (period.since or date.min).isoformat()
    last = (period.until or date.max).isoformat()
    rows = [row for row in _rows(budget, seen) if first <= row.day <= last]
    return BudgetSpend(
        budget=seen.name, by=list(by), groups=_groups(rows, by, seen), total=_use(rows)
    )


def _rows(budget: SharedBudget, seen: Circumstances) -> Iterator[_Row]:
    for name, member in budget.members.items():
        for day in sorted({*member.days, member.day}):
            if member.counts_for(day):
                yield _Row(member, day, name in seen.alive and not member.left)


def _holder(row: _Row, seen: Circumstances) -> Holder:
    joined = row.member.joined
    return Holder(joined.experiment, seen.journal_of(joined), joined.run, row.day, to_usd(row.held))


def _groups(rows: Sequence[_Row], by: Sequence[str], seen: Circumstances) -> list[BudgetGroup]:
    grouped: defaultdict[tuple[tuple[str, Any], ...], list[_Row]] = defaultdict(list)
    for row in rows:
        names: dict[str, Any] = {}
        for dimension in by:
            names |= _names(row, dimension, seen)
        grouped[tuple(names.items())].append(row)
    return [BudgetGroup(**asdict(_use(grouped[key])), **dict(key)) for key in sorted(grouped)]


def _names(row: _Row, dimension: str, seen: Circumstances) -> dict[str, Any]:
    if dimension == "month":
        return {"month": period_of(row.day, "month")}
    if dimension == "day":
        return {"day": row.day}
    joined = row.member.joined
    names: dict[str, Any] = {"experiment": joined.experiment, "journal": seen.journal_of(joined)}
    if dimension == "run":
        names["run"] = joined.run
    return names


def _use(rows: Sequence[_Row]) -> BudgetUse:
    settled = unknown = running = crashed = awaited = 0
    for row in rows:
        use = row.member.days.get(row.day, UNUSED)
        settled += use.settled
        unknown += use.unknown
        if row.member.left:
            awaited += row.held
        elif row.is_alive:
            running += row.held
        else:
            crashed += row.held
    return BudgetUse(
        settled_usd=to_usd(settled),
        unknown_usd=to_usd(unknown),
        running_usd=to_usd(running),
        crashed_usd=to_usd(crashed),
        awaited_usd=to_usd(awaited),
        total_usd=to_usd(settled + unknown + running + crashed + awaited),
    )
