"""One arm's rows under one grader, where a row may stand for many cases that came out alike."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from msgspec import Struct

from ..stats.intervals import Sums
from .table import Cell

Row = Sequence[Cell]
"""A cell for each repeat."""


class CaseNumbers(Struct, frozen=True):
    """A number for each row that has one. The rest is as in `CaseRows`."""

    values: list[float]
    clusters: list[Hashable]
    times: list[int]

    def sums(self) -> Sums:
        return Sums.of(self.values, self.clusters, self.times)


class CaseRows(Struct, frozen=True):
    rows: Sequence[Row]
    clusters: Sequence[str]
    """One for each row, or none at all."""
    times: Sequence[int]
    """How many cases each row stands for."""

    @classmethod
    def of_cases(
        cls, rows: Sequence[Row], clusters: Sequence[str], cases: Sequence[int] | None
    ) -> "CaseRows":
        """Of those `cases`, or else of all."""
        if cases is not None:
            rows = [rows[case] for case in cases]
            clusters = [clusters[case] for case in cases] if clusters else []
        return cls(rows, clusters, [1] * len(rows))

    def cells(self) -> Iterator[tuple[Cell, int]]:
        """Each with how many it stands for."""
        for row, times in zip(self.rows, self.times, strict=True):
            for cell in row:
                yield cell, times

    def numbers(self, value_of: Callable[[Row], float | None]) -> CaseNumbers:
        found = CaseNumbers([], [], [])
        for index, row in enumerate(self.rows):
            value = value_of(row)
            if value is None:
                continue
            found.values.append(value)
            found.times.append(self.times[index])
            if self.clusters:
                found.clusters.append(self.clusters[index])
        return found
