"""What each arm's answers cost and how long they took. Grading is not part of an arm's cost."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from statistics import median

from msgspec import Struct

from ...journal.design import FrozenArm
from ...journal.money import Usd, sum_if_known, to_usd
from ...journal.units import Answer
from ..folds.ledger import Entry
from ..stats.distributions import mean
from .direct_costs import DirectCosts
from .scores import Score
from .table import GradeTable

_CostOf = Callable[[Entry], int | None]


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
    unmetered: bool = False
    """Its own code may have spent more than these figures hold."""
    batched: int = 0
    """The answers that used a batched call. They have no time."""
    direct_cost_per_case_usd: Usd | None = None
    """What it would have been with no call batched. Given only if one was."""
    direct_cost_per_pass_usd: Usd | None = None

    @property
    def compared_per_case(self) -> Usd | None:
        return self.direct_cost_per_case_usd if self.batched else self.cost_per_case_usd

    @property
    def compared_per_pass(self) -> Usd | None:
        return self.direct_cost_per_pass_usd if self.batched else self.cost_per_pass_usd


class _Spending(Struct, frozen=True):
    total: int | None = None
    per_answer: int | None = None
    per_pass: int | None = None

    @classmethod
    def of(cls, by_case: Iterable[list[int | None]], score: Score | None) -> "_Spending":
        costs = list(chain.from_iterable(by_case))
        total = sum_if_known(costs) if costs else None
        if total is None:
            return cls()
        per_pass = None
        if score and score.passed:
            # The cost of an answer over the share that pass, so that an ungraded answer is not
            # taken for a failure.
            per_pass = total * score.graded // (len(costs) * score.passed)
        return cls(total, total // len(costs), per_pass)


class ArmCosts:
    """Costs are in picodollars, and times in milliseconds."""

    def __init__(self, table: GradeTable, arm: FrozenArm) -> None:
        self._arm = arm
        self._ledger = table.state.ledger
        self._direct_costs = DirectCosts(table.state)
        self._has_batches = bool(table.state.revisions.batched)
        self._unmetered = table.state.own_code.is_unmetered_arm(arm.name)
        self._is_free = table.state.own_code.is_free_arm(arm.name)
        self._answers_by_case = table.answers(arm)
        self._answers = list(chain.from_iterable(self._answers_by_case))

    def case_costs(self) -> list[float | None]:
        """For each case, the mean over the repeats whose cost is known, at direct rates."""
        if self._unmetered:
            return [None] * len(self._answers_by_case)
        return [mean(_known(costs)) for costs in self._direct_costs_by_case]

    def case_times(self) -> list[float | None]:
        """For each case, the mean over the repeats that were timed."""
        return [mean(_times(answers)) for answers in self._answers_by_case]

    def batched_cases(self) -> list[bool]:
        """For each case, whether some repeat used a batched call."""
        return [any(map(self._is_batched, answers)) for answers in self._answers_by_case]

    def summary(self, score: Score | None) -> ArmSummary:
        """`score` is this arm's, under the grader that says what a pass is."""
        paid = _Spending.of(self._costs_by_case, score)
        batched = sum(map(self._is_batched, self._answers))
        direct = _Spending.of(self._direct_costs_by_case, score) if batched else _Spending()
        median_ms = None
        p95_ms = None
        if times := sorted(_times(self._answers)):
            median_ms = median(times)
            p95_ms = _p95(times)
        return ArmSummary(
            arm=self._arm.name,
            answers=sum([not answer.cause for answer in self._answers]),
            cost_usd=to_usd(paid.total),
            cost_per_case_usd=to_usd(paid.per_answer),
            cost_per_pass_usd=to_usd(paid.per_pass),
            median_ms=median_ms,
            p95_ms=p95_ms,
            simulated=self._simulated(),
            unmetered=self._unmetered,
            batched=batched,
            direct_cost_per_case_usd=to_usd(direct.per_answer),
            direct_cost_per_pass_usd=to_usd(direct.per_pass),
        )

    @cached_property
    def _costs_by_case(self) -> list[list[int | None]]:
        return self._by_case(lambda entry: entry.cost)

    @cached_property
    def _direct_costs_by_case(self) -> list[list[int | None]]:
        return self._by_case(self._direct_costs.of) if self._has_batches else self._costs_by_case

    def _by_case(self, cost_of: _CostOf) -> list[list[int | None]]:
        if not self._is_free and not any(answer.attempts for answer in self._answers):
            # An arm that makes no calls, such as a column, has no known cost, unless we are told.
            return [[] for _ in self._answers_by_case]
        return [self._costs(answers, cost_of) for answers in self._answers_by_case]

    def _costs(self, answers: Iterable[Answer], cost_of: _CostOf) -> list[int | None]:
        """An answer that the next run will try again is unfinished, and is left out."""
        entries = self._ledger.entries
        costs: list[int | None] = []
        for answer in answers:
            if not answer.retry:
                costs.append(sum_if_known([cost_of(entries[each]) for each in answer.attempts]))
        return costs

    def _is_batched(self, answer: Answer) -> bool:
        return self._has_batches and self._ledger.any_batched(answer.attempts)

    def _simulated(self) -> bool:
        used: set[str] = set()
        for answer in self._answers:
            for attempt in answer.attempts:
                used.add(self._ledger.entries[attempt].endpoint)
        return any(self._ledger.endpoints[endpoint].simulated for endpoint in used)


def _known(costs: Iterable[int | None]) -> list[int]:
    return [cost for cost in costs if cost is not None]


def _times(answers: Iterable[Answer]) -> list[int]:
    return [answer.ms for answer in answers if answer.ms is not None]


def _p95(ascending: Sequence[int]) -> int:
    """By nearest rank, so it is always a time that some answer took."""
    return ascending[math.ceil(0.95 * len(ascending)) - 1]


def median_ratio(ours: Sequence[float | None], theirs: Sequence[float | None]) -> float | None:
    """Of an arm's figure to the baseline's, over the cases where both are known."""
    ratios: list[float] = []
    for our_figure, their_figure in zip(ours, theirs, strict=True):
        if our_figure is None or their_figure is None:
            continue
        if their_figure:
            ratios.append(our_figure / their_figure)
        elif our_figure:
            ratios.append(math.inf)
        else:
            # Both are zero, so they are equal.
            ratios.append(1.0)
    return median(ratios) if ratios else None
