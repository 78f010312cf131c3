"""An arm's results beside a baseline's, case by case.

Both answer the same cases, so taking the difference within each case removes how hard the case is.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from ..grades.panel import PanelComparison, Side
from ..grades.table import Cell, case_rate
from ..stats.intervals import Sums, mcnemar_exact, paired_t

_POINTS: dict[Side, int] = {"win": 1, "loss": -1, "tie": 0, "both_bad": 0}


class Pairing:
    def __init__(self, clusters: Sequence[Hashable]) -> None:
        """`clusters` has one for each case of the design, or none at all."""
        self._clusters = clusters
        self.differences: dict[int, float] = {}
        """The arm minus the baseline, by case, with its repeats averaged first."""
        self.planned = 0
        """Pairs of answers, counting repeats."""
        self.ungraded = 0
        """Those that lack a result on either side."""
        self.pass_fail = True
        """Every case is a clear pass or fail on both sides."""

    @classmethod
    def of_rows(
        cls, rows: Iterable[tuple[int, list[Cell], list[Cell]]], clusters: Sequence[Hashable]
    ) -> "Pairing":
        """From each case's number, the arm's cells and the baseline's."""
        pairing = cls(clusters)
        for case, ours, theirs in rows:
            pairing._add_case(case, ours, theirs)
        return pairing

    def _add_case(self, case: int, ours: list[Cell], theirs: list[Cell]) -> None:
        # An arm skips all of a case's repeats or none.
        if ours[0].skipped or theirs[0].skipped:
            return
        # Another experiment may have another number of repeats.
        for our_cell, their_cell in zip(ours, theirs, strict=False):
            self.planned += 1
            if our_cell.passed is None or their_cell.passed is None:
                self.ungraded += 1
        our_rate = case_rate(ours)
        their_rate = case_rate(theirs)
        if our_rate is None or their_rate is None:
            return
        self.differences[case] = our_rate - their_rate
        if our_rate not in (0, 1) or their_rate not in (0, 1):
            self.pass_fail = False

    @classmethod
    def of_panel(cls, comparison: PanelComparison) -> "Pairing":
        pairing = cls(comparison.table.design.clusters)
        points_by_case: defaultdict[int, list[int]] = defaultdict(list)
        for pair in comparison.pairs:
            pairing.planned += 1
            if pair.side is None:
                pairing.ungraded += 1
            else:
                points_by_case[pair.case].append(_POINTS[pair.side])
        for case, points in points_by_case.items():
            difference = sum(points) / len(points)
            pairing.differences[case] = difference
            if difference not in (-1, 0, 1):
                pairing.pass_fail = False
        return pairing

    def cluster_of(self, case: int) -> Hashable:
        return self._clusters[case] if self._clusters else case

    @cached_property
    def sums(self) -> Sums:
        differences = list(self.differences.values())
        if not self._clusters:
            return Sums.of(differences)
        return Sums.of(differences, [self._clusters[case] for case in self.differences])

    @property
    def better(self) -> int:
        """Cases on which the arm did better than the baseline."""
        return sum(difference > 0 for difference in self.differences.values())

    @property
    def worse(self) -> int:
        return sum(difference < 0 for difference in self.differences.values())

    def test(self) -> tuple[str | None, float | None]:
        """The test's name and its p value. McNemar's needs independent pass/fail cases."""
        if not self.differences:
            return None, None
        independent = self.sums.clusters == self.sums.cases
        if self.pass_fail and independent:
            return "mcnemar_exact", mcnemar_exact(self.better, self.worse)
        return "paired_t", paired_t(self.sums)
