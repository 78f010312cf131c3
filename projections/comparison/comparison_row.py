"""One arm against another under one grader, as the report gives it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...journal.design import Measure
from ..formatting import Notice, counted
from ..grades.corrected import CorrectedDifference
from ..grades.table import Cut
from ..stats.decisions import Decision
from ..stats.intervals import Interval
from ..stats.looks import Look
from ..stats.stopping import alpha_after_stop
from .asked_before.endings import Widening
from .pairing import Pairing


class Comparison(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    grader: str
    pairs: int
    """Cases with a result on both sides."""
    ungraded_pairs: int
    """Pairs of answers, counting repeats, that lack a result on either side."""
    difference: float | None
    """The arm's figure minus the baseline's, by `measure`."""
    standard_error: float | None
    interval: Interval | None
    confidence: float
    """0.95, raised by Bonferroni's rule when several arms are compared, and if it is `widened`."""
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
    widened: Widening | None = None
    measure: Measure = "pass_rate"
    regressed: list[str] = []
    """Ids of the cases whose mean over repeats fell, in the file's order."""
    improved: list[str] = []
    uneven: list[str] = []
    """Those of both lists that moved only through repeats that one side has no result for."""
    lost_a_grade: list[str] = []
    """Ids of the cases with fewer graded repeats for the arm than for the other side."""
    gained_a_grade: list[str] = []
    stopped_at: int | None = None
    """The cases used, if it stopped early. Its interval allows for that, and it has no test."""
    corrected: CorrectedDifference | None = None


def compare(
    pairing: Pairing,
    *,
    arm: str,
    baseline: str,
    grader: str,
    arms_compared: int,
    ids: Sequence[str],
    growth: float = 1.0,
    cut: Cut | None = None,
) -> Comparison:
    """The statistics alone, with no ratios and no decision. For `growth`, see `Look`."""
    alpha = Look(arms_compared, growth).alpha
    difference = pairing.sums.mean if pairing.differences else None
    interval = pairing.interval(alpha_after_stop(alpha, cut.share) if cut else alpha)
    # What is too little for an interval is too little for a test.
    test, p_value = pairing.test() if interval and not cut else (None, None)
    p_adjusted = None
    if p_value is not None:
        p_adjusted = min(p_value * arms_compared, 1.0)
    stopped_at = cut.cases if cut else None
    uneven = _named(pairing.uneven, ids)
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
        measure=pairing.measure,
        regressed=_named(pairing.regressed, ids),
        improved=_named(pairing.improved, ids),
        uneven=uneven,
        lost_a_grade=_named(pairing.lost_a_grade, ids),
        gained_a_grade=_named(pairing.gained_a_grade, ids),
        stopped_at=stopped_at,
    )


def _named(cases: Sequence[int], ids: Sequence[str]) -> list[str]:
    return [ids[case] for case in cases]


def about_uneven_repeats(rows: Sequence[Comparison], other: str) -> Iterator[Notice]:
    cases = list(dict.fromkeys(case for row in rows for case in row.uneven))
    if cases:
        yield Notice(
            "uneven_repeats",
            f'Against {other}, {counted(len(cases), "case")} (first: "{cases[0]}") rose or fell '
            "only through repeats that one side has no grade for. The difference counts them.",
        )
