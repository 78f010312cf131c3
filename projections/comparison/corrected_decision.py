"""The rules of `decision.py` and `bars.py`, on intervals that labels have corrected.

Where the labels cannot correct a figure, the decision is inconclusive: the judge's own never stands
in. The judge's scores are not consulted either, since they share its bias.

A bar is always held to the interval. Even the rate on the file's own cases is only estimated.
"""

from collections.abc import Sequence

from ..formatting import counted
from ..stats.correction import Correction
from .corrected_figures import LabelledDifference, LabelledRate
from .decision import ArmDecision, Decision, failing, passing, whatever_the_grades, while_pending
from .figures import bar_text, gap_text, margin_text, meets
from .guards import Guard

_MORE_LABELS = "labelling more cases, drawn in one step, may settle it"
_MORE_CASES = "nearly every case is labelled, so settling it takes more cases"
_NEARLY_ALL = 0.9


def decide_corrected(
    pair: LabelledDifference,
    alpha: float,
    margin: float,
    guards: Sequence[Guard] = (),
    pending: int = 0,
) -> ArmDecision:
    if decision := whatever_the_grades(pair.judged, guards, pending):
        return decision
    if pair.problem:
        return _not_corrected(pair.problem)
    decision = by_corrected_interval(pair.graded, alpha, margin)
    if decision == "fail":
        return failing(margin, "pass_rate")
    if decision == "inconclusive":
        return ArmDecision("inconclusive", _advice(pair.graded))
    if by_corrected_interval(pair.strict, alpha, margin) != "pass":
        pairs = f"{pair.judged.failed:,} of {counted(pair.judged.planned, 'pair')}"
        reason = (
            f"with its ungraded answers and the baseline's counted as failed ({pairs}), "
            f"it is {gap_text(pair.strict.estimate, 'pass_rate')} and does not pass"
        )
        return ArmDecision("inconclusive", reason)
    lows = [each.interval(alpha)[0] for each in (pair.graded, pair.strict)]
    return passing(min(lows) > 0, margin_text(margin, "pass_rate"), guards)


def by_corrected_interval(difference: Correction, alpha: float, margin: float) -> Decision:
    low, high = difference.interval(alpha)
    if low > -margin:
        return "pass"
    if high < 0 and difference.estimate <= -margin:
        return "fail"
    return "inconclusive"


def decide_corrected_bar(
    rate: LabelledRate, bar: float, alpha: float, pending: int = 0
) -> ArmDecision:
    if pending:
        return while_pending(pending)
    if rate.problem:
        return _not_corrected(rate.problem)
    the_bar = f"the bar of {bar_text(bar, 'pass_rate')}"
    decision = _at_bar(rate.worst, rate.best, bar, alpha)
    if decision == "pass":
        return ArmDecision("pass", f"it is shown to meet {the_bar}")
    if decision == "fail":
        return ArmDecision("fail", f"it is shown to miss {the_bar}")
    if _at_bar(rate.graded, rate.graded, bar, alpha) != "inconclusive":
        reason = f"with its ungraded answers counted both ways, that does not settle {the_bar}"
        return ArmDecision("inconclusive", reason)
    if bar >= 1:
        return ArmDecision("inconclusive", "no number of labels can show that an arm never fails")
    return ArmDecision("inconclusive", f"{the_bar} is inside the interval; {_advice(rate.graded)}")


def _at_bar(worst: Correction, best: Correction, bar: float, alpha: float) -> Decision:
    low, _ = worst.interval(alpha)
    _, high = best.interval(alpha)
    if meets(low, bar):
        return "pass"
    return "inconclusive" if meets(high, bar) else "fail"


def _not_corrected(problem: str) -> ArmDecision:
    reason = (
        f"that is the judge's own figure, which cannot be corrected, since {problem}. "
        "Draw again with `evalledger label --by-case`"
    )
    return ArmDecision("inconclusive", reason)


def _advice(figure: Correction) -> str:
    return _MORE_CASES if figure.share_labelled >= _NEARLY_ALL else _MORE_LABELS
