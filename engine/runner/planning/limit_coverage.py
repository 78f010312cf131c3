"""How far the limits will go, as the plan adds up its cases one after another."""

from collections.abc import Sequence

from ....journal.events import Role
from ....journal.limits import Limit
from ....projections.folds.budget import Amount, Budget, describe, wanted
from ....projections.formatting import Notice, counted
from ...paying.planned_call import add_to
from .estimates import Estimate

_AMPLE = 20
"""A limit this many times the worst case has room for any retries."""


class LimitCoverage:
    def __init__(self, limits: Sequence[Limit], budget: Budget) -> None:
        self._room = {limit: _room_under(limit, budget) for limit in limits}
        self._likely: dict[Role, Amount] = {}
        self._worst: dict[Role, Amount] = {}
        self._cases: set[str] = set()
        # For a limit that will not last, how many cases it covers.
        self._covers_likely: dict[Limit, int] = {}
        self._covers_at_worst: dict[Limit, int] = {}

    @property
    def cases(self) -> int:
        return len(self._cases)

    def add_call(self, role: Role, estimate: Estimate) -> None:
        add_to(self._likely, role, estimate.likely)
        add_to(self._worst, role, estimate.worst)

    def end_task(self, case: str) -> None:
        """All the calls of one of this case's tasks have been added."""
        self._cases.add(case)
        earlier_cases = len(self._cases) - 1
        for limit, room in self._room.items():
            if wanted(limit, self._likely) > room:
                self._covers_likely.setdefault(limit, earlier_cases)
            if wanted(limit, self._worst) > room:
                self._covers_at_worst.setdefault(limit, earlier_cases)

    def some_limit_is_near(self) -> bool:
        return any(wanted(limit, self._worst) * _AMPLE > room for limit, room in self._room.items())

    def notice(self, limit: Limit, costs_are_assumed: bool) -> Notice | None:
        """Until a call has been measured, cases start by their worst case, so that matters too."""
        likely = self._covers_likely.get(limit)
        at_worst = self._covers_at_worst.get(limit) if costs_are_assumed else None
        left = f"the {counted(self.cases, 'case')} left"
        if at_worst == 0:
            finding = "is below one case's worst case, so it may let no case start"
        elif likely is not None and at_worst is not None and at_worst < likely:
            finding = (
                f"covers about {at_worst:,} of {left} at their worst case, "
                f"and {likely:,} at the estimate"
            )
        elif likely is not None:
            finding = f"covers about {likely:,} of {left}"
        else:
            return None
        return Notice(
            "limit_covers_few", f"{limit.name} ({describe(limit, limit.value)}) {finding}."
        )


def _room_under(limit: Limit, budget: Budget) -> int:
    if limit.per_run or limit.measure == "seconds":
        return limit.value
    return max(limit.value - budget.used_of(limit), 0)
