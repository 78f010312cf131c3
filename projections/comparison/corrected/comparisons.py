"""The comparisons and bars of an experiment that decides by labels.

Every figure of the judge's stays as it is. Under the deciding grader each has a corrected one
beside it, and only that one decides.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ....journal.design import FrozenArm
from ...grades.arm_costs import ArmCosts
from ...grades.labelled import Labelled
from ...grades.panel import PanelComparison
from ...grades.scores import Score
from ...grades.table import GradeTable
from ...stats.intervals import ALPHA
from ...stats.looks import Look
from ..asked_before.earlier_labels import EarlierLabels
from ..asked_before.endings import Widening
from ..comparison_row import Comparison
from ..comparisons import Comparisons
from ..decision import ArmDecision
from ..gates import Gate, GatedArm
from ..guards import Guard
from ..pairing import Pairing
from ..pivots import Pivot
from .decision import by_corrected_interval, decide_corrected, decide_corrected_bar
from .figures import LabelledDifference, LabelledRate


class CorrectedComparisons(Comparisons):
    def __init__(
        self,
        table: GradeTable,
        panel_comparisons: Sequence[PanelComparison],
        costs: Mapping[str, ArmCosts],
        may_pass: bool = True,
    ) -> None:
        self.labelled = Labelled(table)
        self.relabelled: dict[str, Widening] = {}
        """By arm, why a corrected interval is wider than a first look's."""
        self._earlier = EarlierLabels(self.labelled)
        self._rates = {arm.name: _rate(self.labelled, arm) for arm in table.design.arms}
        self._doubtful: dict[str, float] = {}
        super().__init__(table, panel_comparisons, costs, may_pass)

    def corrected_score(self, score: Score) -> Score:
        if score.grader != self.labelled.grader.name:
            return score
        return replace(score, corrected=self._rates[score.arm].figure(ALPHA))

    def doubtful_passes(self) -> dict[str, float]:
        return self._doubtful

    def pivots(self) -> list[Pivot]:
        """There are none, since a ruling moves no corrected figure."""
        return []

    def _decide(
        self, row: Comparison, pairing: Pairing, look: Look, margin: float, guards: Sequence[Guard]
    ) -> tuple[Comparison, ArmDecision]:
        arm = self._table.design.arm(row.arm)
        baseline = self._table.baseline
        relabelled = self._earlier.widening(
            (arm, baseline), lambda then: _was_unsettled(then, arm, baseline)
        )
        look = self._look(arm, look.arms_compared, row.widened, relabelled)
        pair = _difference(self.labelled, arm, baseline)
        found = decide_corrected(pair, look, margin, guards, self._pending)
        passes = found.decision == "pass"
        if passes and by_corrected_interval(pair.worst, look.alpha, margin) != "pass":
            self._doubtful[arm.name] = pair.worst.estimate
        return replace(row, corrected=pair.figure(look.alpha)), found

    def _gate(self, gated: GatedArm) -> Gate:
        gate = gated.gate
        design = self._table.design
        arm = design.arm(gate.arm)
        relabelled = self._earlier.widening((arm,), lambda then: _bar_was_unsettled(then, arm))
        look = self._look(arm, len(design.gated_arms), gate.widened, relabelled)
        rate = self._rates[arm.name]
        found = decide_corrected_bar(rate, gate.at_least, look, self._pending)
        return replace(
            gate, corrected=rate.figure(look.alpha), decision=found.decision, reason=found.reason
        )

    def _look(
        self, arm: FrozenArm, arms: int, widened: Widening | None, relabelled: Widening | None
    ) -> Look:
        """Allowing for added cases or added labels, whichever grew more."""
        if relabelled:
            self.relabelled[arm.name] = relabelled
        growths = [each.growth for each in (widened, relabelled) if each]
        return Look(arms, max(growths, default=1.0))


def _rate(labelled: Labelled, arm: FrozenArm) -> LabelledRate:
    return LabelledRate(labelled.arm(arm), labelled.table.design.clusters)


def _difference(labelled: Labelled, arm: FrozenArm, other: FrozenArm) -> LabelledDifference:
    clusters = labelled.table.design.clusters
    return LabelledDifference(labelled.arm(arm), labelled.arm(other), clusters)


def _was_unsettled(then: Labelled, one: FrozenArm, other: FrozenArm) -> bool:
    """Whichever of the two was the baseline."""
    design = then.table.design
    if then.rule.bars_alone or design.baseline not in (one.name, other.name):
        return False
    challenger = other if design.baseline == one.name else one
    pair = _difference(then, design.arm(challenger.name), then.table.baseline)
    if pair.problem:
        return False
    look = Look(len(then.table.challengers))
    return decide_corrected(pair, look, then.rule.margin).decision == "inconclusive"


def _bar_was_unsettled(then: Labelled, arm: FrozenArm) -> bool:
    design = then.table.design
    bar = then.rule.at_least
    if bar is None or design.arm(arm.name) not in design.gated_arms:
        return False
    rate = _rate(then, design.arm(arm.name))
    if rate.problem:
        return False
    look = Look(len(design.gated_arms))
    return decide_corrected_bar(rate, bar, look).decision == "inconclusive"
