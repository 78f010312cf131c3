"""The rule that holds one arm to a bar, `decide.at_least`.

Ungraded answers are not missing at random, so they are counted both ways. The first rule that
applies decides:

    any case is pending, or nothing is graded            inconclusive
    the bar is met with every ungraded answer failing    pass
    it is missed with every one passing                  fail
    otherwise                                            inconclusive

That leaves nothing to guess, so no share of ungraded answers is too large. Skipped cases are left
out. With `confident`, to meet the bar is to have the interval's lower end at it or above, and to
miss it is to have the upper end below it.

Scores between 0 and 1 are held to the same rule, with 0 for failing and 1 for passing. Other scores
have no worst or best case, so a single ungraded answer leaves their mean unknown.
"""

import math
from collections.abc import Hashable
from functools import cached_property

from ...journal.design import DecisionRule, FrozenArm, FrozenGrader
from ..formatting import counted
from ..grades.table import GradeTable
from ..stats.bars import perfect_cases_needed, shown_to_meet, shown_to_miss
from ..stats.decisions import Decision
from ..stats.intervals import Interval, Sums
from .decision import ArmDecision, while_pending, why_no_interval
from .figures import bar_text, beside_bar, meets
from .measures import CaseValues, is_bounded, value_of


class ArmAtBar:
    """One arm's results under the deciding grader. A case's repeats are averaged first."""

    def __init__(
        self, table: GradeTable, arm: FrozenArm, grader: FrozenGrader, rule: DecisionRule
    ) -> None:
        assert rule.at_least is not None
        self.bar = rule.at_least
        self.rule = rule
        self._table = table
        self._grader = grader
        self.answers = 0
        self.ungraded = 0
        self.not_applicable = 0
        self.ungraded_cases: list[int] = []

        graded: dict[int, float] = {}
        worst: dict[int, float] = {}
        best: dict[int, float] = {}
        for case, row in enumerate(table.rows(arm, grader)):
            # A case's repeats are all skipped, or none is.
            if row[0].skipped:
                continue
            read = [value_of(cell, rule.measure) for cell in row]
            values = [value for value in read if value is not None]
            total = math.fsum(values)
            missing = len(row) - len(values)
            self.answers += len(row)
            if values:
                graded[case] = total / len(values)
            if missing:
                self.ungraded += missing
                self.not_applicable += sum(cell.cause == "not_applicable" for cell in row)
                if missing > sum(cell.cause == "pending" for cell in row):
                    self.ungraded_cases.append(case)
            worst[case] = total / len(row)
            best[case] = (total + missing) / len(row)

        clusters = table.design.clusters
        self.graded = CaseValues(graded, clusters)
        self.worst = CaseValues(worst, clusters) if self.ungraded else self.graded
        self.best = CaseValues(best, clusters) if self.ungraded else self.graded

    @cached_property
    def bounded(self) -> bool:
        """Whether its figure runs from 0 to 1."""
        return is_bounded(self._table, self._grader)

    def cluster_of(self, case: int) -> Hashable:
        clusters = self._table.design.clusters
        return clusters[case] if clusters else case

    def failed_cases(self) -> list[int]:
        """Those with a failed repeat, or with a mean score under the bar. The worst come first."""
        needed = self.bar if self.rule.measure == "score" else 1
        by_case = self.graded.by_case
        failed = [case for case, value in by_case.items() if not meets(value, needed)]
        return sorted(failed, key=by_case.__getitem__)

    def interval(self, alpha: float) -> Interval | None:
        """Over the graded answers."""
        return self.graded.interval(self.bounded, alpha)

    def could_pass(self, alpha: float) -> bool:
        """Whether these cases are enough for a confident pass, if the arm were perfect."""
        if not self.bounded:
            return True
        return self.worst.sums.effective_clusters >= perfect_cases_needed(self.bar, alpha)

    def by_both_ways(self, worst: Sums, best: Sums, alpha: float) -> Decision:
        if self._is_met(worst, alpha):
            return "pass"
        return "fail" if self._is_missed(best, alpha) else "inconclusive"

    def _is_met(self, sums: Sums, alpha: float) -> bool:
        if self.rule.confident:
            return shown_to_meet(sums, self.bar, alpha)
        return meets(sums.mean, self.bar)

    def _is_missed(self, sums: Sums, alpha: float) -> bool:
        if self.rule.confident:
            return shown_to_miss(sums, self.bar, alpha)
        return not meets(sums.mean, self.bar)


def decide_bar(arm: ArmAtBar, alpha: float, pending: int = 0) -> ArmDecision:
    """`pending` counts the experiment's unfinished cases, under any arm and grader."""
    if pending:
        return while_pending(pending)
    if not arm.answers:
        return ArmDecision("inconclusive", "every case is skipped, or has no check")
    if not arm.graded.values:
        return ArmDecision("inconclusive", f"{_ungraded(arm)}{_advice_on_ungraded(arm)}")
    if not arm.bounded:
        return _by_unbounded_scores(arm, alpha)

    decision = arm.by_both_ways(arm.worst.sums, arm.best.sums, alpha)
    if decision != "inconclusive":
        return _settled(arm, decision)
    if arm.rule.confident and not arm.could_pass(alpha):
        return ArmDecision("inconclusive", _too_few_cases(arm, alpha))
    if arm.by_both_ways(arm.graded.sums, arm.graded.sums, alpha) == "inconclusive":
        return _bar_is_inside(arm)
    return ArmDecision("inconclusive", _hangs_on_ungraded(arm))


def _by_unbounded_scores(arm: ArmAtBar, alpha: float) -> ArmDecision:
    if arm.ungraded:
        reason = (
            f"{_ungraded(arm)}, and scores outside 0 to 1 have no worst or best case "
            f"to hold to {_the_bar(arm)}{_advice_on_ungraded(arm)}"
        )
        return ArmDecision("inconclusive", reason)
    if not arm.rule.confident:
        return _settled(arm, "pass" if meets(arm.graded.sums.mean, arm.bar) else "fail")
    interval = arm.interval(alpha)
    if interval is None:
        return ArmDecision("inconclusive", why_no_interval(arm.graded.sums, "score"))
    low, high = interval
    if meets(low, arm.bar):
        return _settled(arm, "pass")
    return _bar_is_inside(arm) if meets(high, arm.bar) else _settled(arm, "fail")


def _settled(arm: ArmAtBar, decision: Decision) -> ArmDecision:
    passes = decision == "pass"
    if arm.rule.confident:
        verb = "is shown to meet" if passes else "is shown to miss"
    else:
        verb = "meets" if passes else "misses"
    reason = f"it {verb} {_the_bar(arm)}"
    if arm.ungraded:
        if arm.rule.measure == "score":
            counted_as = "scored 0" if passes else "scored 1"
        else:
            counted_as = "counted as failed" if passes else "counted as passed"
        reason += f", even with {counted(arm.ungraded, 'ungraded answer')} {counted_as}"
    return ArmDecision(decision, reason)


def _too_few_cases(arm: ArmAtBar, alpha: float) -> str:
    needed = perfect_cases_needed(arm.bar, alpha)
    return why_too_few(needed, arm.worst.sums, _the_bar(arm))


def why_too_few(needed: float, sums: Sums, the_bar: str) -> str:
    """`sums` are of the cases that there are."""
    if math.isinf(needed):
        return f"no number of cases can show that an arm meets {the_bar}; remove decide.confident"
    there_are = f"it has {sums.cases:,.0f}"
    if sums.clusters < sums.cases:
        there_are = f"its clusters are worth {math.floor(sums.effective_clusters):,}"
    return (
        f"even a perfect arm needs {counted(int(needed), 'case')} to be shown to meet {the_bar}, "
        f"and {there_are}"
    )


def _bar_is_inside(arm: ArmAtBar) -> ArmDecision:
    reason = f"{_the_bar(arm)} is inside the interval; more cases, added in one step, may settle it"
    return ArmDecision("inconclusive", reason)


def _hangs_on_ungraded(arm: ArmAtBar) -> str:
    measure = arm.rule.measure
    worst = beside_bar(arm.worst.sums.mean, arm.bar, measure)
    best = beside_bar(arm.best.sums.mean, arm.bar, measure)
    return (
        f"{_ungraded(arm)}, so it could be from {worst} to {best}, "
        f"which does not settle {_the_bar(arm)}{_advice_on_ungraded(arm)}"
    )


def _ungraded(arm: ArmAtBar) -> str:
    verb = "is" if arm.ungraded == 1 else "are"
    state = "without a score" if arm.rule.measure == "score" else "ungraded"
    return f"{arm.ungraded:,} of {counted(arm.answers, 'answer')} {verb} {state}"


def _advice_on_ungraded(arm: ArmAtBar) -> str:
    if arm.not_applicable:
        return "; to leave out cases that the grader does not apply to, give it a skip"
    return ""


def _the_bar(arm: ArmAtBar) -> str:
    return f"the bar of {bar_text(arm.bar, arm.rule.measure)}"
