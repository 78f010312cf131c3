"""Each arm's results on the cases that share a value in some column.

Among many slices, some differ by chance. So the error that is allowed is shared out among all the
slices of all the columns, as well as among the arms. Slices inform, and decide nothing.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from msgspec.structs import asdict

from ...journal.design import FrozenGrader
from ..folds.texts import Texts
from ..grades.table import GradeTable
from ..stats.intervals import ALPHA
from .slicing import Slicing, cell_of, slicing, values_of
from .yardstick import Measured, Yardstick


class Slice(Measured, frozen=True, kw_only=True):
    """Its difference is from the baseline."""

    column: str
    value: str | None
    """Empty for the blank cells, and None for the rare values of a column that has too many."""
    grader: str
    cases: int
    confidence: float
    """Of `difference_interval`."""
    flagged: bool
    """That interval excludes zero."""


def slicings(table: GradeTable, texts: Texts, columns: Sequence[str]) -> list[Slicing]:
    if not columns:
        return []
    values: dict[str, list[list[str]]] = {column: [] for column in columns}
    for content in table.design.cases:
        fields = texts.fields(content)
        for column, by_case in values.items():
            by_case.append(values_of(cell_of(fields, column)))
    return [slicing(column, by_case) for column, by_case in values.items()]


def slices(table: GradeTable, columns: Sequence[Slicing]) -> list[Slice]:
    """By grader, then column, value and arm."""
    count = sum(len(column.members) for column in columns)
    if not count:
        return []
    alpha = ALPHA / (max(len(table.challengers), 1) * count)
    found: list[Slice] = []
    for grader in table.design.graders:
        found += _under(table, grader, columns, alpha)
    return found


def _under(
    table: GradeTable, grader: FrozenGrader, columns: Sequence[Slicing], alpha: float
) -> Iterator[Slice]:
    yardstick = Yardstick(table, grader)
    arms = table.design.arms
    pairings = {arm.name: yardstick.pairing(arm, table.baseline) for arm in arms}
    for column in columns:
        for (value, cases), arm in product(column.members.items(), arms):
            measured = yardstick.measured(
                arm, cases, pairings[arm.name], table.alpha_for(alpha, arm)
            )
            yield Slice(
                **asdict(measured),
                column=column.column,
                value=value,
                grader=grader.name,
                cases=len(cases),
                confidence=1 - alpha,
                flagged=measured.is_below or measured.is_above,
            )
