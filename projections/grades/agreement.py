"""How far judges agree with one another, over the whole experiment."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import asdict

from ...journal.design import FrozenAssertion, FrozenGrader
from ...journal.units import Grade
from ..stats.kappa import Item, Reliability, reliability
from .panel import PanelComparison
from .rubrics import category
from .table import GradeTable

PANEL = "panel"
"""The panel's name, wherever a grader's would go."""


class Agreement(Reliability, frozen=True, kw_only=True):
    grader: str
    assertion: str | None
    """None for the panel."""


def agreement(table: GradeTable, panel_comparisons: Sequence[PanelComparison]) -> list[Agreement]:
    """One for each assertion that has several judges, and one for a panel of several seats."""
    found: list[Agreement] = []
    for grader in table.design.graders:
        if len(grader.judges) < 2:
            continue
        grades = list(_grades(table, grader))
        for assertion in grader.assertions:
            items = (_categories(grade, assertion) for grade in grades)
            found.append(_agreement(grader.name, assertion.id, items))
    if panel_comparisons and len(panel_comparisons[0].panel.seats) > 1:
        found.append(_agreement(PANEL, None, _panel_votes(panel_comparisons)))
    return found


def _grades(table: GradeTable, grader: FrozenGrader) -> Iterator[Grade]:
    for arm in table.design.arms:
        for cell in table.cells(arm, grader):
            if grade := cell.grade:
                yield grade


def _categories(grade: Grade, assertion: FrozenAssertion) -> Item:
    """What each judge said. A judge whose vote has a cause said nothing, which is not n/a."""
    return [
        category(vote, assertion)
        for vote in grade.votes
        if vote.assertion == assertion.id and not vote.cause
    ]


def _panel_votes(panel_comparisons: Sequence[PanelComparison]) -> Iterator[Item]:
    for comparison in panel_comparisons:
        for pair in comparison.pairs:
            yield comparison.counted_sides(pair.seats)


def _agreement(grader: str, assertion: str | None, items: Iterable[Item]) -> Agreement:
    return Agreement(grader=grader, assertion=assertion, **asdict(reliability(items)))
