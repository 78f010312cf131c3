"""How far judges agree with one another, over the whole experiment."""

from collections.abc import Iterable, Sequence

from msgspec.structs import asdict

from ..stats.kappa import Item, Reliability, reliability
from .panel import PanelComparison
from .rubrics import category
from .table import GradeTable

PANEL = "panel"


class Agreement(Reliability, frozen=True, kw_only=True):
    grader: str
    assertion: str | None
    """None for the panel."""


def agreement(grid: GradeTable, panel_comparisons: Sequence[PanelComparison]) -> list[Agreement]:
    found: list[Agreement] = []
    for grader in grid.design.graders:
        if len(grader.judges) < 2:
            continue
        rows = [row for arm in grid.design.arms for row in grid.rows(arm, grader)]
        grades = [cell.grade for row in rows for cell in row if cell.grade]
        for assertion in grader.assertions:
            items = (
                [
                    category(v, assertion)
                    for v in grade.votes
                    if v.assertion == assertion.id and not v.cause
                ]
                for grade in grades
            )
            found.append(_agreement(grader.name, assertion.id, items))
    if panel_comparisons and len(panel_comparisons[0].panel.seats) > 1:
        votes = (
            sitting.counted_sides(bout.seats)
            for sitting in panel_comparisons
            for bout in sitting.pairs
        )
        found.append(_agreement(PANEL, None, votes))
    return found


def _agreement(grader: str, assertion: str | None, items: Iterable[Item]) -> Agreement:
    return Agreement(grader=grader, assertion=assertion, **asdict(reliability(items)))
