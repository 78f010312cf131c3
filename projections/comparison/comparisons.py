"""Each arm against the baseline, under each grader and before the panel.

Every further arm is another chance of a false result. So the error that is allowed is shared out
among the arms (Bonferroni's rule), which widens each interval and raises each p value.
The deciding interval is wider again if cases were added after it ended inconclusive.

The decision joins those on the comparisons to those on the bar, if there is one.
"""

from collections.abc import Mapping, Sequence
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import DecisionRule, FrozenArm
from ..grades.agreement import PANEL
from ..grades.arm_costs import ArmCosts
from ..grades.panel import PanelComparison
from ..grades.table import GradeTable
from ..stats.decisions import Decision
from ..stats.looks import Look
from .asked_before.earlier_endings import widening
from .comparison_row import Comparison, compare
from .decision import ArmDecision, by_interval, decide, overall
from .gates import Gate, GatedArm
from .guards import Guard, Ratios, guards_of, ratios_of
from .measures import is_bounded
from .pairing import Pairing
from .pivots import Pivot, WhatIf, find_pivots
from .stopping.early_stop import Stop


class _Decided(Struct, frozen=True):
    """One challenger under the deciding grader."""

    pairing: Pairing
    decision: Decision
    alpha: float
    guards: list[Guard]


class Comparisons:
    def __init__(
        self,
        table: GradeTable,
        panel_comparisons: Sequence[PanelComparison],
        costs: Mapping[str, ArmCosts],
        may_pass: bool = True,
        stops: Mapping[str, Stop] | None = None,
    ) -> None:
        """Without `may_pass`, something other than the comparisons keeps the whole from passing.

        That does not hold where bars alone decide, as they allow for any number of errors.
        """
        rule = table.design.decide
        self._table = table
        self._costs = costs
        self._stops = stops or {}
        self._may_pass = may_pass or bool(rule and rule.bars_alone)
        self._pending = pending_cases(table, panel_comparisons) if rule else 0
        self._ratios: dict[str, Ratios] = {}
        for arm in table.challengers:
            self._ratios[arm.name] = ratios_of(costs[arm.name], costs[table.baseline.name])
        self._decided: dict[str, _Decided] = {}
        """By arm."""
        self.rows: list[Comparison] = []
        for grader in table.design.graders:
            for arm in table.challengers:
                self._add_row(arm, grader.name, Pairing.of_table(table, arm, grader))
        for comparison in panel_comparisons:
            self._add_row(comparison.arm, PANEL, Pairing.of_panel(comparison))
        self._gated = [GatedArm(table, arm, self._pending) for arm in table.design.gated_arms]
        self.gates = list(map(self._gate, self._gated))

    @property
    def decision(self) -> Decision | None:
        if self._table.design.decide is None:
            return None
        decision = overall(each.decision for each in (*self._decided.values(), *self.gates))
        # One arm may have stopped while another goes on.
        if self._pending or (decision == "pass" and not self._may_pass):
            return "inconclusive"
        return decision

    def doubtful_passes(self) -> dict[str, float]:
        """The arms that would not pass if the baseline's ungraded answers were right.

        With each is the difference that it would then have.
        """
        rule = self._table.design.decide
        doubtful: dict[str, float] = {}
        for arm, decided in self._decided.items():
            if rule is None or decided.decision != "pass" or not decided.pairing.failed:
                continue
            worst = decided.pairing.worst_sums
            if stop := self._stops.get(arm):
                holds = stop.passes_at_worst
            else:
                holds = not worst.cases or by_interval(worst, decided.alpha, rule.margin) == "pass"
            if not holds:
                doubtful[arm] = worst.mean
        return doubtful

    def pivots(self) -> list[Pivot]:
        """There are none when the panel decides, since its votes cannot be rechecked.

        Nor are there after an early stop, which a ruling would only put off.
        """
        rule = self._table.design.decide
        grader = self._table.design.deciding_grader
        if rule is None or grader is None or self._pending or self._stops:
            return []
        if not is_bounded(self._table, grader):
            # A ruling leaves such a score as it was measured.
            return []
        bars = {gated.gate.arm: gated.what_if() for gated in self._gated}
        what_ifs = self._what_ifs(rule.margin)
        return list(find_pivots(self._table, grader, what_ifs, bars, self._may_pass))

    def unbounded_units(self) -> dict[str, int]:
        """For each arm that has an interval on unbounded scores, the units behind it."""
        units: dict[str, int] = {}
        for gated in self._gated:
            if gated.gate.interval and not gated.results.bounded:
                units[gated.gate.arm] = int(gated.results.graded.sums.clusters)
        for arm, decided in self._decided.items():
            if not decided.pairing.bounded and decided.pairing.interval(decided.alpha):
                units[arm] = int(decided.pairing.sums.clusters)
        return units

    def _what_ifs(self, margin: float) -> dict[str, WhatIf]:
        return {
            arm: WhatIf(decided.pairing, decided.decision, decided.alpha, margin, decided.guards)
            for arm, decided in self._decided.items()
        }

    def _add_row(self, arm: FrozenArm, grader: str, pairing: Pairing) -> None:
        rule = self._table.design.decide
        if rule and rule.grader == grader and not rule.bars_alone:
            row = self._decided_row(arm, pairing, rule)
        else:
            row = self._compare(arm, grader, pairing)
        ratios = self._ratios[arm.name]
        self.rows.append(replace(row, cost_ratio=ratios.cost, time_ratio=ratios.time))

    def _compare(
        self, arm: FrozenArm, grader: str, pairing: Pairing, growth: float = 1.0
    ) -> Comparison:
        return compare(
            pairing,
            arm=arm.name,
            baseline=self._table.design.baseline,
            grader=grader,
            arms_compared=len(self._table.challengers),
            ids=self._table.ids,
            growth=growth,
            cut=self._table.cuts.get(arm.name),
        )

    def _decided_row(self, arm: FrozenArm, pairing: Pairing, rule: DecisionRule) -> Comparison:
        table = self._table
        widened = widening(table.state, table.design, arm)
        look = Look(len(table.challengers), widened.growth if widened else 1.0)
        ours = self._costs[arm.name]
        theirs = self._costs[table.baseline.name]
        guards = guards_of(rule, table, arm, ours, theirs)
        row = self._compare(arm, rule.grader, pairing, look.growth)
        row, found = self._decide(replace(row, widened=widened), pairing, look, rule.margin, guards)
        self._decided[arm.name] = _Decided(pairing, found.decision, look.alpha, guards)
        return replace(
            row, decision=found.decision, reason=found.reason, more_cases=found.more_cases
        )

    def _decide(
        self, row: Comparison, pairing: Pairing, look: Look, margin: float, guards: Sequence[Guard]
    ) -> tuple[Comparison, ArmDecision]:
        """The decision, and the row with the figures that it rests on."""
        if stop := self._stops.get(row.arm):
            found = ArmDecision(stop.event.decision, stop.reason)
            return replace(row, interval=stop.event.interval), found
        return row, decide(pairing, look, margin, guards, self._pending)

    def _gate(self, gated: GatedArm) -> Gate:
        return gated.gate


def pending_cases(table: GradeTable, panel_comparisons: Sequence[PanelComparison] = ()) -> int:
    """Those with work left under any arm, by any grader or the panel."""
    pending: set[int] = set()
    for arm, grader in product(table.design.arms, table.design.graders):
        for case, row in enumerate(table.rows(arm, grader)):
            for cell in row:
                if cell.cause == "pending":
                    pending.add(case)
    for comparison in panel_comparisons:
        pending.update(pair.case for pair in comparison.pairs if pair.cause == "pending")
    return len(pending)
