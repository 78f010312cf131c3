"""What `verify` checks of shared budgets. Each of the two journals is checked by itself."""

from collections.abc import Iterator

from msgspec.structs import replace

from ....journal.events import (
    AllowanceGranted,
    AttemptStarted,
    BudgetEvent,
    Event,
    MemberJoined,
    Record,
)
from ....journal.store import Journal
from ....projections.folds.allowances import utc_day
from ....projections.folds.shared_budget import SharedBudget
from ....projections.folds.state import State
from ...checkpoints import parts
from ...checkpoints.budgets import budget_in
from .checkpoints import mismatch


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

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._checkpoint = parts.find(journal, parts.BUDGET)
        self._budget = SharedBudget()
        self.grants = 0

    def check(self, record: Record) -> list[str]:
        """What is wrong with the record, which is then folded in."""
        try:
            problems = list(self._problems(record.event))
            self._budget.apply(record)
        except LookupError:
            return ["it refers to something that the journal does not hold"]
        if self._differs_from_checkpoint(record):
            problems.append(mismatch(self._journal, parts.BUDGET))
        return problems

    def _differs_from_checkpoint(self, record: Record) -> bool:
        if self._checkpoint is None or self._checkpoint.stamp.mark.position != record.position:
            return False
        return budget_in(self._checkpoint) not in (None, replace(self._budget, head=None))

    def _problems(self, event: Event) -> Iterator[str]:
        if isinstance(event, AllowanceGranted):
            self.grants += 1
            if not self._budget.fits(event):
                yield "the allowance did not fit the budget"
        elif isinstance(event, MemberJoined) and event.member in self._budget.members:
            yield "that run had joined already"
        elif self._budget.head and not isinstance(event, BudgetEvent):
            yield "it does not belong in a budget's journal"
