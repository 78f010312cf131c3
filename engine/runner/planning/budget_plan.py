"""What a plan says of a shared budget. It reads the budget, and takes nothing from it."""

from collections.abc import Iterator, Sequence

from ....journal.money import dollars
from ....projections.folds.unmetered import Unmetered
from ....projections.formatting import Notice
from ....projections.views.shared_budget import BudgetStatus
from ...paying.sharing.wording import about_crashed_runs
from .plan import Plan


def budget_notices(
    status: BudgetStatus, plan: Plan, unmetered: Sequence[Unmetered]
) -> Iterator[Notice]:
    estimates = [group.estimate_usd for group in plan.groups if not group.simulated]
    estimate = sum(filter(None, estimates))
    if estimate > status.remaining_usd:
        message = (
            f"{status.budget} has {dollars(status.remaining_usd)} left, and the estimate is "
            f"{dollars(estimate)}. {about_crashed_runs(status)}"
        )
        yield Notice("limit_covers_few", message.rstrip())
    for code in unmetered:
        message = f'{status.budget} cannot count or limit what "{code.name}" spends unseen.'
        yield Notice("outside_budget", message)
