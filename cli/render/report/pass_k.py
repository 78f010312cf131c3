"""pass@k and pass^k, with a table for each grader and k."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ....projections.comparison.pass_k import PassK
from .. import words
from ..layout.blocks import TextTable
from . import measured
from .many_arms import grouped


def by_grader_and_k(results: Sequence[PassK]) -> Iterator[list[PassK]]:
    """Without a k of 1, which is the pass rate."""
    for (_, k), of_arms in groupby(results, key=lambda row: (row.grader, row.k)):
        if k > 1:
            yield list(of_arms)


def pass_k_tables(results: Sequence[PassK]) -> Iterator[TextTable]:
    for of_arms in by_grader_and_k(results):
        first = of_arms[0]
        header = [first.grader, "cases graded", f"pass@{first.k} (any)", f"pass^{first.k} (all)"]
        rows: list[list[str]] = []
        for row in of_arms:
            chances = row.pass_at, row.pass_all
            rates = [measured.rate(each.rate, each.interval) for each in chances]
            rows.append([row.arm, coverage(row), *rates])
        yield TextTable(header, grouped(rows), numeric=(2, 3), names=0)


def coverage(row: PassK) -> str:
    cases = row.graded + row.skipped + row.ungraded
    return words.coverage(row.graded, cases, row.skipped, {"ungraded": row.ungraded})
