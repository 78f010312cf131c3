"""What `verify` checks of shared budgets. Each of the two journals is checked by itself."""

from collections.abc import Iterator

from ...journal.events import (
    AllowanceGranted,
    AttemptStarted,
    BudgetEvent,
    Event,
    MemberJoined,
    Record,
)
from ...projections.folds.allowances import utc_day
from ...projections.folds.shared_budget import SharedBudget
from ...projections.folds.state import State


def allowance_problems(state: State, started: AttemptStarted, at: int) -> Iterator[str]:
    membership = state.allowances.current
    if membership is None or state.ledger.endpoints[started.endpoint].simulated:
        return
    if started.hold is None:
        yield "it has no hold, under a shared budget"
    elif started.hold and started.hold > membership.spare(utc_day(at)):
        yield "its hold did not fit its run's allowance"


class BudgetAuditor:
    """Is given every record of a budget's journal in order."""

    def __init__(self) -> None:
        self._budget = SharedBudget()
        self.grants = 0

    def check(self, record: Record) -> list[str]:
        """What is wrong with the record, which is then folded in."""
        try:
            problems = list(self._problems(record.event))
            self._budget.apply(record)
        except LookupError:
            return ["it refers to something that the journal does not hold"]
        return problems

    def _problems(self, event: Event) -> Iterator[str]:
        if isinstance(event, AllowanceGranted):
            self.grants += 1
            if not self._budget.fits(event):
                yield "the allowance did not fit the budget"
        elif isinstance(event, MemberJoined) and event.member in self._budget.members:
            yield "that run had joined already"
        elif self._budget.head and not isinstance(event, BudgetEvent):
            yield "it does not belong in a budget's journal"
