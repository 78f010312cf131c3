"""The rules of `comparison/decision.py` and `bars.py`, on intervals that labels have corrected.

Where the labels cannot correct a figure, the decision is inconclusive: the judge's own never stands
in. The judge's scores are not consulted either, since they share its bias.

A bar is always held to the interval. Even the rate on the file's own cases is only estimated.
"""

from collections.abc import Sequence

from ...grades.drawn import Obstacle
from ...stats.correction import Correction
from ...stats.decisions import Decision, by_estimate
from ...stats.looks import Look
from ..decision import (
    ArmDecision,
    failing,
    hangs_on_ungraded,
    passing,
    whatever_the_grades,
    while_pending,
)
from ..figures import bar_text, margin_text, meets
from ..guards import Guard
from .figures import LabelledDifference, LabelledRate

_WORTH_LABELLING = 0.9
"""More labels are advised if they could bring the interval under this share of its width."""


def decide_corrected(
    pair: LabelledDifference,
    look: Look,
    margin: float,
    guards: Sequence[Guard] = (),
    pending: int = 0,
) -> ArmDecision:
    if decision := whatever_the_grades(pair.judged, guards, pending):
        return decision
    if pair.problem:
        return _not_corrected(pair.problem)
    alpha = look.alpha
    decision = by_corrected_interval(pair.graded, alpha, margin)
    if decision == "fail":
        return failing(margin, "pass_rate")
    if decision == "inconclusive":
        return ArmDecision("inconclusive", _advice(pair.graded, look))
    if by_corrected_interval(pair.strict, alpha, margin) != "pass":
        return hangs_on_ungraded(pair.judged, pair.strict.estimate)
    lows = [each.interval(alpha)[0] for each in (pair.graded, pair.strict)]
    return passing(min(lows) > 0, margin_text(margin, "pass_rate"), guards)


def by_corrected_interval(difference: Correction, alpha: float, margin: float) -> Decision:
    return by_estimate(difference.estimate, difference.interval(alpha), margin)


def decide_corrected_bar(
    rate: LabelledRate, bar: float, look: Look, pending: int = 0
) -> ArmDecision:
    if pending:
        return while_pending(pending)
    if rate.problem:
        return _not_corrected(rate.problem)
    the_bar = f"the bar of {bar_text(bar, 'pass_rate')}"
    decision = _at_bar(rate.worst, rate.best, bar, look.alpha)
    if decision == "pass":
        return ArmDecision("pass", f"it is shown to meet {the_bar}")
    if decision == "fail":
        return ArmDecision("fail", f"it is shown to miss {the_bar}")
    if _at_bar(rate.graded, rate.graded, bar, look.alpha) != "inconclusive":
        reason = f"with its ungraded answers counted both ways, that does not settle {the_bar}"
        return ArmDecision("inconclusive", reason)
    if bar >= 1:
        return ArmDecision("inconclusive", "no number of labels can show that an arm never fails")
    advice = _advice(rate.graded, look)
    return ArmDecision("inconclusive", f"{the_bar} is inside the interval; {advice}")


def _at_bar(worst: Correction, best: Correction, bar: float, alpha: float) -> Decision:
    low, _ = worst.interval(alpha)
    _, high = best.interval(alpha)
    if meets(low, bar):
        return "pass"
    return "inconclusive" if meets(high, bar) else "fail"


def _not_corrected(problem: Obstacle) -> ArmDecision:
    reason = (
        f"that is the judge's own figure, which cannot be corrected, since {problem.cause}. "
        f"{problem.cure}"
    )
    return ArmDecision("inconclusive", reason)


def _advice(figure: Correction, look: Look) -> str:
    """More labels are another look, whose widening may undo all that they add."""
    fully_labelled = Look(look.arms_compared, look.growth / figure.share_labelled)
    narrowest = figure.least_half_width(fully_labelled.alpha)
    if narrowest < _WORTH_LABELLING * figure.half_width(look.alpha):
        return "labelling more cases, drawn in one step, may settle it"
    cases = "more cases, in new clusters" if figure.clustered else "more cases"
    return f"more labels would hardly narrow the interval, so settling it takes {cases}"
