"""The grades that the decision hangs on, which a person should read first.

Every grade is flipped in turn. A flip changes one case's difference, and so one cluster's total,
from which `Sums.shifted` gives the new interval without going over the other cases.
"""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from ...journal.design import FrozenArm, FrozenGrader
from ..grades.table import GradeTable
from ..stats.intervals import Cluster, cluster_totals
from .decision import Decision, by_interval, overall, too_sparse
from .pairing import Pairing


class Pivot(Struct, frozen=True):
    """A grade whose flip alone would change the decision."""

    arm: str
    grader: str
    case: str
    repeat: int
    passed: bool
    decision_if_flipped: Decision


class WhatIf:
    """One challenger's decision, and what it would be if one case's difference were changed."""

    def __init__(self, pairing: Pairing, decision: Decision, alpha: float, margin: float) -> None:
        self.decision: Decision = decision
        self._pairing = pairing
        self._alpha = alpha
        self._margin = margin
        # A decision made by coverage, cost or time is not one that a grade can change.
        self._movable = (
            not too_sparse(pairing) and by_interval(pairing.sums, alpha, margin) == decision
        )
        cluster_names = [pairing.cluster_of(case) for case in pairing.differences]
        self._clusters = cluster_totals(list(pairing.differences.values()), cluster_names)
        self._known: dict[tuple[Cluster, float], Decision] = {}
        """Most flips are the same change to a cluster of the same total and size."""

    def after(self, case: int, change: float) -> Decision:
        if not self._movable or case not in self._pairing.differences:
            return self.decision
        cluster = self._clusters[self._pairing.cluster_of(case)]
        decision = self._known.get((cluster, change))
        if decision is None:
            sums = self._pairing.sums.shifted(cluster, change)
            decision = by_interval(sums, self._alpha, self._margin)
            self._known[cluster, change] = decision
        return decision


def find_pivots(
    table: GradeTable, grader: FrozenGrader, challengers: Mapping[str, WhatIf]
) -> Iterator[Pivot]:
    """`grader` is the one that decides, and `challengers` are by name."""
    current = overall(challenger.decision for challenger in challengers.values())
    for arm in table.design.arms:
        for case, row in enumerate(table.rows(arm, grader)):
            graded = sum([cell.passed is not None for cell in row])
            for repeat, cell in enumerate(row):
                if cell.passed is None:
                    continue
                change = (-1 if cell.passed else 1) / graded
                flipped = overall(_decisions_after(table, challengers, arm, case, change))
                if flipped != current:
                    yield Pivot(
                        arm=arm.name,
                        grader=grader.name,
                        case=table.ids[case],
                        repeat=repeat,
                        passed=cell.passed,
                        decision_if_flipped=flipped,
                    )


def _decisions_after(
    table: GradeTable, challengers: Mapping[str, WhatIf], arm: FrozenArm, case: int, change: float
) -> Iterator[Decision]:
    """Each challenger's decision, if `change` were added to this arm's rate on this case."""
    for name, challenger in challengers.items():
        if arm.name == table.design.baseline:
            # Raising the baseline lowers every challenger's difference.
            yield challenger.after(case, -change)
        elif arm.name == name:
            yield challenger.after(case, change)
        else:
            yield challenger.decision
