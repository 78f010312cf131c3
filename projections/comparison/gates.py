"""Each arm that is held to the bar, with its decision and the cases behind it.

With `confident`, every further arm is another chance of a false result, and so is every further
look. The error is shared out as it is for comparisons.
"""

from msgspec import Struct

from ...journal.design import FrozenArm, Measure
from ..grades.corrected import CorrectedRate
from ..grades.table import GradeTable
from ..stats.decisions import Decision
from ..stats.intervals import Interval
from ..stats.looks import Look
from .asked_before.earlier_bars import bar_widening
from .asked_before.endings import Widening
from .bars import ArmAtBar, decide_bar
from .pivots import BarWhatIf


class Gate(Struct, frozen=True, kw_only=True):
    arm: str
    grader: str
    at_least: float
    value: float | None
    """The pass rate or the mean score, over the graded answers."""
    decision: Decision
    reason: str
    measure: Measure
    bounds: Interval | None
    """The value if every ungraded answer failed, and if every one passed."""
    interval: Interval | None
    """Only with `confident`, as are the next two."""
    confidence: float | None
    widened: Widening | None
    failed: list[str]
    """Ids of the cases with a failed repeat, or a mean score under the bar. The worst are first."""
    ungraded: list[str]
    """Ids of the cases with an ungraded answer that is not merely pending."""
    corrected: CorrectedRate | None = None


class GatedArm:
    def __init__(self, table: GradeTable, arm: FrozenArm, pending: int) -> None:
        """`pending` counts the experiment's unfinished cases."""
        design = table.design
        rule = design.decide
        grader = design.deciding_grader
        assert rule is not None and grader is not None
        widened = bar_widening(table.state, design, arm) if rule.confident else None
        self._alpha = Look(len(design.gated_arms), widened.growth if widened else 1.0).alpha
        self.results = results = ArmAtBar(table, arm, grader, rule)
        found = decide_bar(results, self._alpha, pending)

        bounds = None
        if results.bounded and results.answers:
            bounds = results.worst.sums.mean, results.best.sums.mean
        interval = None
        confidence = None
        if rule.confident:
            interval = results.interval(self._alpha)
            confidence = 1 - self._alpha
        self.gate = Gate(
            arm=arm.name,
            grader=grader.name,
            at_least=results.bar,
            value=results.graded.mean,
            decision=found.decision,
            reason=found.reason,
            measure=rule.measure,
            bounds=bounds,
            interval=interval,
            confidence=confidence,
            widened=widened,
            failed=[table.ids[case] for case in results.failed_cases()],
            ungraded=[table.ids[case] for case in results.ungraded_cases],
        )

    def what_if(self) -> BarWhatIf:
        return BarWhatIf(self.results, self.gate.decision, self._alpha)
