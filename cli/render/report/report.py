"""The report of an experiment: the decision, then coverage above rates, then warnings."""

from collections.abc import Iterator, Sequence

from ....projections.calibration.judge_history import JudgeCalibration
from ....projections.formatting import counted, counts
from ....projections.grades.agreement import Agreement
from ....projections.grades.causes import failures
from ....projections.grades.panel import PanelResult
from ....projections.grades.scores import Score
from ....projections.views.report import Report
from .. import words
from ..layout.blocks import GAP, Block, Paragraph, TextTable
from . import corrected
from .against import against_blocks
from .arm_costs import cost_and_time_rows
from .calibration import calibration_blocks
from .decision import decision_paragraphs, difference
from .many_arms import arms_as_rows, fit_as_columns
from .pass_k import pass_k_tables
from .ranking import ranking_blocks
from .results_spend import results_spend_paragraphs
from .slices import slice_blocks

_PIVOTS_NAMED = 3


def report_blocks(report: Report, experiment: bool = True, calibration: bool = True) -> list[Block]:
    """A journal may hold both an experiment and a calibration. The flags say which to show."""
    blocks: list[Block] = [title(report)]
    if report.pause_reason:
        blocks.append(Paragraph(report.pause_reason, "warn", lead="paused"))
    shows_experiment = experiment and bool(report.arms)
    if shows_experiment:
        blocks += _experiment_blocks(report)
    if calibration:
        blocks += calibration_blocks(report, with_disagreements=not shows_experiment)
    blocks.append(Paragraph(words.spent(report.spend), "title", lead="spent"))
    if shows_experiment:
        blocks += results_spend_paragraphs(report)
    # The title already says that it is simulated.
    warnings = [notice for notice in report.warnings if notice.code != "simulated"]
    return blocks + words.warning_paragraphs(warnings)


def title(report: Report) -> Paragraph:
    facts: list[str] = [report.state]
    if report.round:
        facts.append(f"round {report.round}")
    if report.cases:
        size = counted(report.cases, "case")
        if report.repeats > 1:
            size += f" x {report.repeats} repeats"
        facts.append(size)
    return words.titled(report.name, *facts, simulated=report.simulated)


def _experiment_blocks(report: Report) -> Iterator[Block]:
    yield from decision_paragraphs(report)
    yield from ranking_blocks(report)
    tables = [*score_tables(report), *pass_k_tables(report.pass_k)]
    for table in (*tables, *map(panel_table, report.panel)):
        yield GAP
        yield table
    yield from against_blocks(report)
    yield from slice_blocks(report)
    yield GAP
    yield from _judge_paragraphs(report)
    yield from review_paragraphs(report)


def score_tables(report: Report) -> Iterator[TextTable]:
    """Each arm is a column, or else a row if they would not fit."""
    graders = dict.fromkeys(score.grader for score in report.scores)
    names = [arm.arm for arm in report.arms]
    if not fit_as_columns(names):
        for grader in graders:
            yield from arms_as_rows(grader, names, _grader_rows(report, grader, names))
        yield from arms_as_rows("arm", names, cost_and_time_rows(report.arms))
        return
    rows: list[list[str]] = []
    for grader in graders:
        rows += _grader_rows(report, grader, names)
    rows += cost_and_time_rows(report.arms)
    if rows:
        yield TextTable(["", "", *names], rows)


def _grader_rows(report: Report, grader: str, arms: Sequence[str]) -> Iterator[list[str]]:
    scores = [score for score in report.scores if score.grader == grader]
    yield [grader, "graded", *map(_coverage, scores)]
    yield ["", "pass rate", *map(pass_rate, scores)]
    if any(score.corrected for score in scores):
        yield ["", "corrected rate", *map(corrected.rate, scores)]
    if any(score.ungraded for score in scores):
        yield ["", "worst, best case", *map(_bounds, scores)]
    if any(shows_mean_score(report, score) for score in scores):
        yield ["", "mean score", *map(mean_score, scores)]
    if any(score.outcomes for score in scores):
        yield ["", "outcomes", *map(outcomes, scores)]
    compared = [row for row in report.comparisons if row.grader == grader]
    differences = {row.arm: difference(row, len(arms) - 1) for row in compared}
    if any(arm in differences for arm in arms):
        yield ["", "difference", *(differences.get(arm, "") for arm in arms)]
    yield from corrected.difference_rows(report.comparisons, grader, arms)


def _coverage(score: Score) -> str:
    return words.coverage(score.graded, score.planned, score.skipped, score.ungraded)


def _bounds(score: Score) -> str:
    return words.percent_range(score.bounds) if score.ungraded else ""


def outcomes(score: Score) -> str:
    return counts(score.outcomes)


def shows_mean_score(report: Report, score: Score) -> bool:
    decides = report.measure == "score" and score.grader == report.main_grader
    return decides or score.threshold is not None


def mean_score(score: Score) -> str:
    text = words.measure(score.mean_score)
    if score.unscored:
        text += f" ({score.unscored:,} with no score)"
    return text


def pass_rate(score: Score) -> str:
    if not score.graded:
        return words.NONE
    rate = words.percent(score.pass_rate)
    if failures(score.ungraded) > score.graded:
        rate += f" of only {score.graded:,}"
    return f"{rate} ({words.percent_range(score.interval)})"


def panel_table(panel: PanelResult) -> TextTable:
    """The panel's own row, and under it one for each seat."""
    shared_columns = ["won", "lost", "tie", "both bad"]
    seat_columns = ["flip", "ungraded", "first", "longer"]
    header = [f"{panel.arm} v {panel.baseline}", *shared_columns, *seat_columns]

    graded = words.coverage(panel.graded, panel.planned, panel.skipped, panel.ungraded_by_cause)
    results = map(words.count, (panel.wins, panel.losses, panel.ties, panel.both_bad))
    blanks = [""] * len(seat_columns)
    rows = [[f"panel, {graded}", *results, *blanks]]
    for seat in panel.seats:
        name = seat.model if seat.counted else f"{seat.model} (no vote)"
        row = [
            f"  {name}",
            *map(words.count, (seat.wins, seat.losses, seat.ties, seat.both_bad)),
            words.count(seat.order_conflicts),
            words.count(seat.ungraded),
            words.percent(seat.prefers_first, digits=0),
            words.percent(seat.prefers_longer, digits=0),
        ]
        rows.append(row)
    return TextTable(header, rows, numeric=range(1, len(header)))


def _judge_paragraphs(report: Report) -> Iterator[Paragraph]:
    for judge in report.judges:
        facts = [f"fingerprint {judge.fingerprint}"]
        facts += [_among_judges(row) for row in report.agreement if row.grader == judge.grader]
        facts += map(agreement_with_labels, judge.calibration)
        yield Paragraph("; ".join(facts), "title", lead=judge.grader)


def _among_judges(row: Agreement) -> str:
    if row.reason:
        figures = f"no kappa ({row.reason})"
    else:
        kappa = words.decimal(row.fleiss_kappa)
        alpha = words.decimal(row.krippendorff_alpha)
        figures = f"kappa {kappa}, alpha {alpha} on {row.items:,}"
    if row.excluded:
        figures += f" ({row.excluded:,} left out)"
    return f"{row.assertion or 'seats'}: {figures}"


def agreement_with_labels(calibration: JudgeCalibration) -> str:
    agreement = words.percent(calibration.agreement, digits=0)
    labels = counted(calibration.labels, f"{calibration.split} label")
    text = f"{calibration.judge} agrees {agreement} with {labels}"
    return f"{text} (stale)" if calibration.stale else text


def review_paragraphs(report: Report) -> Iterator[Paragraph]:
    """What a person has decided, or might want to look at."""
    for approvals in report.approvals:
        text = (
            f"{approvals.arm}: {counted(approvals.steps, 'step')}, "
            f"{approvals.approved:,} approved, {len(approvals.refusals):,} refused"
        )
        if approvals.refusals:
            text += f" (first on {approvals.refusals[0].case})"
        yield Paragraph(text, "title", lead="approve")
    yield from corrected.label_paragraphs(report)
    if report.rechecked:
        text = f"{counted(report.rechecked, 'grade')} set by a person's ruling"
        yield Paragraph(text, "title", lead="recheck")
    if report.pivotal:
        yield Paragraph(_how_close(report), "warn", lead="close")


def _how_close(report: Report) -> str:
    names: list[str] = []
    for pivot in report.pivotal[:_PIVOTS_NAMED]:
        repeat = f", repeat {pivot.repeat}" if report.repeats > 1 else ""
        names.append(f"{pivot.case} ({pivot.arm}{repeat})")
    named = ", ".join(names)
    outcome = "the decision would change"
    grades = counted(len(report.pivotal), "grade")
    if report.decision == "pass":
        outcome = "the pass is narrow, and would be lost"
        grades += " in its favour"
    if len(report.pivotal) == 1:
        return f"{outcome} if the grade of {named} were overturned"
    such_as = ", such as" if len(report.pivotal) > _PIVOTS_NAMED else ":"
    return f"{outcome} if any one of {grades} were overturned{such_as} {named}"
