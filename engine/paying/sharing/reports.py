"""What a live run has to tell its budget, of itself and of the runs that it collects for."""

from ....journal.chain import mark_of
from ....journal.events import DayUse, UseReported
from ....journal.store import Journal
from ....projections.folds.shared_budget import SharedBudget
from ....projections.folds.state import State
from .dealing import Report

DaysByMember = dict[str, dict[str, DayUse]]


class Reports:
    def __init__(self, state: State) -> None:
        self._state = state
        self._days_at_joining: dict[int, dict[str, DayUse]] = {}
        """By earlier run, of those that held something then."""

    def follow_earlier_runs(self, budget: SharedBudget, journal: Journal) -> None:
        """Only those of which the journal has all that the budget knows. A stale copy has not."""
        for run, membership in self._state.allowances.by_run.items():
            member = budget.members.get(membership.joined.member)
            if member is None or not member.has_told_all:
                continue
            holds_something = any(use.held for use in membership.days.values())
            if holds_something and member.as_of and journal.has(member.as_of):
                self._days_at_joining[run] = dict(membership.days)

    def collected(self) -> DaysByMember:
        """The days of earlier runs that have changed since this one joined."""
        changed: DaysByMember = {}
        for run, before in self._days_at_joining.items():
            membership = self._state.allowances.by_run[run]
            days = {day: use for day, use in membership.days.items() if before.get(day) != use}
            if days:
                changed[membership.joined.member] = days
        return changed

    def latest(self, in_flight: int) -> Report:
        """It may be given to the budget once all that has been appended is on disk."""
        membership = self._state.allowances.current
        assert membership is not None
        as_of = mark_of(self._state.head)
        held = sum(use.held for use in membership.days.values())
        own = UseReported(
            member=membership.joined.member,
            days=dict(membership.days),
            as_of=as_of,
            allowance=membership.allowance,
            in_flight=min(in_flight, held),
        )
        earlier = [UseReported(member, days, as_of) for member, days in self.collected().items()]
        return Report(own, earlier)
