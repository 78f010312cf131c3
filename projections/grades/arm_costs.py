"""What each arm's answers cost and how long they took. Grading is not part of an arm's cost."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import median

from msgspec import Struct

from ...journal.design import FrozenArm
from ...journal.money import Usd, sum_if_known, to_usd
from ..stats.distributions import mean
from .scores import Score
from .table import GradeTable


class ArmSummary(Struct, frozen=True, kw_only=True):
    arm: str
    answers: int
    cost_usd: Usd | None
    """Of the replies that its answers used. None if there are none, or if one has no known cost."""
    cost_per_case_usd: Usd | None
    cost_per_pass_usd: Usd | None
    """Under the deciding grader, or else the first."""
    median_ms: float | None
    p95_ms: int | None
    simulated: bool


class ArmCosts:
    def __init__(self, grid: GradeTable, arm: FrozenArm) -> None:
        self._arm = arm
        self._ledger = grid.state.ledger
        self._answers = grid.answers(arm)

    @cached_property
    def _costs(self) -> list[list[int | None]]:
        entries = self._ledger.entries

        def cost(attempts: Sequence[int]) -> int | None:
            return sum_if_known([entries[attempt].cost for attempt in attempts])

        if not any(answer.attempts for row in self._answers for answer in row):
            return [[] for _ in self._answers]
        return [
            [cost(answer.attempts) for answer in row if not answer.retry] for row in self._answers
        ]

    def case_costs(self) -> list[float | None]:
        return [mean([cost for cost in row if cost is not None]) for row in self._costs]

    def case_times(self) -> list[float | None]:
        return [
            mean([answer.ms for answer in row if answer.ms is not None]) for row in self._answers
        ]

    def summary(self, score: Score | None) -> ArmSummary:
        answers = [answer for row in self._answers for answer in row]
        costs = [cost for row in self._costs for cost in row]
        total = sum_if_known(costs) if costs else None
        each = None if total is None else total // len(costs)
        per_pass = None
        if total is not None and score and score.passed:
            per_pass = total * score.graded // (len(costs) * score.passed)
        times = sorted([answer.ms for answer in answers if answer.ms is not None])
        used = {
            self._ledger.entries[attempt].endpoint
            for answer in answers
            for attempt in answer.attempts
        }
        return ArmSummary(
            arm=self._arm.name,
            answers=sum([not answer.cause for answer in answers]),
            cost_usd=to_usd(total),
            cost_per_case_usd=to_usd(each),
            cost_per_pass_usd=to_usd(per_pass),
            median_ms=median(times) if times else None,
            p95_ms=times[math.ceil(0.95 * len(times)) - 1] if times else None,
            simulated=any(self._ledger.endpoints[endpoint].simulated for endpoint in used),
        )


def median_ratio(ours: Sequence[float | None], theirs: Sequence[float | None]) -> float | None:
    """Over the cases where both are known. Infinite where the baseline's is zero and the arm's is not."""
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if a is not None and b is not None]
    ratios = [a / b if b else math.inf if a else 1.0 for a, b in pairs]
    return median(ratios) if ratios else None
