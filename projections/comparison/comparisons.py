"""Each arm against the baseline, under each grader and before the panel.

Every further arm is another chance of a false result. So the error that is allowed is shared out
among the arms (Bonferroni's rule), which widens each interval and raises each p value.
"""

import math
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import FrozenArm, FrozenGrader
from ..grades.agreement import PANEL
from ..grades.arm_costs import ArmCosts, median_ratio
from ..grades.panel import PanelComparison
from ..grades.table import GradeTable
from ..stats.intervals import ALPHA, Interval, difference_interval
from .decision import Decision, Ratios, decide, overall
from .pairing import Pairing
from .pivots import Pivot, WhatIf, find_pivots


class Comparison(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    grader: str
    pairs: int
    """Cases with a result on both sides."""
    ungraded_pairs: int
    """Pairs of answers, counting repeats, that lack a result on either side."""
    difference: float | None
    """The arm's rate minus the baseline's."""
    standard_error: float | None
    interval: Interval | None
    confidence: float
    """0.95, raised by Bonferroni's rule when several arms are compared."""
    test: str | None
    p_value: float | None
    p_adjusted: float | None
    better: int
    """Cases on which the arm did better than the baseline."""
    worse: int
    cost_ratio: float | None = None
    time_ratio: float | None = None
    decision: Decision | None = None
    """Only under the deciding grader."""
    reason: str | None = None
    more_cases: int | None = None


def compare(
    pairing: Pairing, *, arm: str, baseline: str, grader: str, arms_compared: int
) -> Comparison:
    """The statistics alone, with no ratios and no decision."""
    alpha = _alpha_for_each(arms_compared)
    difference = None
    interval = None
    if pairing.differences:
        difference = pairing.sums.mean
        interval = difference_interval(pairing.sums, alpha)
    test, p_value = pairing.test()
    p_adjusted = None
    if p_value is not None:
        p_adjusted = min(p_value * arms_compared, 1.0)
    return Comparison(
        arm=arm,
        baseline=baseline,
        grader=grader,
        pairs=len(pairing.differences),
        ungraded_pairs=pairing.ungraded,
        difference=difference,
        standard_error=pairing.sums.standard_error,
        interval=interval,
        confidence=1 - alpha,
        test=test,
        p_value=p_value,
        p_adjusted=p_adjusted,
        better=pairing.better,
        worse=pairing.worse,
    )


def _alpha_for_each(arms_compared: int) -> float:
    return ALPHA / arms_compared


class Comparisons:
    def __init__(
        self,
        table: GradeTable,
        panel_comparisons: Sequence[PanelComparison],
        costs: Mapping[str, ArmCosts],
    ) -> None:
        self._table = table
        self._ratios: dict[str, Ratios] = {}
        for arm in table.challengers:
            self._ratios[arm.name] = _ratios(costs[arm.name], costs[table.baseline.name])
        self._decided: dict[str, WhatIf] = {}
        """By arm, under the deciding grader."""
        self.rows: list[Comparison] = []
        for grader in table.design.graders:
            for arm in table.challengers:
                self._add_row(arm.name, grader.name, self._pairing(arm, grader))
        for comparison in panel_comparisons:
            self._add_row(comparison.arm.name, PANEL, Pairing.of_panel(comparison))

    @property
    def decision(self) -> Decision | None:
        if self._table.design.decide is None:
            return None
        return overall(row.decision for row in self.rows if row.decision)

    def pivots(self) -> list[Pivot]:
        """There are none when the panel decides, since its votes cannot be rechecked."""
        rule = self._table.design.decide
        if rule is None:
            return []
        for grader in self._table.design.graders:
            if grader.name == rule.grader:
                return list(find_pivots(self._table, grader, self._decided))
        return []

    def _pairing(self, arm: FrozenArm, grader: FrozenGrader) -> Pairing:
        table = self._table
        ours = table.rows(arm, grader)
        theirs = table.rows(table.baseline, grader)
        return Pairing.of_rows(zip(table.cases, ours, theirs, strict=True), table.design.clusters)

    def _add_row(self, arm: str, grader: str, pairing: Pairing) -> None:
        design = self._table.design
        arms_compared = len(self._table.challengers)
        ratios = self._ratios[arm]
        row = compare(
            pairing, arm=arm, baseline=design.baseline, grader=grader, arms_compared=arms_compared
        )
        row = replace(row, cost_ratio=_if_finite(ratios.cost), time_ratio=_if_finite(ratios.time))
        rule = design.decide
        if rule and rule.grader == grader:
            alpha = _alpha_for_each(arms_compared)
            found = decide(pairing, alpha, rule, ratios)
            row = replace(
                row, decision=found.decision, reason=found.reason, more_cases=found.more_cases
            )
            self._decided[arm] = WhatIf(pairing, found.decision, alpha, rule.margin)
        self.rows.append(row)


def _ratios(ours: ArmCosts, theirs: ArmCosts) -> Ratios:
    return Ratios(
        cost=median_ratio(ours.case_costs(), theirs.case_costs()),
        time=median_ratio(ours.case_times(), theirs.case_times()),
    )


def _if_finite(ratio: float | None) -> float | None:
    """JSON has no infinity."""
    if ratio is None or math.isinf(ratio):
        return None
    return ratio
