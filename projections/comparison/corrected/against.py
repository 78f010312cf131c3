"""The comparison with another experiment, corrected where both have labels on the same cases."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ...formatting import Notice
from ...grades.labelled import Labelled
from ...grades.table import GradeTable
from ...stats.looks import Look
from ..comparison_row import Comparison
from .figures import LabelledDifference


def corrected_against(
    rows: Sequence[Comparison], table: GradeTable, other: GradeTable, shared: Mapping[int, int]
) -> list[Comparison]:
    """`shared` leads from a case's number in `table` to its number in `other`."""
    ours = Labelled.of(table)
    theirs = Labelled.of(other)
    if ours is None or theirs is None or ours.grader.name != theirs.grader.name:
        return list(rows)
    alpha = Look(len(table.design.arms)).alpha
    corrected: list[Comparison] = []
    for row in rows:
        if row.grader == ours.grader.name:
            arm = ours.arm(table.design.arm(row.arm))
            other_arm = theirs.arm(other.design.arm(row.baseline))
            pair = LabelledDifference(arm, other_arm, table.design.clusters, shared)
            row = replace(row, corrected=pair.figure(alpha))
        corrected.append(row)
    return corrected


def why_not_corrected(rows: Sequence[Comparison], table: GradeTable, other: str) -> list[Notice]:
    rule = table.design.decide
    if rule is None or rule.labels is None:
        return []
    arms = [f'"{row.arm}"' for row in rows if row.grader == rule.grader and not row.corrected]
    if not arms:
        return []
    message = (
        f'Against "{other}", the difference for {", ".join(arms)} is the judge\'s own. To correct '
        "it, both experiments need current labels on the same cases: draw them with one --seed."
    )
    return [Notice("not_corrected", message)]
