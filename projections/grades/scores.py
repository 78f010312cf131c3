"""Each arm under each grader: what was graded, what was not, and only then the rate."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from ...journal.design import FrozenArm, FrozenGrader
from ..stats.distributions import mean
from ..stats.intervals import Interval, Sums, rate_interval
from .table import GradeTable, case_rate

MOST_UNGRADED = 0.10
"""With a larger share ungraded, a rate comes with a warning and cannot decide anything."""


class Score(Struct, frozen=True, kw_only=True):
    arm: str
    grader: str
    planned: int
    graded: int
    skipped: int
    ungraded: dict[str, int]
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

    @property
    def eligible(self) -> int:
        return self.planned - self.skipped


def tally(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(filter(None, names)).items()))


def score(grid: GradeTable, arm: FrozenArm, grader: FrozenGrader) -> Score:
    rows = grid.rows(arm, grader)
    cells = [cell for row in rows for cell in row]
    ungraded = tally([cell.cause for cell in cells])
    passed = sum([cell.passed is True for cell in cells])
    skipped = sum([cell.skipped for cell in cells])
    eligible, missing = len(cells) - skipped, sum(ungraded.values())
    rates = {case: rate for case, row in enumerate(rows) if (rate := case_rate(row)) is not None}
    clusters = grid.design.clusters
    sums = Sums.of(list(rates.values()), clusters and [clusters[case] for case in rates])
    case_scores = [mean([cell.score for cell in row if cell.score is not None]) for row in rows]
    absent = [
        [vote.cause for vote in cell.grade.votes if vote.cause]
        for cell in cells
        if cell.grade and cell.grade.votes and not (cell.cause or cell.rechecked)
    ]
    return Score(
        arm=arm.name,
        grader=grader.name,
        planned=len(cells),
        graded=eligible - missing,
        skipped=skipped,
        ungraded=ungraded,
        passed=passed,
        pass_rate=sums.mean if rates else None,
        interval=rate_interval(sums) if rates else None,
        bounds=(passed / eligible, (passed + missing) / eligible) if eligible else None,
        mean_score=mean([value for value in case_scores if value is not None]),
        outcomes=tally([cell.grade.outcome for cell in cells if cell.grade]),
        rechecked=sum([cell.rechecked for cell in cells]),
        short_of_votes=sum(map(bool, absent)),
        missing_votes=tally([cause for causes in absent for cause in causes]),
    )


def scores(grid: GradeTable) -> list[Score]:
    return [score(grid, arm, grader) for grader in grid.design.graders for arm in grid.design.arms]
