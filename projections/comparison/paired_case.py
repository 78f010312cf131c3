"""An arm's results beside a baseline's, on one case.

Both answer the same cases, so taking the difference within each case removes how hard the case is.
Each case gives up to four differences, all of them the arm minus the baseline:

- in the pass rate of the graded answers, which is the one that is reported;
- in the strict pass rate, for which an answer that a failure left ungraded has failed;
- the same, but with the baseline's ungraded answers passed, which is the worst for the arm;
- in the mean score.

Where scores decide, the first three are in the mean score, with 0 for failed and 1 for passed. Then
there is no fourth.
"""

import math
from collections.abc import Sequence

from msgspec import Struct

from ...journal.design import Measure
from ..grades.causes import is_failure
from ..grades.panel import PairResult, Side
from ..grades.table import Cell
from .measures import are_bounded, value_of

_POINTS: dict[Side, int] = {"win": 1, "loss": -1, "tie": 0, "both_bad": 0}
_ROUNDING_NOISE = 1e-14


class CaseResults(Struct, frozen=True, gc=False):
    """One arm on one case, with its repeats averaged. A figure with nothing behind it is None."""

    rate: float | None
    strict_rate: float | None
    score: float | None
    lenient_rate: float | None


def case_results(cells: Sequence[Cell], measure: Measure = "pass_rate") -> CaseResults:
    failures = 0
    values: list[float] = []
    scores: list[float] = []
    for cell in cells:
        value = value_of(cell, measure)
        if value is None:
            failures += is_lost(cell)
            continue
        values.append(value)
        if cell.score is not None and measure == "pass_rate":
            scores.append(cell.score)
    total = math.fsum(values)
    graded = len(values)
    rate = total / graded if graded else None
    strict_rate = total / (graded + failures) if failures else rate
    score = math.fsum(scores) / len(scores) if scores else None
    lenient_rate = (total + failures) / (graded + failures) if failures else rate
    return CaseResults(rate, strict_rate, score, lenient_rate)


def is_lost(cell: Cell) -> bool:
    """For a cell with no value: whether one was due. A graded answer may lack a score."""
    return cell.passed is not None or is_failure(cell.cause)


class PairedCase(Struct, frozen=True, kw_only=True, gc=False):
    """A difference is None if either side has nothing for it."""

    difference: float | None
    strict_difference: float | None
    worst_difference: float | None = None
    score_difference: float | None = None
    planned: int = 1
    """Pairs of answers, counting repeats."""
    ungraded: int = 0
    """Those that lack a result on either side."""
    failed: int = 0
    """Those of them that lack it through a failure."""
    pass_fail: bool = True
    """It is not partly a pass on either side."""
    bounded: bool = True
    """Every score, on either side, lies between 0 and 1."""
    uneven: bool = False
    """It rose or fell, but not over the repeats that have a result on both sides."""
    more_results: int = 0
    """How many more of the paired repeats have a result for the arm than for the baseline."""


def pair_cells(
    ours: Sequence[Cell], theirs: Sequence[Cell], measure: Measure = "pass_rate"
) -> PairedCase:
    ungraded = 0
    failed = 0
    more_results = 0
    # Another experiment may have another number of repeats.
    for pair in zip(ours, theirs, strict=False):
        if missing := [cell for cell in pair if value_of(cell, measure) is None]:
            ungraded += 1
            failed += any(map(is_lost, missing))
            if len(missing) == 1:
                more_results += -1 if value_of(pair[0], measure) is None else 1
    arm = case_results(ours, measure)
    baseline = case_results(theirs, measure)
    difference = _minus(arm.rate, baseline.rate)
    uneven = False
    if difference and (ungraded or len(ours) != len(theirs)):
        uneven = difference * _difference_in_shared_repeats(ours, theirs, measure) <= 0
    return PairedCase(
        difference=difference,
        strict_difference=_minus(arm.strict_rate, baseline.strict_rate),
        worst_difference=_minus(arm.strict_rate, baseline.lenient_rate),
        score_difference=_minus(arm.score, baseline.score),
        planned=min(len(ours), len(theirs)),
        ungraded=ungraded,
        failed=failed,
        pass_fail=difference is None or (arm.rate in (0, 1) and baseline.rate in (0, 1)),
        bounded=are_bounded(ours) and are_bounded(theirs),
        uneven=uneven,
        more_results=more_results,
    )


def _difference_in_shared_repeats(
    ours: Sequence[Cell], theirs: Sequence[Cell], measure: Measure
) -> float:
    our_shared: list[Cell] = []
    their_shared: list[Cell] = []
    for one, other in zip(ours, theirs, strict=False):
        if value_of(one, measure) is not None and value_of(other, measure) is not None:
            our_shared.append(one)
            their_shared.append(other)
    our_rate = case_results(our_shared, measure).rate
    return _minus(our_rate, case_results(their_shared, measure).rate) or 0.0


def _minus(ours: float | None, theirs: float | None) -> float | None:
    if ours is None or theirs is None:
        return None
    # The mean of 0.1 and 0.2 is not above 0.15.
    return 0.0 if math.isclose(ours, theirs, rel_tol=_ROUNDING_NOISE) else ours - theirs


def pair_by_panel(repeats: Sequence[PairResult]) -> PairedCase:
    points = [_POINTS[pair.side] for pair in repeats if pair.side]
    imputed = [_POINTS[pair.strict_side] for pair in repeats if pair.strict_side]
    difference = _mean_points(points)
    return PairedCase(
        difference=difference,
        strict_difference=_mean_points(points + imputed),
        planned=len(repeats),
        ungraded=len(repeats) - len(points),
        failed=len(imputed),
        pass_fail=difference in (None, -1, 0, 1),
    )


def _mean_points(points: Sequence[int]) -> float | None:
    return sum(points) / len(points) if points else None
