"""The report of an experiment: the decision, then coverage above rates, then warnings."""

from collections.abc import Iterator, Sequence

from ...projections.calibration.judge_history import JudgeCalibration
from ...projections.comparison.comparisons import Comparison
from ...projections.formatting import counted
from ...projections.grades.panel import PanelResult
from ...projections.grades.scores import Score
from ...projections.views.report import Report
from . import words
from .blocks import GAP, Block, Line, Table, Tone
from .calibration import calibration_blocks

TONES: dict[str | None, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "warn"}
_ARMS_ACROSS = 3
_PIVOTS_NAMED = 3


def report_blocks(report: Report, experiment: bool = True, calibration: bool = True) -> list[Block]:
    blocks: list[Block] = [title(report)]
    if report.pause_reason:
        blocks.append(Line(report.pause_reason, "warn", "paused"))
    if experiment and report.arms:
        blocks += decision_lines(report)
        for table in (
            *score_tables(report),
            *map(panel_table, report.panel),
            *against_tables(report),
        ):
            blocks += [GAP, table]
        blocks += [GAP, *judge_lines(report), *review_lines(report)]
    if calibration and report.choice:
        blocks += calibration_blocks(report, in_full=not (experiment and report.arms))
    blocks.append(Line(words.spent(report.spend), "title", "spent"))
    # The title already says that it is simulated.
    return blocks + words.warning_lines(
        [notice for notice in report.warnings if notice.code != "simulated"]
    )


def title(report: Report) -> Line:
    size = [
        counted(report.cases, "case")
        + (f" x {report.repeats} repeats" if report.repeats > 1 else "")
    ]
    return words.titled(
        report.name, report.state, *(size if report.cases else ()), simulated=report.simulated
    )


def sentence(row: Comparison) -> str:
    measured = ""
    if row.difference is not None:
        interval = f"{row.confidence * 100:.4g}% interval {words.points_range(row.interval)}"
        measured = f" is {words.points(row.difference)} points ({interval})"
    return f'"{row.arm}"{measured} against "{row.baseline}" on {row.grader}: {row.reason}.'


def decision_lines(report: Report) -> list[Line]:
    rows = [row for row in report.comparisons if row.decision]
    if report.decision and not rows:
        return [Line("there is no second arm to compare.", "warn", report.decision.upper())]
    return [Line(sentence(row), TONES[row.decision], (row.decision or "").upper()) for row in rows]


def score_tables(report: Report) -> Iterator[Table]:
    for start in range(0, len(report.arms), _ARMS_ACROSS):
        arms = report.arms[start : start + _ARMS_ACROSS]
        names = [arm.arm for arm in arms]
        rows: list[list[str]] = []
        for grader in dict.fromkeys(score.grader for score in report.scores):
            scores = [
                score for score in report.scores if score.grader == grader and score.arm in names
            ]
            compared = {row.arm: row for row in report.comparisons if row.grader == grader}
            lines = _score_rows(scores, [compared.get(name) for name in names])
            rows += [[grader if number == 0 else "", *line] for number, line in enumerate(lines)]
        if any(arm.cost_usd is not None for arm in arms):
            each = [
                f"{words.cost(a.cost_per_case_usd)}, {words.cost(a.cost_per_pass_usd)}"
                for a in arms
            ]
            rows.append(["cost", "per case, pass", *each])
        if any(arm.median_ms is not None for arm in arms):
            each = [
                f"{words.milliseconds(a.median_ms)}, {words.milliseconds(a.p95_ms)}" for a in arms
            ]
            rows.append(["time", "median, p95", *each])
        yield Table(["", "", *names], rows)


def _score_rows(
    scores: Sequence[Score], compared: Sequence[Comparison | None]
) -> Iterator[list[str]]:
    yield ["graded", *(words.coverage(s.graded, s.planned, s.skipped, s.ungraded) for s in scores)]
    yield ["pass rate", *(rate(score) for score in scores)]
    if any(score.ungraded for score in scores):
        yield [
            "worst, best case",
            *(words.percent_range(s.bounds) if s.ungraded else "" for s in scores),
        ]
    if any(score.outcomes for score in scores):
        yield ["outcomes", *(words.counts(score.outcomes) for score in scores)]
    if any(compared):
        yield ["difference", *(difference(row) if row else "" for row in compared)]


def rate(score: Score) -> str:
    return (
        f"{words.percent(score.pass_rate)} ({words.percent_range(score.interval)})"
        if score.graded
        else words.NONE
    )


def difference(row: Comparison) -> str:
    if row.difference is None:
        return words.NONE
    return words.points(row.difference) + (
        f", {words.p_value(row.p_value)}" if row.p_value is not None else ""
    )


def panel_table(panel: PanelResult) -> Table:
    graded = words.coverage(panel.graded, panel.planned, panel.skipped, panel.ungraded_by_cause)
    rows = [
        [
            f"panel, {graded}",
            *map(words.count, (panel.wins, panel.losses, panel.ties, panel.both_bad)),
            "",
            "",
            "",
            "",
        ]
    ]
    for seat in panel.seats:
        name = f"  {seat.model}" + ("" if seat.counted else " (no vote)")
        tallies = (
            seat.wins,
            seat.losses,
            seat.ties,
            seat.both_bad,
            seat.order_conflicts,
            seat.ungraded,
        )
        rows.append(
            [
                name,
                *map(words.count, tallies),
                *(words.percent(p, 0) for p in (seat.prefers_first, seat.prefers_longer)),
            ]
        )
    header = [
        f"{panel.arm} v {panel.baseline}",
        "won",
        "lost",
        "tie",
        "both bad",
        "flip",
        "ungraded",
        "first",
        "longer",
    ]
    return Table(header, rows, numeric=range(1, 9))


def against_tables(report: Report) -> Iterator[Table]:
    if against := report.against:
        header = [f"against {against.other}", "grader", "cases", "difference", "interval"]
        yield Table(
            header,
            [
                [
                    f"{row.arm} v {row.baseline}",
                    row.grader,
                    f"{row.pairs:,}",
                    difference(row),
                    words.points_range(row.interval),
                ]
                for row in against.comparisons
            ],
            numeric=(2,),
        )


def judge_lines(report: Report) -> Iterator[Line]:
    for judge in report.judges:
        facts = [f"fingerprint {judge.fingerprint}"]
        for row in (row for row in report.agreement if row.grader == judge.grader):
            figures = f"kappa {words.decimal(row.fleiss_kappa)}, alpha {words.decimal(row.krippendorff_alpha)}"
            figures = f"no kappa ({row.reason})" if row.reason else f"{figures} on {row.items:,}"
            left_out = f" ({row.excluded:,} left out)" if row.excluded else ""
            facts.append(f"{row.assertion or 'seats'}: {figures}{left_out}")
        yield Line("; ".join([*facts, *map(standing, judge.calibration)]), "title", judge.grader)


def standing(each: JudgeCalibration) -> str:
    labels = counted(each.labels, f"{each.split} label")
    return f"{each.judge} agrees {words.percent(each.agreement, 0)} with {labels}{' (stale)' if each.stale else ''}"


def review_lines(report: Report) -> Iterator[Line]:
    for summary in report.approvals:
        first = summary.refusals[0] if summary.refusals else None
        refused = f"{len(summary.refusals):,} refused" + (
            f" (first on {first.case})" if first else ""
        )
        yield Line(
            f"{summary.arm}: {counted(summary.steps, 'step')}, {summary.approved:,} approved, {refused}",
            "title",
            "approve",
        )
    if report.rechecked:
        yield Line(
            f"{counted(report.rechecked, 'grade')} set by a person's ruling", "title", "recheck"
        )
    if report.pivotal:
        named = ", ".join(f"{pivot.case} ({pivot.arm})" for pivot in report.pivotal[:_PIVOTS_NAMED])
        more = ", ..." if len(report.pivotal) > _PIVOTS_NAMED else ""
        subject = f"flipping any one of {counted(len(report.pivotal), 'grade')}"
        yield Line(f"{subject} would change the decision: {named}{more}", "warn", "close")
