"""Each arm against the baseline, and the grades that the decision hangs on."""

import math
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import DecisionRule, FrozenArm, FrozenGrader
from ..grades.agreement import PANEL
from ..grades.arm_costs import ArmCosts, median_ratio
from ..grades.panel import PanelComparison
from ..grades.table import GradeTable
from ..stats.intervals import ALPHA, Interval, cluster_totals, difference_interval
from .decision import Decision, by_interval, decide, overall, too_sparse
from .pairing import Pairing


class Comparison(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    grader: str
    pairs: int
    """Cases with a result on both sides."""
    ungraded_pairs: int
    difference: float | None
    standard_error: float | None
    interval: Interval | None
    confidence: float
    """0.95, raised by Bonferroni's rule when several arms are compared."""
    test: str | None
    p_value: float | None
    p_adjusted: float | None
    better: int
    worse: int
    cost_ratio: float | None = None
    time_ratio: float | None = None
    decision: Decision | None = None
    """Only under the deciding grader."""
    reason: str | None = None
    more_cases: int | None = None


class Pivot(Struct, frozen=True):
    """A grade whose flip alone would change the decision."""

    arm: str
    grader: str
    case: str
    repeat: int
    passed: bool
    decision_if_flipped: Decision


def compare(
    arm: str, baseline: str, grader: str, pairing: Pairing, comparisons: int = 1
) -> Comparison:
    alpha, known = ALPHA / comparisons, bool(pairing.differences)
    test, p_value = pairing.test()
    return Comparison(
        arm=arm,
        baseline=baseline,
        grader=grader,
        pairs=len(pairing.differences),
        ungraded_pairs=pairing.ungraded,
        difference=pairing.sums.mean if known else None,
        standard_error=pairing.sums.standard_error,
        interval=difference_interval(pairing.sums, alpha) if known else None,
        confidence=1 - alpha,
        test=test,
        p_value=p_value,
        p_adjusted=None if p_value is None else min(p_value * comparisons, 1.0),
        better=pairing.better,
        worse=pairing.worse,
    )


class Comparisons:
    def __init__(
        self,
        grid: GradeTable,
        panel_comparisons: Sequence[PanelComparison],
        costs: Mapping[str, ArmCosts],
    ) -> None:
        self._grid, self._costs = grid, costs
        self._alpha = ALPHA / max(len(grid.challengers), 1)
        self._deciding: dict[str, tuple[Pairing, Comparison]] = {}
        self._ratios = {arm.name: self._cost_and_time_ratios(arm) for arm in grid.challengers}
        self.rows = [
            self._row(arm.name, grader.name, self._pairing(arm, grader))
            for grader in grid.design.graders
            for arm in grid.challengers
        ] + [
            self._row(sitting.arm.name, PANEL, Pairing.of_sitting(sitting))
            for sitting in panel_comparisons
        ]

    @property
    def decision(self) -> Decision | None:
        if self._grid.design.decide is None:
            return None
        return overall(row.decision for row in self.rows if row.decision)

    def _pairing(self, arm: FrozenArm, grader: FrozenGrader) -> Pairing:
        grid = self._grid
        cases = range(len(grid.ids))
        rows = zip(cases, grid.rows(arm, grader), grid.rows(grid.baseline, grader), strict=True)
        return Pairing.of_rows(rows, grid.design.clusters)

    def _cost_and_time_ratios(self, arm: FrozenArm) -> tuple[float | None, float | None]:
        ours, theirs = self._costs[arm.name], self._costs[self._grid.baseline.name]
        return (
            median_ratio(ours.case_costs(), theirs.case_costs()),
            median_ratio(ours.case_times(), theirs.case_times()),
        )

    def _row(self, arm: str, grader: str, pairing: Pairing) -> Comparison:
        design = self._grid.design
        cost, time = (
            None if found is None or math.isinf(found) else found for found in self._ratios[arm]
        )
        row = compare(arm, design.baseline, grader, pairing, len(design.arms) - 1)
        row = replace(row, cost_ratio=cost, time_ratio=time)
        if design.decide and design.decide.grader == grader:
            decision, reason, more = decide(pairing, self._alpha, design.decide, *self._ratios[arm])
            row = replace(row, decision=decision, reason=reason, more_cases=more)
            self._deciding[arm] = pairing, row
        return row

    def pivots(self) -> list[Pivot]:
        design = self._grid.design
        grader = next(
            (g for g in design.graders if design.decide and g.name == design.decide.grader), None
        )
        if design.decide is None or grader is None:
            return []
        flips = {
            arm: _Flips(*self._deciding[arm], self._alpha, design.decide) for arm in self._deciding
        }
        found: list[Pivot] = []
        current = self.decision
        for arm in design.arms:
            # Raising the baseline lowers every arm's difference; raising an arm raises only its own.
            effect = {
                name: -1 if arm.name == design.baseline else int(name == arm.name) for name in flips
            }
            for case, row in enumerate(self._grid.rows(arm, grader)):
                graded = [
                    (repeat, cell.passed)
                    for repeat, cell in enumerate(row)
                    if cell.passed is not None
                ]
                for repeat, passed in graded:
                    change = (-1 if passed else 1) / len(graded)
                    after = overall(
                        flips[name].after(case, change * effect[name]) for name in flips
                    )
                    if after != current:
                        found.append(
                            Pivot(
                                arm.name, grader.name, self._grid.ids[case], repeat, passed, after
                            )
                        )
        return found


class _Flips:
    """One arm's decision if one case's difference were changed."""

    def __init__(self, pairing: Pairing, row: Comparison, alpha: float, rule: DecisionRule) -> None:
        assert row.decision is not None
        self._pairing, self._alpha, self._margin = pairing, alpha, rule.margin
        self._now: Decision = row.decision
        # A decision made by coverage, cost or time is not one that a grade can change.
        self._movable = (
            not too_sparse(pairing) and by_interval(pairing.sums, alpha, rule.margin) == self._now
        )
        cases = pairing.differences
        self._totals = cluster_totals(
            list(cases.values()), [pairing.cluster_of(case) for case in cases]
        )
        self._known: dict[tuple[float, int, float], Decision] = {}

    def after(self, case: int, change: float) -> Decision:
        if not change or not self._movable or case not in self._pairing.differences:
            return self._now
        key = (*self._totals[self._pairing.cluster_of(case)], change)
        if key not in self._known:
            self._known[key] = by_interval(
                self._pairing.sums.shifted(*key), self._alpha, self._margin
            )
        return self._known[key]
