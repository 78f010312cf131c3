"""One grader's figures and differences, for the parts of the report that decide nothing.

They are in the measure that the decision reads, so that they never speak of another than it does.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import FrozenArm, FrozenGrader, Measure
from ..grades.case_rows import CaseRows
from ..grades.scores import score_of_rows
from ..grades.table import Cell, GradeTable
from ..stats.intervals import ALPHA, Interval
from .measures import CaseValues, is_bounded, mean_interval, measure_of
from .paired_case import case_results
from .pairing import Pairing


class Measured(Struct, frozen=True, kw_only=True):
    """One arm on some of the cases, beside another arm. Counts are of answers, as in `Score`."""

    arm: str
    measure: Measure
    planned: int
    graded: int
    skipped: int
    ungraded: dict[str, int]
    unscored: int
    passed: int
    pass_rate: float | None
    interval: Interval | None
    mean_score: float | None
    score_interval: Interval | None
    """Only where the measure is the score."""
    pairs: int
    """Cases with a result for both arms. The arm that others are held against has none."""
    difference: float | None
    """This arm minus the other, by `measure`."""
    difference_interval: Interval | None

    @property
    def is_below(self) -> bool:
        return self.difference_interval is not None and self.difference_interval[1] < 0

    @property
    def is_above(self) -> bool:
        return self.difference_interval is not None and self.difference_interval[0] > 0


class Yardstick:
    def __init__(self, table: GradeTable, grader: FrozenGrader) -> None:
        self._table = table
        self._grader = grader
        self.measure: Measure = measure_of(table.design, grader.name)
        # Asked of all the cases, since a few of them may lie between 0 and 1 by chance.
        self.bounded = is_bounded(table, grader)

    def of_case(self, cells: Sequence[Cell]) -> float | None:
        return case_results(cells, self.measure).rate

    def pairing(self, arm: FrozenArm, other: FrozenArm | None) -> Pairing:
        table = self._table
        if other is None or other.name == arm.name:
            return Pairing({}, ())
        ours = table.rows(arm, self._grader)
        theirs = table.rows(other, self._grader)
        rows = zip(table.cases, ours, theirs, strict=True)
        return Pairing.of_rows(rows, table.design.clusters, self.measure, self.bounded)

    def measured(
        self, arm: FrozenArm, cases: Sequence[int], pairing: Pairing, alpha: float
    ) -> Measured:
        """`alpha` is for the difference, and already allows for any early stop."""
        table = self._table
        rows = CaseRows.of_cases(table.rows(arm, self._grader), table.design.clusters, cases)
        own_alpha = table.alpha_for(ALPHA, arm)
        paired = pairing.differences
        by_case = {case: paired[case] for case in cases if case in paired}
        differences = CaseValues(by_case, table.design.clusters)
        return replace(
            measured_alone(rows, arm, self._grader, self.measure, self.bounded, own_alpha),
            pairs=len(by_case),
            difference=differences.mean,
            difference_interval=differences.difference_interval(self.bounded, alpha),
        )

    def alone(self, arm: FrozenArm) -> Measured:
        """On all the cases, and beside no other arm."""
        return self.measured(arm, self._table.cases, self.pairing(arm, None), ALPHA)


def measured_alone(
    rows: CaseRows,
    arm: FrozenArm,
    grader: FrozenGrader,
    measure: Measure,
    bounded: bool,
    alpha: float,
) -> Measured:
    """`alpha` is for the pass rate."""
    own = score_of_rows(rows, arm, grader, alpha)
    score_interval = None
    if measure == "score":
        case_scores = rows.numbers(lambda row: case_results(row, measure).rate)
        score_interval = mean_interval(case_scores, bounded, ALPHA)
    return Measured(
        arm=arm.name,
        measure=measure,
        planned=own.planned,
        graded=own.graded,
        skipped=own.skipped,
        ungraded=own.ungraded,
        unscored=own.unscored,
        passed=own.passed,
        pass_rate=own.pass_rate,
        interval=own.interval,
        mean_score=own.mean_score,
        score_interval=score_interval,
        pairs=0,
        difference=None,
        difference_interval=None,
    )
