"""The decision in words: a sentence for each bar and each comparison that counts."""

from collections.abc import Sequence

from ....projections.comparison.comparison_row import Comparison
from ....projections.comparison.figures import bar_text, beside_bar, gap_text, signed_score
from ....projections.comparison.gates import Gate
from ....projections.formatting import counted, first_of
from ....projections.grades.agreement import PANEL
from ....projections.views.report import Report
from ....projections.views.warnings.grades import MostlyErrors
from .. import words
from ..layout.blocks import Paragraph, Tone
from . import corrected
from .early_stopping import stopping_paragraphs

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "warn"}


def decision_paragraphs(report: Report) -> list[Paragraph]:
    paragraphs = _ruled_paragraphs(report) + stopping_paragraphs(report.early_stopping)
    if report.mostly_errors:
        # One arm's errors show under every grader, so its first row does for the rest.
        by_arm: dict[str, MostlyErrors] = {}
        for row in report.mostly_errors:
            by_arm.setdefault(row.arm, row)
        text = " ".join(map(errors_sentence, by_arm.values()))
        if report.bars_alone:
            return [*paragraphs, Paragraph(text, "warn", lead="errors")]
        # A fail outranks it.
        place = len(paragraphs) if report.decision == "fail" else 0
        paragraphs.insert(place, _headline("inconclusive", text))
    if not paragraphs and report.arms and report.state == "complete" and not report.graded_anything:
        return [_headline("inconclusive", why_no_grades(report))]
    return paragraphs


def why_no_grades(report: Report) -> str:
    if report.scores or report.panel:
        return "No answer has a grade: each was skipped, or is ungraded."
    return "Nothing is graded, since the experiment has no graders. Add one to get a result."


def _ruled_paragraphs(report: Report) -> list[Paragraph]:
    paragraphs = [_headline(gate.decision, gate_sentence(gate)) for gate in report.gates]
    for row in report.comparisons:
        if row.decision:
            paragraphs.append(_headline(row.decision, comparison_sentence(row)))
    if report.decision and not paragraphs:
        text = (
            "there is no second arm to compare. "
            "To hold one arm to a bar, give decide.at_least with no baseline or margin."
        )
        return [_headline(report.decision, text)]
    return paragraphs


def _headline(decision: str, text: str) -> Paragraph:
    return Paragraph(text, _TONES[decision], lead=decision.upper())


def errors_sentence(row: MostlyErrors) -> str:
    errors = f"Errors left {row.errors:,} of {row.eligible:,}"
    if row.grader == PANEL:
        return f'{errors} pairs of "{row.arm}" ungraded by the panel.'
    return f'{errors} answers of "{row.arm}" ungraded under "{row.grader}".'


def comparison_sentence(row: Comparison) -> str:
    if row.corrected and row.difference is not None:
        figure = row.corrected
        interval = f"{words.level(figure.confidence)} {words.points_range(figure.interval)}"
        return (
            f'"{row.arm}" is {gap_text(figure.difference, row.measure)} ({interval}) '
            f'against "{row.baseline}" on {row.grader}, {corrected.by_labels(figure)} '
            f"from the judge's {words.points(row.difference)}: {row.reason}."
        )
    subject = f'"{row.arm}"'
    if row.difference is not None:
        subject += f" is {gap_text(row.difference, row.measure)}"
    if row.interval is not None:
        subject += f" ({words.level(row.confidence)} {difference_range(row)})"
    subject += f' against "{row.baseline}" on {row.grader}'
    if row.stopped_at is not None:
        subject += f", stopped early at {counted(row.stopped_at, 'case')}"
    return f"{subject}: {row.reason}."


def difference(row: Comparison, arms_compared: int) -> str:
    """In points, unless it says that it is in the score."""
    if row.difference is None:
        return words.NONE
    if row.measure == "score":
        text = gap_text(row.difference, row.measure)
    else:
        text = words.points(row.difference)
    if row.p_value is None:
        return text
    text += f", {words.p_value(row.p_value)}"
    return f"{text} unadjusted" if arms_compared > 1 else text


def difference_range(row: Comparison) -> str:
    if row.measure == "score" and row.interval is not None:
        return " to ".join(map(signed_score, row.interval))
    return words.points_range(row.interval)


def gate_name(gate: Gate) -> str:
    """It leaves out the bar, so that a test view keeps its history when the bar is moved."""
    return f"{gate.arm} meets the bar on {gate.grader}"


def bar_note(gate: Gate) -> str:
    what = "mean score" if gate.measure == "score" else "pass rate"
    return f"bar: {what} {bar_text(gate.at_least, gate.measure)}, {gate.decision}"


def gate_sentence(gate: Gate) -> str:
    sentence = f"{_corrected_result(gate) or _result(gate)}: {gate.reason}."
    if gate.decision == "pass":
        return sentence
    return words.joined(" ", sentence, *_cases_behind(gate))


def _corrected_result(gate: Gate) -> str | None:
    figure = gate.corrected
    if figure is None:
        return None
    low, high = (beside_bar(end, gate.at_least, gate.measure) for end in figure.interval)
    return (
        f'"{gate.arm}" passes {words.percent(figure.pass_rate)} '
        f"({words.level(figure.confidence)} {low} to {high}) on {gate.grader}, "
        f"{corrected.by_labels(figure)} from the judge's {words.percent(gate.value)}"
    )


def _result(gate: Gate) -> str:
    subject = f'"{gate.arm}"'
    if gate.value is not None:
        verb = "has a mean score of" if gate.measure == "score" else "passes"
        subject += f" {verb} {beside_bar(gate.value, gate.at_least, gate.measure)}"
    if gate.interval is not None and gate.confidence is not None:
        low, high = (beside_bar(end, gate.at_least, gate.measure) for end in gate.interval)
        subject += f" ({words.level(gate.confidence)} {low} to {high})"
    return f"{subject} on {gate.grader}"


def _cases_behind(gate: Gate) -> list[str]:
    sentences: list[str] = []
    if gate.failed:
        did = "scored under the bar" if gate.measure == "score" else "failed"
        sentences.append(f"{counted(len(gate.failed), 'case')} {did}: {_named(gate.failed)}.")
    if gate.ungraded and gate.decision == "inconclusive":
        state = "No score" if gate.measure == "score" else "Ungraded"
        sentences.append(f"{state}: {_named(gate.ungraded)}.")
    if len(gate.failed) > words.CASES_NAMED or len(gate.ungraded) > words.CASES_NAMED:
        sentences.append('For them all, see "gates" in evalledger report --json.')
    return sentences


def _named(ids: Sequence[str]) -> str:
    return first_of(len(ids), ids[: words.CASES_NAMED])
