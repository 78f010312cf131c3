"""Each arm under each grader: what was graded, what was not, and only then the rate.

Counts are of answers, repeats and all. The rate and the mean score are means over cases, each with
its repeats averaged first, since repeats of one case are not independent.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import FrozenArm, FrozenGrader
from ...journal.units import Cause
from ..stats.distributions import mean, ratio, sum_repeated
from ..stats.intervals import ALPHA, Interval, rate_interval
from .case_rows import CaseRows, Row
from .corrected import CorrectedRate
from .table import Cell, GradeTable, case_rate

MOST_UNGRADED = 0.10
"""With a larger share ungraded, a rate comes with a warning and cannot decide anything."""


class Score(Struct, frozen=True, kw_only=True):
    arm: str
    grader: str
    planned: int
    graded: int
    skipped: int
    ungraded: dict[str, int]
    """By cause."""
    passed: int
    pass_rate: float | None
    interval: Interval | None
    bounds: Interval | None
    """The pass rate if every ungraded answer failed, and if every one passed."""
    mean_score: float | None
    outcomes: dict[str, int]
    """Counts of the named outcomes that a Python grader returned."""
    rechecked: int
    short_of_votes: int
    """Graded answers on which some judge gave no vote, so that the others decided."""
    missing_votes: dict[str, int]
    """Those votes, by cause."""
    threshold: float | None = None
    """That of a grader which measures. Its mean score is then on a scale of its own."""
    unscored: int = 0
    """Graded answers that have a verdict and no score, and so are not in the mean."""
    pass_at: dict[str, float | None] = {}
    """pass@k for each k that was asked for, and likewise pass^k. `PassK` has their coverage."""
    pass_all: dict[str, float | None] = {}
    corrected: CorrectedRate | None = None

    @property
    def eligible(self) -> int:
        return self.planned - self.skipped


def tally(names: Iterable[str | None]) -> dict[str, int]:
    """How often each name occurs, in alphabetical order. None is not counted."""
    return dict(sorted(Counter(filter(None, names)).items()))


def scores(table: GradeTable) -> list[Score]:
    found: list[Score] = []
    for grader in table.design.graders:
        for arm in table.design.arms:
            found.append(score(table, arm, grader))
    return found


def score(
    table: GradeTable, arm: FrozenArm, grader: FrozenGrader, cases: Sequence[int] | None = None
) -> Score:
    """On those `cases`, or else on all."""
    rows = CaseRows.of_cases(table.rows(arm, grader), table.design.clusters, cases)
    outcomes, missing_votes = _from_grades(chain.from_iterable(rows.rows))
    return replace(
        score_of_rows(rows, arm, grader, table.alpha_for(ALPHA, arm)),
        outcomes=tally(outcomes),
        short_of_votes=len(missing_votes),
        missing_votes=tally(chain.from_iterable(missing_votes)),
    )


def score_of_rows(rows: CaseRows, arm: FrozenArm, grader: FrozenGrader, alpha: float) -> Score:
    """Without outcomes and missing votes, which take the grades behind the cells."""
    planned = skipped = passed = rechecked = unscored = 0
    by_cause: Counter[str] = Counter()
    for cell, times in rows.cells():
        planned += times
        if cell.skipped:
            skipped += times
        if cell.cause:
            by_cause[cell.cause] += times
        if cell.passed:
            passed += times
        if cell.rechecked:
            rechecked += times
        if cell.passed is not None and cell.score is None:
            unscored += times

    eligible = planned - skipped
    ungraded = by_cause.total()
    bounds = None
    if eligible:
        bounds = passed / eligible, (passed + ungraded) / eligible

    rates = rows.numbers(case_rate).sums()
    pass_rate = None
    interval = None
    if rates.cases:
        pass_rate = rates.mean
        interval = rate_interval(rates, alpha)

    case_scores = rows.numbers(_case_score)
    total_score = sum_repeated(case_scores.values, case_scores.times)
    return Score(
        arm=arm.name,
        grader=grader.name,
        planned=planned,
        graded=eligible - ungraded,
        skipped=skipped,
        ungraded=dict(sorted(by_cause.items())),
        passed=passed,
        pass_rate=pass_rate,
        interval=interval,
        bounds=bounds,
        mean_score=ratio(total_score, sum(case_scores.times)),
        outcomes={},
        rechecked=rechecked,
        short_of_votes=0,
        missing_votes={},
        threshold=grader.threshold,
        unscored=unscored,
    )


def _case_score(row: Row) -> float | None:
    return mean([cell.score for cell in row if cell.score is not None])


def _from_grades(cells: Iterable[Cell]) -> tuple[list[str], list[list[Cause]]]:
    """The outcomes; and for each answer that was graded without all its votes, why each is missing.

    They are found together, so that each grade is unpacked once.
    """
    outcomes: list[str] = []
    missing_votes: list[list[Cause]] = []
    for cell in cells:
        grade = cell.grade
        if grade is None:
            continue
        if grade.outcome:
            outcomes.append(grade.outcome)
        causes: list[Cause] = [vote.cause for vote in grade.votes if vote.cause]
        if causes and not (cell.cause or cell.rechecked):
            missing_votes.append(causes)
    return outcomes, missing_votes
