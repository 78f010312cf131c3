"""The figures that labels have corrected, in words."""

from collections.abc import Iterator, Sequence

from ....projections.comparison.comparison_row import Comparison
from ....projections.formatting import counted
from ....projections.grades.corrected import CorrectedFigure
from ....projections.grades.scores import Score
from ....projections.views.report import Report
from .. import words
from ..layout.blocks import Paragraph
from . import ranking


def rate(score: Score) -> str:
    figure = score.corrected
    if figure is None:
        return words.NONE
    return f"{words.percent(figure.pass_rate)} ({words.percent_range(figure.interval)})"


def difference(row: Comparison) -> str:
    figure = row.corrected
    if figure is None:
        return words.NONE
    return f"{words.points(figure.difference)} ({words.points_range(figure.interval)})"


def difference_rows(
    comparisons: Sequence[Comparison], grader: str, arms: Sequence[str]
) -> Iterator[list[str]]:
    """For the table of scores: one row, or none."""
    rows = [row for row in comparisons if row.grader == grader]
    if any(row.corrected for row in rows):
        by_arm = {row.arm: difference(row) for row in rows}
        yield ["", "corrected gap", *(by_arm.get(arm, "") for arm in arms)]


def by_labels(figure: CorrectedFigure) -> str:
    return f"corrected by {counted(figure.labels, 'labelled case')}"


def label_paragraphs(report: Report) -> Iterator[Paragraph]:
    """What the judge adds to the labels, and what they do not reach."""
    if not any(score.corrected for score in report.scores):
        return
    alone: list[str] = []
    for gate in report.gates:
        if gate.corrected:
            interval = words.percent_range(gate.corrected.labels_alone)
            level = words.level(gate.corrected.confidence)
            alone.append(f'"{gate.arm}" a rate of {interval} ({level})')
    for row in report.comparisons:
        if row.corrected:
            interval = words.points_range(row.corrected.labels_alone)
            level = words.level(row.corrected.confidence)
            alone.append(f'"{row.arm}" a gap of {interval} points ({level})')
    sentences: list[str] = []
    if alone:
        sentences.append(f"with no judge, they would give {'; '.join(alone)}.")
    others = {
        "ranking": ranking.shown(report),
        "pass@k": report.pass_k,
        "slices": report.slices,
    }
    if uncorrected := [name for name, shown in others.items() if shown]:
        sentences.append(f"Not corrected: {', '.join(uncorrected)}.")
    if sentences:
        yield Paragraph(" ".join(sentences), "title", lead="labels")
