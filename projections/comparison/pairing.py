"""An arm's results beside a baseline's, case by case."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from ..grades.panel import PanelComparison
from ..grades.table import Cell, case_rate
from ..stats.intervals import Sums, mcnemar_exact, paired_t


class Pairing:
    def __init__(self, clusters: Sequence[Hashable]) -> None:
        self._clusters = clusters
        self.differences: dict[int, float] = {}
        """By case, with its repeats averaged first."""
        self.planned = 0
        """Pairs of answers, counting repeats."""
        self.ungraded = 0
        self.pass_fail = True
        """Every case is a clear pass or fail on both sides."""

    @classmethod
    def of_rows(
        cls, rows: Iterable[tuple[int, list[Cell], list[Cell]]], clusters: Sequence[Hashable]
    ) -> "Pairing":
        """From each case's number, the arm's cells and the baseline's."""
        pairing = cls(clusters)
        for case, ours, theirs in rows:
            if ours[0].skipped or theirs[0].skipped:
                continue
            both = list(zip(ours, theirs, strict=False))
            pairing.planned += len(both)
            pairing.ungraded += sum([a.passed is None or b.passed is None for a, b in both])
            our_rate, their_rate = case_rate(ours), case_rate(theirs)
            if our_rate is not None and their_rate is not None:
                pairing.differences[case] = our_rate - their_rate
                pairing.pass_fail &= our_rate in (0, 1) and their_rate in (0, 1)
        return pairing

    @classmethod
    def of_sitting(cls, sitting: PanelComparison) -> "Pairing":
        """A win counts 1, a loss -1, and a tie or both_bad 0."""
        pairing = cls(sitting.grid.design.clusters)
        points: defaultdict[int, list[int]] = defaultdict(list)
        for bout in sitting.pairs:
            if bout.side:
                points[bout.case].append((bout.side == "win") - (bout.side == "loss"))
        pairing.planned = len(sitting.pairs)
        pairing.ungraded = sum(bout.side is None for bout in sitting.pairs)
        pairing.differences = {case: sum(each) / len(each) for case, each in points.items()}
        pairing.pass_fail = all(value in (-1, 0, 1) for value in pairing.differences.values())
        return pairing

    def cluster_of(self, case: int) -> Hashable:
        return self._clusters[case] if self._clusters else case

    @cached_property
    def sums(self) -> Sums:
        clusters = self._clusters and [self._clusters[case] for case in self.differences]
        return Sums.of(list(self.differences.values()), clusters)

    @property
    def better(self) -> int:
        return sum(value > 0 for value in self.differences.values())

    @property
    def worse(self) -> int:
        return sum(value < 0 for value in self.differences.values())

    def test(self) -> tuple[str | None, float | None]:
        """The test's name and its p value. McNemar's needs independent pass/fail cases."""
        if not self.differences:
            return None, None
        if self.pass_fail and self.sums.clusters == self.sums.n:
            return "mcnemar_exact", mcnemar_exact(self.better, self.worse)
        return "paired_t", paired_t(self.sums)
