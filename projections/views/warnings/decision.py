"""Reasons not to take the decision at face value."""

from collections.abc import Iterator, Mapping, Sequence

from ....journal.design import DecisionRule, Design, Measure
from ...comparison.asked_before.endings import Widening
from ...comparison.comparison_row import Comparison
from ...comparison.comparisons import Comparisons
from ...comparison.figures import gap_text, margin_text
from ...comparison.gates import Gate
from ...comparison.measures import has_bounded_scores, scores_seen
from ...formatting import Notice, counted, score_text
from ...grades.table import GradeTable
from ...stats.unbounded import ENOUGH_UNBOUNDED


def about_the_decision(comparisons: Comparisons, design: Design) -> Iterator[Notice]:
    if design.decide is None:
        return
    clustered = bool(design.clusters)
    yield from about_an_unnamed_grader(design)
    yield from about_doubtful_passes(comparisons.doubtful_passes(), design.decide.measure)
    yield from about_widening(comparisons.rows, clustered)
    yield from _about_widened_bars(comparisons.gates, clustered)
    yield from _about_few_scores(comparisons.unbounded_units(), clustered)


def about_an_unnamed_grader(design: Design) -> Iterator[Notice]:
    rule = design.decide
    if rule is None or not rule.bar_grader_unnamed:
        return
    others = ", ".join(f'"{each.name}"' for each in design.graders if each.name != rule.grader)
    yield Notice(
        "first_grader_decides",
        f'The bar reads only the first grader, "{rule.grader}", and not {others}. Name the one '
        "that decides in decide.grader, or, to require them all, put the checks in one list, "
        "in the column that a checks grader reads.",
    )


def about_the_scale(table: GradeTable) -> Iterator[Notice]:
    """A bar or a margin that does not seem to be in the units of the scores."""
    rule = table.design.decide
    grader = table.design.deciding_grader
    if rule is None or grader is None or rule.measure != "score":
        return
    seen = scores_seen(table, grader)
    if seen is None or has_bounded_scores(table, grader):
        return
    low, high = seen
    scores = f'The scores of "{grader.name}" run from {score_text(low)} to {score_text(high)}'
    for key in rule.percentages:
        yield Notice("percentage_of_scores", f"{scores}, but {_why_no_percentage(key, rule)}")
    if rule.margin > high - low:
        yield Notice(
            "margin_too_wide",
            f"{scores}, so no arm could be worse by the margin of "
            f"{margin_text(rule.margin, 'score')}. Give decide.margin in the scores' own units.",
        )


def _why_no_percentage(key: str, rule: DecisionRule) -> str:
    value: float = getattr(rule, key)
    return (
        f"decide.{key} is {value * 100:g}%, which is read as {value:g} in score and not as a "
        "share of any score. Give it in the scores' own units."
    )


def about_doubtful_passes(differences: Mapping[str, float], measure: Measure) -> Iterator[Notice]:
    for arm, difference in differences.items():
        yield Notice(
            "baseline_ungraded",
            f'"{arm}" would be {gap_text(difference, measure)}, and would not pass, if the '
            "baseline's ungraded answers were right. `evalledger show` gives those answers.",
        )


def about_widening(comparisons: Sequence[Comparison], clustered: bool) -> Iterator[Notice]:
    for row in comparisons:
        if row.widened:
            yield _widened(row.arm, "that comparison", row.widened, clustered)


def _about_widened_bars(gates: Sequence[Gate], clustered: bool) -> Iterator[Notice]:
    for gate in gates:
        if gate.widened:
            yield _widened(gate.arm, "its bar", gate.widened, clustered)


def _widened(arm: str, question: str, widened: Widening, clustered: bool) -> Notice:
    units_then = counted(widened.units_then, _unit(clustered))
    return Notice(
        "interval_widened",
        f'The interval for "{arm}" is widened, since {question} ended '
        f"inconclusive on {units_then} in run {widened.run} "
        f"and now has {widened.units:,}. Each look at more cases is another chance "
        "of a false result.",
    )


def _about_few_scores(units_by_arm: Mapping[str, int], clustered: bool) -> Iterator[Notice]:
    """One warning does for every arm."""
    if not units_by_arm:
        return
    arm = min(units_by_arm, key=units_by_arm.__getitem__)
    if units_by_arm[arm] < ENOUGH_UNBOUNDED:
        units = counted(units_by_arm[arm], _unit(clustered))
        yield Notice(
            "few_scores",
            f'The interval for "{arm}" rests on {units} whose scores have no bounds. On fewer than '
            f"{ENOUGH_UNBOUNDED}, a rare extreme score may not have been seen, and would move it.",
        )


def _unit(clustered: bool) -> str:
    return "cluster" if clustered else "case"
