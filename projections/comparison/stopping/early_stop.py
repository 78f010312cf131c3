"""One challenger's looks at its results so far. `stats/stopping.py` has the forecast.

A look reads only the first units of the order, so neither concurrency nor a pause can move a stop.
The forecast is of the pass rates, and a decision rests on more. So no look stops while:

- some of its pairs are ungraded, and the full run could yet have too many that are;
- the clusters to come are much larger than those seen, and so could outweigh them;
- a limited cost or time could yet end on either side of its limit.

Nor does one stop on a pass that ungraded answers, the scores or an unknown ratio might undo.
"""

from collections.abc import Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from ....journal.design import FrozenArm
from ....journal.events import StoppedEarly
from ...grades.arm_costs import ArmCosts, median_ratio
from ...grades.scores import MOST_UNGRADED
from ...grades.table import GradeTable
from ...stats.intervals import Sums
from ...stats.looks import Look
from ...stats.stopping import Forecast, forecast, looks_among, stays_within
from ..asked_before.earlier_endings import widening
from ..asked_before.endings import cases_left
from ..decision import ArmDecision, failing, margin_for_scores, passing, too_sparse
from ..figures import margin_text
from ..guards import Guard, guards_of, why_fail, why_not_pass
from ..measures import CaseValues
from ..paired_case import PairedCase
from ..pairing import Pairing, deciding_pairing, is_pending
from .case_order import CaseOrder

_NEAR_A_GUARD = 1.25
"""A ratio within this factor of its limit is too near to call."""
_MOST_LUMPINESS = 4
"""The mean squared size of the clusters to come, over that of those seen."""
_FUTILE = (
    "the rest of the file is very unlikely to settle it; "
    "more cases, added in one step, or a wider decide.margin may"
)


class Stop(Struct, frozen=True):
    event: StoppedEarly
    reason: str
    end: int
    """The place in the order from which the arm's cases are not needed."""
    alpha: float
    """How often its interval may miss the truth."""
    shows_a_gap: bool
    """One of the two arms is shown to pass more often than the other."""
    passes_at_worst: bool
    """The rates would pass even if the baseline's ungraded answers were right."""

    @property
    def share(self) -> float:
        return self.event.units / self.event.of_units


class Watch:
    """It keeps the pairs that it has read. Once one of those changes, make another."""

    def __init__(self, table: GradeTable, order: CaseOrder, arm: FrozenArm) -> None:
        design = table.design
        assert design.decide is not None
        self._table = table
        self._rule = design.decide
        self._arm = arm
        compared = set(cases_left(table.state, design, arm, table.baseline))
        self._units: list[list[int]] = []
        self._ends: list[int] = []
        for unit, end in zip(order.units, order.ends, strict=True):
            if cases := [case for case in unit if case in compared]:
                self._units.append(cases)
                self._ends.append(end)
        self.looks = looks_among(len(self._units))
        self._sizes = _sizes_of(self._units)
        widened = widening(table.state, design, arm)
        self._look = Look(len(table.challengers), widened.growth if widened else 1.0)
        self._paired: dict[int, PairedCase] = {}

    def end_of(self, units: int) -> int:
        """The place in the order up to which a look at so many units needs the cases."""
        return self._ends[units - 1]

    def first_stop(self) -> Stop | None:
        for units in self.looks:
            if stop := self.look_at(units):
                return stop
        return None

    def look_at(self, units: int) -> Stop | None:
        """The stop after so many units, if there is one. There is none while any is pending."""
        cases = list(chain.from_iterable(self._units[:units]))
        pairing = self._pairing(cases)
        if (
            pairing is None
            or self._may_end_sparse(pairing, units)
            or self._larger_are_to_come(units)
        ):
            return None
        found = self._decide(pairing, cases, units)
        if found is None:
            return None
        event = StoppedEarly(
            arm=self._arm.name,
            seed=self._rule.seed,
            units=units,
            of_units=len(self._units),
            cases=len(cases),
            of_cases=int(self._sizes.cases),
            decision=found.decision,
            interval=self._forecast(pairing.sums, units).interval,
        )
        return Stop(
            event,
            found.reason,
            self.end_of(units),
            alpha=self._look.alpha,
            shows_a_gap=self._shows_a_gap(pairing, units),
            passes_at_worst=self._passes_at_worst(pairing, units),
        )

    def _may_end_sparse(self, pairing: Pairing, units: int) -> bool:
        if too_sparse(pairing):
            return True
        if not pairing.ungraded:
            return False
        # The repeats of a case, and the cases of a cluster, may well fail together.
        worth = _sizes_of(self._units[:units]).effective_clusters
        rate = pairing.ungraded / pairing.planned
        return not stays_within(MOST_UNGRADED, rate, worth, units / len(self._units), self._look)

    def _shows_a_gap(self, pairing: Pairing, units: int) -> bool:
        rates = self._forecast(pairing.sums, units)
        if rates.settled(self._rule.margin) == "fail":
            return True
        verdict = rates.settled(0)
        strict = self._forecast(pairing.strict_sums, units)
        return verdict in ("pass", "fail") and strict.settled(0) == verdict

    def _passes_at_worst(self, pairing: Pairing, units: int) -> bool:
        worst = pairing.worst_sums
        if not worst.cases:
            return True
        return self._forecast(worst, units).at_worst(self._rule.margin) == "pass"

    def _decide(self, pairing: Pairing, cases: Sequence[int], units: int) -> ArmDecision | None:
        guards = self._guards(cases, units)
        if guards is None:
            return None
        if reason := why_fail(guards):
            return ArmDecision("fail", reason)
        margin = self._rule.margin
        rates = self._forecast(pairing.sums, units)
        verdict = rates.settled(margin)
        if verdict is None:
            return None
        if verdict == "fail":
            return failing(margin, "pass_rate")
        if verdict == "inconclusive":
            return ArmDecision("inconclusive", _FUTILE)

        strict = self._forecast(pairing.strict_sums, units)
        if strict.at_worst(margin) != "pass" or why_not_pass(guards):
            return None
        better = rates.at_worst(0) == strict.at_worst(0) == "pass"
        if pairing.score_sums.cases:
            scores = self._forecast(pairing.score_sums, units)
            if scores.at_worst(margin_for_scores(margin, better)) == "fail":
                return None
        return passing(better, margin_text(margin, "pass_rate"), guards)

    def _forecast(self, seen: Sums, units: int) -> Forecast:
        return forecast(seen, units / len(self._units), self._sizes.degrees, self._look)

    def _pairing(self, cases: Sequence[int]) -> Pairing | None:
        unread = [case for case in cases if case not in self._paired]
        table = self._table_of(unread)
        if is_pending(table, self._arm):
            return None
        for number, paired in deciding_pairing(table, self._arm).cases.items():
            self._paired[unread[number]] = paired
        return Pairing({case: self._paired[case] for case in cases}, self._table.design.clusters)

    def _table_of(self, cases: Sequence[int]) -> GradeTable:
        design = self._table.design
        contents = tuple(design.cases[case] for case in cases)
        return GradeTable(self._table.state, replace(design, cases=contents, clusters=()))

    def _larger_are_to_come(self, units: int) -> bool:
        if not self._table.design.clusters:
            return False
        seen = _sizes_of(self._units[:units]).size_squared
        to_come = self._sizes.size_squared - seen
        return to_come / (len(self._units) - units) > _MOST_LUMPINESS * seen / units

    def _guards(self, cases: Sequence[int], units: int) -> list[Guard] | None:
        """None if one of them is too near to call."""
        if self._rule.max_cost_ratio is None and self._rule.max_time_ratio is None:
            return []
        table = self._table_of(cases)
        ours = ArmCosts(table, self._arm)
        theirs = ArmCosts(table, table.baseline)
        guards = guards_of(self._rule, table, self._arm, ours, theirs)
        for guard in guards:
            if guard.ratio is None:
                continue
            if _is_near(guard.ratio, guard.allowed) or _is_near(guard.strict_ratio, guard.allowed):
                return None
            figures = ArmCosts.case_costs if guard.measure == "cost" else ArmCosts.case_times
            sides = _sides_of(guard.allowed, cases, figures(ours), figures(theirs))
            # A median can jump a long way, if about half of the cases are on each side.
            lean = self._forecast(CaseValues(sides, self._table.design.clusters).sums, units)
            if abs(lean.centre) <= lean.reach:
                return None
        return guards


def _sizes_of(units: Sequence[Sequence[int]]) -> Sums:
    return Sums(
        clusters=len(units),
        cases=sum(map(len, units)),
        total=0,
        total_squared=0,
        total_times_size=0,
        size_squared=sum(len(unit) ** 2 for unit in units),
    )


def _is_near(ratio: float | None, allowed: float) -> bool:
    return ratio is not None and allowed / _NEAR_A_GUARD <= ratio <= allowed * _NEAR_A_GUARD


def _sides_of(
    allowed: float,
    cases: Sequence[int],
    ours: Sequence[float | None],
    theirs: Sequence[float | None],
) -> dict[int, float]:
    """For each case whose ratio is known, 1 if it is above the limit, and otherwise -1."""
    sides: dict[int, float] = {}
    for case, our_figure, their_figure in zip(cases, ours, theirs, strict=True):
        ratio = median_ratio([our_figure], [their_figure])
        if ratio is not None:
            sides[case] = 1 if ratio > allowed else -1
    return sides
