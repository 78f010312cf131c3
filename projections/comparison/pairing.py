"""An arm's results beside a baseline's, over all the cases. See `paired_case.py` for one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from ...journal.design import FrozenArm, FrozenGrader, Measure
from ..grades.panel import PairResult, PanelComparison
from ..grades.table import Cell, GradeTable
from ..stats.intervals import Interval, Sums, mcnemar_exact, paired_t
from .measures import CaseValues, is_bounded, measure_of
from .paired_case import PairedCase, pair_by_panel, pair_cells


class Pairing:
    def __init__(
        self,
        cases: Mapping[int, PairedCase],
        clusters: Sequence[Hashable],
        measure: Measure = "pass_rate",
        may_be_bounded: bool = True,
    ) -> None:
        """`cases` are those that neither arm skips, by number.

        `clusters` has one for each case of the design, or none at all. Without `may_be_bounded`,
        something other than these cases shows that the scores have no bounds.
        """
        self.cases = cases
        self._clusters = clusters
        self.measure: Measure = measure
        self._may_be_bounded = may_be_bounded

    @classmethod
    def of_rows(
        cls,
        rows: Iterable[tuple[int, list[Cell], list[Cell]]],
        clusters: Sequence[Hashable],
        measure: Measure = "pass_rate",
        may_be_bounded: bool = True,
    ) -> "Pairing":
        """From each case's number, the arm's cells and the baseline's."""
        cases: dict[int, PairedCase] = {}
        for case, ours, theirs in rows:
            # An arm skips all of a case's repeats or none.
            if not ours[0].skipped and not theirs[0].skipped:
                cases[case] = pair_cells(ours, theirs, measure)
        return cls(cases, clusters, measure, may_be_bounded)

    @classmethod
    def of_table(cls, table: GradeTable, arm: FrozenArm, grader: FrozenGrader) -> "Pairing":
        ours = table.rows(arm, grader)
        theirs = table.rows(table.baseline, grader)
        rows = zip(table.cases, ours, theirs, strict=True)
        measure = measure_of(table.design, grader.name)
        return cls.of_rows(rows, table.design.clusters, measure, is_bounded(table, grader))

    @classmethod
    def of_panel(cls, comparison: PanelComparison) -> "Pairing":
        by_case: defaultdict[int, list[PairResult]] = defaultdict(list)
        for pair in comparison.pairs:
            by_case[pair.case].append(pair)
        cases = {case: pair_by_panel(repeats) for case, repeats in by_case.items()}
        return cls(cases, comparison.table.design.clusters)

    @cached_property
    def planned(self) -> int:
        return sum([paired.planned for paired in self.cases.values()])

    @cached_property
    def ungraded(self) -> int:
        return sum([paired.ungraded for paired in self.cases.values()])

    @cached_property
    def failed(self) -> int:
        if not self.ungraded:
            return 0
        return sum([paired.failed for paired in self.cases.values()])

    @cached_property
    def _scores_are_bounded(self) -> bool:
        return self._may_be_bounded and all(paired.bounded for paired in self.cases.values())

    @property
    def bounded(self) -> bool:
        """Whether the differences are between figures that run from 0 to 1."""
        return self.measure == "pass_rate" or self._scores_are_bounded

    @cached_property
    def differences(self) -> dict[int, float]:
        """By case, as are the next two."""
        return {
            case: paired.difference
            for case, paired in self.cases.items()
            if paired.difference is not None
        }

    @cached_property
    def strict_differences(self) -> dict[int, float]:
        if not self.failed:
            return self.differences
        return {
            case: paired.strict_difference
            for case, paired in self.cases.items()
            if paired.strict_difference is not None
        }

    @cached_property
    def score_differences(self) -> dict[int, float]:
        # A margin in pass rates says nothing of how far a score in other units may fall.
        if not self._scores_are_bounded:
            return {}
        return {
            case: paired.score_difference
            for case, paired in self.cases.items()
            if paired.score_difference is not None
        }

    @cached_property
    def _difference_values(self) -> CaseValues:
        return CaseValues(self.differences, self._clusters)

    @property
    def sums(self) -> Sums:
        return self._difference_values.sums

    @cached_property
    def strict_sums(self) -> Sums:
        return self._sums_of(self.strict_differences) if self.failed else self.sums

    def worst_differences(self) -> dict[int, float]:
        """Before the panel, whose strict results already go against the arm, there are none."""
        differences: dict[int, float] = {}
        for case, paired in self.cases.items():
            if paired.worst_difference is not None:
                differences[case] = paired.worst_difference
        return differences

    @cached_property
    def worst_sums(self) -> Sums:
        return self._sums_of(self.worst_differences())

    @cached_property
    def score_sums(self) -> Sums:
        return self._sums_of(self.score_differences)

    def _sums_of(self, by_case: Mapping[int, float]) -> Sums:
        return CaseValues(by_case, self._clusters).sums

    def interval(self, alpha: float) -> Interval | None:
        return self._difference_values.difference_interval(self.bounded, alpha)

    def cluster_of(self, case: int) -> Hashable:
        return self._clusters[case] if self._clusters else case

    @cached_property
    def improved(self) -> list[int]:
        """The cases on which the arm did better than the baseline."""
        return [case for case, difference in self.differences.items() if difference > 0]

    @cached_property
    def regressed(self) -> list[int]:
        return [case for case, difference in self.differences.items() if difference < 0]

    @property
    def uneven(self) -> list[int]:
        return [case for case, paired in self.cases.items() if paired.uneven]

    @property
    def lost_a_grade(self) -> list[int]:
        return [case for case, paired in self.cases.items() if paired.more_results < 0]

    @property
    def gained_a_grade(self) -> list[int]:
        return [case for case, paired in self.cases.items() if paired.more_results > 0]

    @property
    def better(self) -> int:
        return len(self.improved)

    @property
    def worse(self) -> int:
        return len(self.regressed)

    def test(self) -> tuple[str | None, float | None]:
        """The test's name and its p value. McNemar's needs independent pass/fail cases."""
        if not self.differences:
            return None, None
        independent = self.sums.clusters == self.sums.cases
        if independent and all(paired.pass_fail for paired in self.cases.values()):
            return "mcnemar_exact", mcnemar_exact(self.better, self.worse)
        return "paired_t", paired_t(self.sums)


def deciding_pairing(table: GradeTable, arm: FrozenArm) -> Pairing:
    if grader := table.design.deciding_grader:
        return Pairing.of_table(table, arm, grader)
    return Pairing.of_panel(_before_panel(table, arm))


def is_pending(table: GradeTable, arm: FrozenArm) -> bool:
    """Whether the deciding grader, or the panel, still lacks a result to compare the arm by."""
    grader = table.design.deciding_grader
    if grader is None:
        return any(pair.cause == "pending" for pair in _before_panel(table, arm).pairs)
    rows = zip(table.rows(arm, grader), table.rows(table.baseline, grader), strict=True)
    for ours, theirs in rows:
        if ours[0].skipped or theirs[0].skipped:
            continue
        if any(cell.cause == "pending" for cell in (*ours, *theirs)):
            return True
    return False


def _before_panel(table: GradeTable, arm: FrozenArm) -> PanelComparison:
    panel = table.design.panel
    assert panel is not None
    return PanelComparison(table, panel, arm)
