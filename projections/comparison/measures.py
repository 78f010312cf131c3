"""What a decision reads from a grade: whether it passed, or its score."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from ...journal.design import Design, FrozenGrader, Measure
from ..grades.case_rows import CaseNumbers
from ..grades.table import Cell, GradeTable
from ..stats.distributions import repeated
from ..stats.intervals import Interval, Sums, difference_interval, rate_interval
from ..stats.unbounded import unbounded_interval


def measure_of(design: Design, grader: str) -> Measure:
    """Every grader but the deciding one is read by its pass rate."""
    if design.decide and design.decide.grader == grader:
        return design.decide.measure
    return "pass_rate"


def main_grader(design: Design) -> str | None:
    names = [grader.name for grader in design.graders]
    # The panel can decide too, and it passes or fails no answer.
    if design.decide and design.decide.grader in names:
        return design.decide.grader
    return names[0] if names else None


def value_of(cell: Cell, measure: Measure) -> float | None:
    """None if there is nothing to read."""
    if cell.passed is None:
        return None
    return cell.score if measure == "score" else float(cell.passed)


def scores_seen(table: GradeTable, grader: FrozenGrader) -> Interval | None:
    """The lowest and the highest, of any arm."""
    scores: list[float] = []
    for arm in table.design.arms:
        scores += [cell.score for cell in table.cells(arm, grader) if cell.score is not None]
    return (min(scores), max(scores)) if scores else None


def are_bounded(cells: Iterable[Cell]) -> bool:
    """Whether every score lies between 0 and 1, which are then taken as the worst and the best."""
    return all(cell.score is None or 0 <= cell.score <= 1 for cell in cells)


def are_shares(*figures: float | None) -> bool:
    return all(figure is None or 0 <= figure <= 1 for figure in figures)


def may_be_bounded(design: Design, grader: FrozenGrader) -> bool:
    """A threshold, a bar or a margin outside 0 to 1 shows that the scores are on another scale."""
    rule = design.decide
    if rule and measure_of(design, grader.name) == "score":
        return are_shares(grader.threshold, rule.at_least, rule.margin)
    return are_shares(grader.threshold)


def has_bounded_scores(table: GradeTable, grader: FrozenGrader) -> bool:
    """A score of any arm can show that the grader has no bounds."""
    return _are_within_bounds(table.design, grader, _every_cell(table, grader))


def is_bounded(table: GradeTable, grader: FrozenGrader) -> bool:
    """Whether the figure that the grader is read by runs from 0 to 1."""
    return is_bounded_given(table.design, grader, _every_cell(table, grader))


def is_bounded_given(design: Design, grader: FrozenGrader, cells: Iterable[Cell]) -> bool:
    """`cells` are those of every arm."""
    is_a_rate = measure_of(design, grader.name) == "pass_rate"
    return is_a_rate or _are_within_bounds(design, grader, cells)


def _are_within_bounds(design: Design, grader: FrozenGrader, cells: Iterable[Cell]) -> bool:
    return may_be_bounded(design, grader) and are_bounded(cells)


def _every_cell(table: GradeTable, grader: FrozenGrader) -> Iterator[Cell]:
    for arm in table.design.arms:
        yield from table.cells(arm, grader)


def mean_interval(numbers: CaseNumbers, bounded: bool, alpha: float) -> Interval | None:
    """They are `bounded` if they run from 0 to 1."""
    if not numbers.values:
        return None
    if bounded:
        return rate_interval(numbers.sums(), alpha)
    values = repeated(numbers.values, numbers.times)
    return unbounded_interval(values, repeated(numbers.clusters, numbers.times), alpha)


class CaseValues:
    """A number for each of some cases, with the clusters that those cases are in."""

    def __init__(self, by_case: Mapping[int, float], clusters: Sequence[Hashable]) -> None:
        """`clusters` has one for each case of the design, or none at all."""
        self.by_case = by_case
        self.values = list(by_case.values())
        self.clusters = [clusters[case] for case in by_case] if clusters else []
        self.sums = Sums.of(self.values, self.clusters)

    @property
    def mean(self) -> float | None:
        return self.sums.mean if self.values else None

    def interval(self, bounded: bool, alpha: float) -> Interval | None:
        """Of their mean."""
        return mean_interval(CaseNumbers(self.values, self.clusters, []), bounded, alpha)

    def difference_interval(self, bounded: bool, alpha: float) -> Interval | None:
        """Likewise, where each is the difference between two such numbers."""
        if not self.values:
            return None
        if bounded:
            return difference_interval(self.sums, alpha)
        return unbounded_interval(self.values, self.clusters, alpha)
