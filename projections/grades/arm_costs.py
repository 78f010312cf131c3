"""What each arm's answers cost and how long they took. Grading is not part of an arm's cost."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter
from statistics import median

from msgspec import Struct

from ...journal.design import FrozenArm
from ...journal.money import Usd, sum_if_known, to_usd
from ...journal.units import Answer
from ..folds.unmetered import OwnCode
from ..stats.distributions import mean
from .direct_costs import DirectCosts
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
    median_ms: int | float | None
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


class CostSums(Struct, frozen=True, kw_only=True):
    """Of one arm's answers. Each adds up over the cases."""

    called: int
    """The answers that used some call."""
    finished: int
    unknown: int
    """The finished answers whose cost is not known."""
    total: int
    """What the other finished answers cost."""

    def has_costs(self, arm: FrozenArm, own_code: OwnCode) -> bool:
        """An arm that makes no calls, such as a column, has no known cost, unless we are told."""
        return bool(self.called) or own_code.is_free_arm(arm.name)


def cost_per_case(sums: CostSums, arm: FrozenArm, own_code: OwnCode) -> Usd | None:
    return to_usd(_Spending.of(sums, sums.has_costs(arm, own_code), None).per_answer)


class _Spending(Struct, frozen=True):
    total: int | None = None
    per_answer: int | None = None
    per_pass: int | None = None

    @classmethod
    def of(cls, sums: CostSums, has_costs: bool, score: Score | None) -> "_Spending":
        if sums.unknown or not (has_costs and sums.finished):
            return cls()
        per_pass = None
        if score and score.passed:
            # The cost of an answer over the share that pass, so that an ungraded answer is not
            # taken for a failure.
            per_pass = sums.total * score.graded // (sums.finished * score.passed)
        return cls(sums.total, sums.total // sums.finished, per_pass)


class _AnswerCost(Struct, frozen=True, gc=False):
    """All that is kept of an answer and its attempts."""

    paid: int | None
    direct: int | None
    ms: int | None
    batched: bool
    is_finished: bool
    """An answer that the next run will try again is not, and its cost is left out."""


class ArmCosts:
    """Costs are in picodollars, and times in milliseconds."""

    def __init__(self, table: GradeTable, arm: FrozenArm) -> None:
        self._arm = arm
        self._ledger = table.state.ledger
        self._direct_costs = DirectCosts(table.state)
        self._has_batches = bool(table.state.revisions.batched)
        self._unmetered = table.state.own_code.is_unmetered_arm(arm.name)
        self._endpoints: set[str] = set()
        self._gradable = 0
        self._called = 0
        self._by_case = [tuple(map(self._read, answers)) for answers in table.answers(arm)]
        self.paid_sums = self._sums(attrgetter("paid"))
        self._has_costs = self.paid_sums.has_costs(arm, table.state.own_code)

    def case_costs(self) -> list[float | None]:
        """For each case, the mean over the repeats whose cost is known, at direct rates."""
        if self._unmetered:
            return [None] * len(self._by_case)
        means: list[float | None] = []
        for answers in self._by_case:
            means.append(mean(_known(each.direct for each in self._costed(answers))))
        return means

    def case_times(self) -> list[float | None]:
        """For each case, the mean over the repeats that were timed."""
        return [mean(_times(answers)) for answers in self._by_case]

    def batched_cases(self) -> list[bool]:
        """For each case, whether some repeat used a batched call."""
        return [any(each.batched for each in answers) for answers in self._by_case]

    def summary(self, score: Score | None) -> ArmSummary:
        """`score` is this arm's, under the grader that says what a pass is."""
        answers = list(chain.from_iterable(self._by_case))
        paid = _Spending.of(self.paid_sums, self._has_costs, score)
        batched = sum(each.batched for each in answers)
        direct = _Spending()
        if batched:
            direct = _Spending.of(self._sums(attrgetter("direct")), self._has_costs, score)
        median_ms = None
        p95_ms = None
        if times := sorted(_times(answers)):
            median_ms = median(times)
            p95_ms = _p95(times)
        return ArmSummary(
            arm=self._arm.name,
            answers=self._gradable,
            cost_usd=to_usd(paid.total),
            cost_per_case_usd=to_usd(paid.per_answer),
            cost_per_pass_usd=to_usd(paid.per_pass),
            median_ms=median_ms,
            p95_ms=p95_ms,
            simulated=any(self._ledger.endpoints[each].simulated for each in self._endpoints),
            unmetered=self._unmetered,
            batched=batched,
            direct_cost_per_case_usd=to_usd(direct.per_answer),
            direct_cost_per_pass_usd=to_usd(direct.per_pass),
        )

    def _read(self, answer: Answer) -> _AnswerCost:
        entries = [self._ledger.entries[attempt] for attempt in answer.attempts]
        self._endpoints.update([entry.endpoint for entry in entries])
        if entries:
            self._called += 1
        if not answer.cause:
            self._gradable += 1
        paid = sum_if_known([entry.cost for entry in entries])
        direct = paid
        batched = False
        if self._has_batches:
            direct = sum_if_known([self._direct_costs.of(entry) for entry in entries])
            batched = any(entry.batch for entry in entries)
        return _AnswerCost(paid, direct, answer.ms, batched, is_finished=not answer.retry)

    def _sums(self, cost_of: Callable[[_AnswerCost], int | None]) -> CostSums:
        answers = chain.from_iterable(self._by_case)
        costs = [cost_of(each) for each in answers if each.is_finished]
        known = _known(costs)
        unknown = len(costs) - len(known)
        return CostSums(called=self._called, finished=len(costs), unknown=unknown, total=sum(known))

    def _costed(self, answers: Iterable[_AnswerCost]) -> list[_AnswerCost]:
        return [each for each in answers if each.is_finished and self._has_costs]


def _known(costs: Iterable[int | None]) -> list[int]:
    return [cost for cost in costs if cost is not None]


def _times(answers: Iterable[_AnswerCost]) -> list[int]:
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
