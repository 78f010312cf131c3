"""What a metered arm's remaining answers are likely to cost, and the worst that they could."""

from ....projections.folds.budget import NOTHING, Amount
from ....projections.formatting import Notice, counted
from ...paying.planned_case import PlannedCase
from .estimates import Estimate


class CaseTally:
    """The planned answers of one metered arm. Dollars are in picodollars."""

    def __init__(self, first: PlannedCase) -> None:
        self.arm = first.arm
        self.is_simulated = first.is_simulated
        self._sample = first.sample
        self._is_of_this_version = first.program in first.history.samples
        self._answers = 0
        self._case_limits: dict[str | None, int | None] = {}
        """By case."""

    def add(self, planned: PlannedCase) -> Estimate:
        self._answers += 1
        self._case_limits[planned.purpose.case] = planned.case_limit
        sample = self._sample
        if sample is None:
            return Estimate(NOTHING, NOTHING)
        total = sample.total
        answers = sample.answers
        mean = Amount(total.usd // answers, round(total.calls / answers), total.tokens // answers)
        return Estimate(mean, sample.peaks.cost)

    @property
    def calls(self) -> int:
        """At least one for each answer: that none was made so far does not mean that none will."""
        if self._sample is None:
            return self._answers
        likely = round(self._sample.total.calls * self._answers / self._sample.answers)
        return max(likely, self._answers)

    @property
    def likely_usd(self) -> int | None:
        if self._sample is None or not self._sample.total.calls:
            return None
        return self._sample.total.usd * self._answers // self._sample.answers

    @property
    def worst_usd(self) -> int | None:
        case_limits = [each for each in self._case_limits.values() if each is not None]
        return sum(case_limits) if case_limits else None

    @property
    def basis(self) -> str:
        if self._sample is None or self.likely_usd is None:
            return "not known: the program decides the calls"
        basis = f"measured: mean of {counted(self._sample.answers, 'answer')}"
        if not self._is_of_this_version:
            basis += " of an earlier version"
        if self._sample.limited:
            basis += f"; max_usd cut {self._sample.limited:,} short"
        return basis

    def notice(self) -> Notice | None:
        if self.likely_usd is not None:
            return None
        return Notice(
            "no_estimate",
            f'The cost of "{self.arm}" cannot be estimated until one of its cases has made a call '
            "and finished, so its calls are counted as one for each answer. "
            "`run --pilot 3` measures a few.",
        )
