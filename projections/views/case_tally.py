"""What `status` needs of the cases, as counts that add up.

The tally of some cases plus that of the others is the tally of all. So a run need only count again
the cases that it changes. Cases that came out alike share a count, which keeps a tally small.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, product
from typing import Literal, get_args

from msgspec import Struct

from ...journal.design import FrozenArm, FrozenGrader
from ...journal.units import Cause
from ..grades.arm_costs import ArmCosts, CostSums
from ..grades.case_rows import CaseRows
from ..grades.panel import panel_comparisons
from ..grades.table import Cell, GradeTable

UnitKind = Literal["answers", "grades", "pairs", "labels"]
CostPart = Literal["called", "finished", "unknown", "total"]


class UnitFact(Struct, frozen=True, tag=True, gc=False):
    """It counts planned units."""

    units: UnitKind
    cause: Cause | None
    """Why they have no result, or None if they have one."""


class RowFact(Struct, frozen=True, tag=True, gc=False):
    """It counts cases, under one grader."""

    arm: str
    cells: tuple[Cell, ...]
    cluster: str | None


class CostFact(Struct, frozen=True, tag=True, gc=False):
    """Its count is that field of the arm's `CostSums`."""

    arm: str
    part: CostPart


Fact = UnitFact | RowFact | CostFact
Tally = Counter[Fact]
Causes = Iterator[Cause | None]


def tally_progress(table: GradeTable) -> Tally:
    tally = tally_units("answers", _answer_causes(table))
    tally.update(tally_units("grades", _grade_causes(table)))
    tally.update(tally_units("pairs", _pair_causes(table)))
    return tally


def tally_units(units: UnitKind, causes: Causes) -> Tally:
    return Tally({UnitFact(units, cause): count for cause, count in Counter(causes).items()})


def tally_results(table: GradeTable, grader: FrozenGrader | None) -> Tally:
    tally = Tally()
    for arm in table.design.arms:
        if grader:
            tally.update(_row_facts(table, arm, grader))
        sums = ArmCosts(table, arm).paid_sums
        for part in get_args(CostPart):
            tally[CostFact(arm.name, part)] = getattr(sums, part)
    return tally


def causes_in(tally: Tally, units: UnitKind) -> Counter[Cause | None]:
    facts = [fact for fact in tally if isinstance(fact, UnitFact) and fact.units == units]
    return Counter({fact.cause: tally[fact] for fact in facts})


def rows_in(tally: Tally, arm: FrozenArm) -> CaseRows:
    facts = [fact for fact in +tally if isinstance(fact, RowFact) and fact.arm == arm.name]
    clusters = [fact.cluster for fact in facts if fact.cluster is not None]
    times = [tally[fact] for fact in facts]
    return CaseRows([fact.cells for fact in facts], clusters, times)


def costs_in(tally: Tally, arm: FrozenArm) -> CostSums:
    return CostSums(**{part: tally[CostFact(arm.name, part)] for part in get_args(CostPart)})


def _row_facts(table: GradeTable, arm: FrozenArm, grader: FrozenGrader) -> Iterator[RowFact]:
    clusters = table.design.clusters
    for case, row in enumerate(table.rows(arm, grader)):
        # Without the grade behind it, which is unlike any other.
        cells = [Cell(cell.passed, cell.score, cell.cause, cell.skipped) for cell in row]
        yield RowFact(arm.name, tuple(cells), clusters[case] if clusters else None)


def _answer_causes(table: GradeTable) -> Causes:
    for arm in table.design.arms:
        for case in table.cases:
            if table.skips(arm, case):
                continue
            for repeat in table.repeats:
                answer = table.answer(arm, case, repeat)
                yield answer.cause if answer else "pending"


def _grade_causes(table: GradeTable) -> Causes:
    for arm, grader in product(table.design.arms, table.design.graders):
        for cell in chain.from_iterable(table.rows(arm, grader)):
            if not cell.skipped:
                yield cell.cause


def _pair_causes(table: GradeTable) -> Causes:
    for comparison in panel_comparisons(table):
        for pair in comparison.pairs:
            yield pair.cause
