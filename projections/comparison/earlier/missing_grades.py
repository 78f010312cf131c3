"""The arms and graders that earlier results lack grades for, as after an outage."""

from collections.abc import Iterator, Sequence
from itertools import product

from msgspec import Struct

from ...folds.stints import Stint, stints
from ...grades.causes import is_failure
from ...grades.table import Cell, GradeTable
from .earlier_results import EarlierResults, differing, results_of
from .edits import renamed_arms


class MissingGrades(Struct, frozen=True):
    pairs: list[tuple[str, str]]
    """Each is an arm and a grader, by today's names."""
    usable_revision: int | None
    """The last that has grades for them all."""


def missing_grades(table: GradeTable, earlier: EarlierResults) -> MissingGrades | None:
    pairs = [pair for pair, cells in _cells_then(table, earlier) if _lack_grades(cells)]
    if not pairs:
        return None
    for stint in _others(table, earlier.stint):
        cells = dict(_cells_then(table, results_of(table.state, stint)))
        if all(pair in cells and not _lack_grades(cells[pair]) for pair in pairs):
            return MissingGrades(pairs, stint.revision)
    return MissingGrades(pairs, None)


def _others(table: GradeTable, compared: Stint) -> Iterator[Stint]:
    """Newest first, and only those that `--against revision:N` leads to."""
    history = stints(table.state)
    last_of_revision = {stint.revision: stint for stint in history[:-1]}
    for stint in differing(table.state, history):
        if stint is last_of_revision[stint.revision] and stint != compared:
            yield stint


def _cells_then(
    table: GradeTable, earlier: EarlierResults
) -> Iterator[tuple[tuple[str, str], list[Cell]]]:
    """For each of today's arms and graders that was there then."""
    revisions = table.state.revisions
    then = GradeTable(earlier.state, earlier.stint.design)
    renamed = renamed_arms(revisions, earlier.stint.revision, revisions.design_revision or 1)
    old_arms = {arm.name: arm for arm in then.design.arms}
    old_graders = {grader.name: grader for grader in then.design.graders}
    for arm, grader in product(table.design.arms, table.design.graders):
        old_arm = old_arms.get(renamed.get(arm.name, arm.name))
        if old_arm and grader.name in old_graders:
            yield (arm.name, grader.name), then.cells(old_arm, old_graders[grader.name])


def _lack_grades(cells: Sequence[Cell]) -> bool:
    """None has one though some were due, or errors took more than got one."""
    graded = sum(cell.passed is not None for cell in cells)
    if not graded:
        return any(cell.cause == "pending" or is_failure(cell.cause) for cell in cells)
    return sum(cell.cause == "error" for cell in cells) > graded
