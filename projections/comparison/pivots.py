"""The grades that the decision hangs on, which a person should read first.

Every grade is flipped in turn, as a recheck would flip it. A flip changes one case's differences,
and so one cluster's totals, from which `Sums.shifted` gives the new intervals without going over
the other cases.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec import Struct

from ...journal.design import FrozenGrader, Measure
from ..grades.table import Cell, GradeTable
from ..grades.thresholds import score_beside
from ..stats.decisions import Decision
from ..stats.intervals import Cluster, Sums, cluster_totals
from .bars import ArmAtBar
from .decision import Finding, by_rates, overall, scores_fell, whatever_the_grades
from .guards import Guard, why_not_pass
from .measures import measure_of, value_of
from .paired_case import is_lost
from .pairing import Pairing


class Pivot(Struct, frozen=True):
    """A grade whose flip alone would change the decision."""

    arm: str
    grader: str
    case: str
    repeat: int
    passed: bool
    decision_if_flipped: Decision


class Flip(Struct, frozen=True, gc=False):
    """What flipping a grade adds to each of its case's differences."""

    rate: float
    strict_rate: float
    score: float
    own: float
    """What it adds to its own arm's mean over all the case's repeats."""


class _Differences:
    """Those of one kind, or an arm's own values, ready to have one of them changed."""

    def __init__(self, owner: Pairing | ArmAtBar, by_case: Mapping[int, float], sums: Sums) -> None:
        self._sums = sums
        names = [owner.cluster_of(case) for case in by_case]
        totals = cluster_totals(list(by_case.values()), names)
        self.clusters = {case: totals[name] for case, name in zip(by_case, names, strict=True)}
        """The one that each case is in. A case with no such difference is in none."""

    def shifted(self, cluster: Cluster | None, change: float) -> Sums:
        return self._sums if cluster is None else self._sums.shifted(cluster, change)


class WhatIf:
    """One challenger's decision, and what it would be if one grade were flipped."""

    def __init__(
        self,
        pairing: Pairing,
        decision: Decision,
        alpha: float,
        margin: float,
        guards: Sequence[Guard],
    ) -> None:
        self.decision: Decision = decision
        self._alpha = alpha
        self._margin = margin
        self._movable = whatever_the_grades(pairing, guards, pending=0) is None
        self._can_pass = why_not_pass(guards) is None
        self._rates = _Differences(pairing, pairing.differences, pairing.sums)
        self._strict_rates = self._rates
        if pairing.failed:
            strict = pairing.strict_differences
            self._strict_rates = _Differences(pairing, strict, pairing.strict_sums)
        self._scores = self._rates
        if pairing.score_differences != pairing.differences:
            self._scores = _Differences(pairing, pairing.score_differences, pairing.score_sums)
        self._findings: dict[Hashable, Finding] = {}
        """Most flips are the same change to a cluster of the same total and size."""

    def after(self, case: int, flip: Flip) -> Decision:
        if not self._movable:
            return self.decision
        finding = self._finding_after(case, flip)
        if finding == "worse":
            return "fail"
        if finding not in ("better", "not worse") or not self._can_pass:
            return "inconclusive"
        scores = self._scores.shifted(self._scores.clusters.get(case), flip.score)
        if scores_fell(scores, finding, self._alpha, self._margin):
            return "inconclusive"
        return "pass"

    def _finding_after(self, case: int, flip: Flip) -> Finding:
        cluster = self._rates.clusters.get(case)
        strict_cluster = self._strict_rates.clusters.get(case)
        key = cluster, flip.rate, strict_cluster, flip.strict_rate
        finding = self._findings.get(key)
        if finding is None:
            sums = self._rates.shifted(cluster, flip.rate)
            strict_sums = self._strict_rates.shifted(strict_cluster, flip.strict_rate)
            finding = by_rates(sums, strict_sums, self._alpha, self._margin)
            self._findings[key] = finding
        return finding


class BarWhatIf:
    """One arm's decision at the bar, and what it would be if one grade were flipped."""

    def __init__(self, arm: ArmAtBar, decision: Decision, alpha: float) -> None:
        self.decision: Decision = decision
        self._arm = arm
        self._alpha = alpha
        self._worst = _Differences(arm, arm.worst.by_case, arm.worst.sums)
        self._best = self._worst
        if arm.ungraded:
            self._best = _Differences(arm, arm.best.by_case, arm.best.sums)
        self._decisions: dict[Hashable, Decision] = {}

    def after(self, case: int, change: float) -> Decision:
        """`change` is to the case's mean over all its repeats, graded or not."""
        if not self._arm.bounded:
            return self.decision
        at_worst = self._worst.clusters[case]
        at_best = self._best.clusters[case]
        key = at_worst, at_best, change
        if key not in self._decisions:
            worst = self._worst.shifted(at_worst, change)
            best = self._best.shifted(at_best, change)
            self._decisions[key] = self._arm.by_both_ways(worst, best, self._alpha)
        return self._decisions[key]


def find_pivots(
    table: GradeTable,
    grader: FrozenGrader,
    challengers: Mapping[str, WhatIf],
    bars: Mapping[str, BarWhatIf],
    may_pass: bool,
) -> Iterator[Pivot]:
    """`grader` is the one that decides. `challengers` and `bars` are by the arm's name.

    Without `may_pass`, something other than these grades keeps the experiment from passing.
    """
    measure = measure_of(table.design, grader.name)
    besides: list[Decision] = [] if may_pass else ["inconclusive"]
    parts = [*challengers.values(), *bars.values()]
    current = overall([*besides, *(part.decision for part in parts)])
    for arm in table.design.arms:
        is_baseline = arm.name == table.design.baseline
        moved: list[WhatIf] = []
        bar = bars.get(arm.name)
        unmoved: list[Decision] = [other.decision for other in bars.values() if other is not bar]
        for name, challenger in challengers.items():
            if is_baseline or name == arm.name:
                moved.append(challenger)
            else:
                unmoved.append(challenger.decision)

        # Raising the baseline lowers every challenger's difference.
        sign = -1 if is_baseline else 1
        for case, row in enumerate(table.rows(arm, grader)):
            for repeat, flip in _flips(row, sign, grader, measure).items():
                after: list[Decision] = [challenger.after(case, flip) for challenger in moved]
                if bar:
                    after.append(bar.after(case, flip.own))
                flipped = overall([*besides, *unmoved, *after])
                if flipped != current:
                    yield Pivot(
                        arm=arm.name,
                        grader=grader.name,
                        case=table.ids[case],
                        repeat=repeat,
                        passed=bool(row[repeat].passed),
                        decision_if_flipped=flipped,
                    )


def _flips(
    row: Sequence[Cell], sign: int, grader: FrozenGrader, measure: Measure
) -> dict[int, Flip]:
    """For each graded repeat of a case. A ruling may set the score too."""
    graded = 0
    scored = 0
    failures = 0
    for cell in row:
        if value_of(cell, measure) is None:
            failures += is_lost(cell)
        else:
            graded += 1
            scored += cell.score is not None

    flips: dict[int, Flip] = {}
    for repeat, cell in enumerate(row):
        if value_of(cell, measure) is None:
            continue
        ruled_score = score_beside(grader, cell.grade, not cell.passed)
        score_change = 0.0
        if cell.score is not None and ruled_score is not None:
            score_change = ruled_score - cell.score
        rate_change = -1 if cell.passed else 1
        own = score_change if measure == "score" else rate_change
        flips[repeat] = Flip(
            rate=sign * own / graded,
            strict_rate=sign * own / (graded + failures),
            score=sign * score_change / max(scored, 1),
            own=own / len(row),
        )
    return flips
